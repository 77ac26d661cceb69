import math

import pytest
from helpers import example, planned, rounds, run, shared
from plain_failures import estimates, rate_settings, simulated_share

import superspine
from superspine.analysis.failures.rates import DEFAULT_RATES, MONTH_S, YEAR_S


@pytest.mark.slow
def test_availability_against_arithmetic():
    """With only routes failing, tiny is short exactly when both routes of a span are down."""
    never = dict.fromkeys(DEFAULT_RATES, "{mtbf: 1e9y}") | {"route": "{mtbf: 50h, repair: 10h}"}
    settings = [f"availability.rates.{kind}={rate}" for kind, rate in never.items()]
    result = planned("tiny", *settings, "availability.samples=1200").summary()["availability"]
    route_down = 1 - math.exp(-10 / 50)
    assert result["low"] <= (1 - route_down**2) ** 2 <= result["high"]
    assert result["high"] - result["low"] < 0.02
    shares = [share for _, share in result["curve"]]
    assert shares == sorted(shares, reverse=True)


@pytest.mark.slow
def test_availability_follows_its_seed(few_pairs):
    def result(seed):
        settings = {"availability.seed": seed, "availability.rates.cage.mtbf": "2000h"}
        plan = superspine.plan(example("starter"), set=settings | {"availability.samples": 200})
        return plan.summary()["availability"]["curve"]

    assert result(1) == result(1) != result(2)


def test_default_rates_are_the_published_ones():
    published = shared("data/faults/link_failure_rates.csv").read_text()
    for kind in ("cable", "device"):
        assert f"{100 * MONTH_S / DEFAULT_RATES[kind].mtbf_s:.3f},percent per month" in published
    assert f"{DEFAULT_RATES['cage'].mtbf_s / 3600:.0f}-" in published


@pytest.mark.slow
def test_the_interval_covers_a_plain_simulation():
    open_shares = {"cable": 0.02, "cage": 0.01, "device": 0.01, "route": 0.05, "hall": 0.005}
    plan = planned("tiny", *rate_settings(open_shares))
    share = simulated_share(plan, open_shares, rounds(3000, 20_000))
    found = estimates(plan, 100, range(rounds(20, 100)))
    assert sum(own.low <= share <= own.high for own in found) >= 0.9 * len(found)
    assert all(1 - own.low < 5 * (1 - own.high) for own in found)


@pytest.mark.slow
def test_a_duct_is_the_main_cause_of_metros_downtime():
    plan = planned("metro/metro")
    found = plan.summary()["availability"]
    assert found["downtime_high_s_per_year"] <= 3 * found["downtime_low_s_per_year"]
    assert found["downtime_s_per_year"] == pytest.approx((1 - found["share"]) * YEAR_S, rel=1e-4)
    cause = found["causes"][0]
    assert cause["faults"] == "the duct river-bridge"
    assert plan.whatif(cause["example"]).traffic_scale == 0
    # 3 km, with two cuts a year in 1,000 km that each take 12 h.
    assert cause["downtime_s_per_year"] == pytest.approx(3 * 0.002 * 12 * 3600, rel=0.01)


@pytest.mark.slow
def test_the_screen_gives_downtime_and_its_main_cause(few_pairs):
    settings = rate_settings({"hall": 0.001})
    shown = run("check", example("tiny"), *(f"--set={own}" for own in settings)).stdout
    # Each of the three sites has one hall.
    assert "Falls short 26.3 h a year (95%: 26.3 h to 26.3 h)" in shown
    assert "h of that is from a hall at" in shown
