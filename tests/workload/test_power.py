"""The Dimmer, the breakers, storage and halls."""

import math

import numpy as np
import pytest
from helpers import EXAMPLES, example, finding, planned, run_json

import superspine
from superspine.spec.job import Dimmer
from superspine.spec.job_file import read_job
from superspine.workload.power.dimmer import Breaker, MeterReading, Tenant, dim, full_load_w
from superspine.workload.power.storage import ROUND_TRIP, smooth, worst_ramp_w
from superspine.workload.power.timeline import SAMPLE_S, _heat, speed
from superspine.workload.step.workload import make_workload

SMALL = EXAMPLES / "jobs/small-job.yaml"
SETTINGS = Dimmer.model_validate({})
FEED = Breaker("feed", 180_000, 0, (100, 100))
TENANTS = [Tenant(1, 500, 1000), Tenant(0, 500, 1000)]


def policies(*settings, region=()):
    result = superspine.power(SMALL, planned("tiny", *region), set=settings)
    return {row["policy"]: row for row in result.policies().to_dicts()}


@pytest.mark.parametrize("swing", ["30%", "35%", "40%"])
@pytest.mark.parametrize("meters", ["{}", "{missing: 40%, lag: 3s, worst_lag: 9s}"])
@pytest.mark.slow
def test_the_dimmer_holds_an_oversubscribed_feed_and_beats_the_static_cap(swing, meters):
    rows = policies(f"power={{swing: {swing}, quiet: 20%, dimmer: {meters}}}")
    assert rows["no control"]["tripped"] == "a feed"
    assert rows["dimmer"]["tripped"] is rows["static cap"]["tripped"] is None
    assert rows["dimmer"]["throughput"] > rows["static cap"]["throughput"] + 0.005
    assert rows["dimmer"]["gain_per_mw"] > rows["static cap"]["gain_per_mw"] > 0


def test_with_no_readings_the_dimmer_is_the_static_cap():
    rows = policies("power.dimmer.missing=100%")
    assert rows["dimmer"]["throughput"] == pytest.approx(rows["static cap"]["throughput"])


@pytest.mark.slow
def test_a_neighbour_of_lower_priority_gives_way():
    def limit_w(priority):
        neighbours = f"power.neighbours=[{{name: n, share: 50%, priority: {priority}, load: 100%}}]"
        rows = policies(neighbours, "power.oversubscription=1.1")
        assert not rows["dimmer"]["tripped"]
        return rows["dimmer"]["gpu_limit_w"]

    assert limit_w(0) > limit_w(1) > limit_w(2)


def test_the_dimmer_is_gradual_and_goes_by_priority():
    limits, history = (1000, 1000), []
    for _ in range(60):
        reading = MeterReading(full_load_w(FEED, limits), 1)
        new = dim([FEED], [reading], TENANTS, limits, SETTINGS)
        assert new == dim([FEED], [reading], TENANTS, limits, SETTINGS)
        assert all(abs(a - b) <= 20 for a, b in zip(new, limits, strict=True))
        history.append(limits := new)
    assert {high for high, _ in history} == {1000}
    assert 0.99 <= full_load_w(FEED, limits) / FEED.rating_w <= 1
    assert history[-1] == history[-20]


@pytest.mark.parametrize("reading", [None, MeterReading(1, age_s=60)])
def test_an_absent_or_stale_reading_never_raises_a_limit_past_what_is_safe(reading):
    for limits in ((1000, 1000), (500, 500)):
        for _ in range(300):
            limits = dim([FEED], [reading], TENANTS, limits, SETTINGS)
        assert full_load_w(FEED, limits) == pytest.approx(FEED.rating_w)


def test_a_warm_panel_bears_a_tenth_more_for_17_minutes():
    loads = np.array([1] + [1.1] * round(1200 / SAMPLE_S))
    assert (_heat(loads, 17 * 60) >= 1).argmax() * SAMPLE_S == pytest.approx(17 * 60, abs=1)


def test_a_gb200_loses_5_percent_at_1000_watts():
    assert speed(make_workload(read_job(SMALL, ["gpu=gb200"])), 1000) == pytest.approx(
        0.95, abs=0.002
    )


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.slow
def test_storage_never_gives_more_than_it_holds(seed):
    rng = np.random.default_rng(seed)
    load_w = np.repeat(rng.uniform(0, 1e6, 60), rng.integers(1, 400, 60))
    capacity_j, power_w = 10 ** rng.uniform(2, 8, 3), 10 ** rng.uniform(4, 7, 3)
    grid_w, held_j = smooth(load_w, 5e4, capacity_j, power_w)
    assert ((held_j >= 0) & (held_j <= capacity_j)).all()
    change_j = np.diff(held_j, axis=0, prepend=[capacity_j / 2])
    assert (np.abs(change_j) <= power_w * SAMPLE_S * (1 + 1e-6)).all()
    taken_j = np.where(change_j > 0, change_j / ROUND_TRIP, change_j).sum(axis=1)
    assert (grid_w - load_w) * SAMPLE_S == pytest.approx(taken_j, abs=1e-3)
    assert np.cumsum((load_w - grid_w) * SAMPLE_S).max() <= capacity_j.sum() / 2 * (1 + 1e-9)
    assert worst_ramp_w(smooth(load_w, 5e4, np.array([1e10]), np.array([math.inf]))[0]) <= 5e4


@pytest.mark.slow
def test_a_site_battery_meets_a_ramp_limit_that_racks_cannot():
    def check(facility, code):
        settings = [f"sites.hub.facility={facility}", "power.battery=0J"]
        flags = [word for setting in settings for word in ("--set", setting)]
        return run_json("power", SMALL, "--region", example("tiny"), *flags, code=code)

    assert check("{ramp: 500W}", 1)["findings"][0]["code"] == "ramp"
    hub = check("{ramp: 500W, battery: 1kWh}", 0)["sites"][0]
    assert hub["ramp_w"] <= 500 < hub["smoothing"][0]["ramp_w"]
    bare, floored = (stage["stepping_ramp_w"] for stage in hub["smoothing"][:2])
    assert floored < bare / 2


@pytest.mark.parametrize(
    ("gpu", "hall", "cause"),
    [
        ("gb200", "cooling: aalc", None),
        ("gb300", "cooling: aalc", None),
        ("gb300", "cooling: aalc, rack_heat: 125kW", "racks of 135 kW, and cools 125 kW"),
        ("gb300", "cooling: flc, heat: 100kW", "cools 100 kW"),
        ("vera-rubin", "cooling: aalc", "needs facility liquid"),
        ("vera-rubin", "cooling: flc, heat: 1MW, power: 1MW", None),
    ],
)
@pytest.mark.slow
def test_halls(gpu, hall, cause):
    settings = [
        f"fabric_types.mini.gpu={gpu}",
        f"sites.hub.facility.halls.h={{fabrics: [a], {hall}}}",
    ]
    found = finding(superspine.power(SMALL, planned("tiny", *settings)), "cooling")
    assert found is None if cause is None else cause in found.message


def test_a_site_that_is_too_small_trips():
    assert policies(region=["sites.far.facility.power=9kW"])["dimmer"]["tripped"] == "site far"
