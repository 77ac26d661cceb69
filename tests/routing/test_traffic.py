"""Several entries of traffic at once: the acceptance cases, and a slow model of any other."""

import numpy as np
import pytest
import random_regions
from helpers import designed, example, rounds, shared, shrinking, study_of, write_region
from slow_bgp import SlowBgp
from slow_traffic import SlowTraffic

import superspine
from superspine.analysis.whatif import Case
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.spec.traffic import Entry

BOTH_ROUTES = ["route:hub,far/1", "route:hub,far/2"]
HOSE = "demand.traffic={any: {hose: 1Tbps}}"


def test_the_example_is_the_case_as_written():
    case = shared("cases/traffic/tiny-traffic.yaml")
    assert example("tiny-traffic").read_text() == case.read_text()


@pytest.mark.parametrize("weights", ["equal", "bandwidth"])
@pytest.mark.parametrize(
    ("fail", "equal", "bandwidth", "shares"),
    [
        ([], 2.1333, 2.1333, [1, 1, 1]),
        (["device:hub-bag-1-1"], 1.0667, 1.6, [1, 1, 1]),
        (["plane:hub/1"], 1.0667, 1.0667, [1, 1, 1]),
        (["plane:hub/1", "device:far-bag-2-1"], 0.5333, 0.5333, [0.5333, 0.5333, 1]),
        (["plane:hub/1", "device:east-bag-2-1"], 0.8, 0.8, [0.8, 0.8, 1]),
        (BOTH_ROUTES, 0, 0, [0, 0, 1]),
    ],
)
def test_the_cases(weights, fail, equal, bandwidth, shares):
    result = designed("tiny-traffic", f"routing.weights={weights}").whatif(fail)
    scale = equal if weights == "equal" else bandwidth
    assert result.traffic_scale == pytest.approx(scale, abs=1e-4)
    assert list(result.traffic) == ["big", "small", "saves"]
    found = [fate.delivered_gbps / fate.needed_gbps for fate in result.traffic.values()]
    assert found == pytest.approx(shares, abs=1e-4)
    assert any(own.severity == "error" for own in result.findings) == (scale < 1)


@pytest.mark.parametrize(("weights", "after"), [("equal", 3.2), ("bandwidth", 4.8)])
def test_the_cases_of_the_hose(weights, after):
    plan = designed("tiny-traffic", HOSE, f"routing.weights={weights}")
    assert plan.traffic_scale == pytest.approx(6.4)
    assert plan.whatif("device:hub-bag-1-1").traffic_scale == pytest.approx(after)


def test_the_ring_is_one_entry_like_any_other():
    ring = designed("tiny")
    listed = designed("tiny", "demand.ring=", "demand.traffic={ring: {ring: 3Tbps}}")
    for fail in ([], ["device:hub-bag-1-1"], ["device:b-ftsw-1-1", "plane:far/1"]):
        first, second = ring.whatif(fail), listed.whatif(fail)
        assert first.traffic == second.traffic
        assert first.traffic_scale == second.traffic_scale == pytest.approx(first.ring_gbps / 3000)
        assert first.ring_gbps == second.ring_gbps
    assert (first.demand_gbps, second.demand_gbps) == (3000, None)


def test_a_ring_that_loses_a_fabric_gets_nothing_though_the_rest_could_go_on():
    result = designed("tiny").whatif(BOTH_ROUTES)
    assert (result.ring_gbps, result.traffic_scale) == (6400, 0)
    assert (result.traffic["ring"].lost, result.traffic["ring"].delivered_gbps) == (("c",), 0)


def test_an_entry_runs_on_in_a_part_that_is_cut_off():
    fabrics = "sites.far.fabrics.d={type: mini, distance: 9m}"
    entries = "demand.traffic={near: {ring: 1T, fabrics: [a, b]}, far: {ring: 1T, fabrics: [c, d]}}"
    result = designed("tiny-traffic", fabrics, entries).whatif(BOTH_ROUTES)
    assert (result.cut_off, result.traffic_scale) == (("c", "d"), 6.4)
    assert [(own.code, own.severity) for own in result.findings] == [("cut-off", "warning")]


def random_case(rng, tmp_path, traffic=None):
    region = random_regions.with_traffic(rng, random_regions.region(rng))
    region = random_regions.on_frr(region)
    region["demand"]["traffic"] = traffic or region["demand"]["traffic"]
    region["routing"]["across_spans"] = "sum"
    plan = superspine.plan(write_region(tmp_path, region))
    return region, plan, plan.devices().to_dicts(), plan.cables("all").to_dicts()


@pytest.mark.slow
@shrinking(rounds(20, 100))
def test_the_engine_equals_the_slow_model_and_a_hose_the_worst_permutation(rng, tmp_path):
    region, plan, devices, cables = random_case(rng, tmp_path)
    network, written = study_of(plan).network, region["demand"]["traffic"]
    routed = [d for d in devices if "dsw" not in d["role"]], [c for c in cables if c["a_address"]]
    for failures, drains, slowed in ((0, 0, 0), (2, 0, 2), (5, 0, 0), (2, 2, 3)):
        fail = random_regions.selectors(rng, devices, cables, failures)
        drain = random_regions.selectors(rng, *routed, drains)
        slow_links = random_regions.selectors(rng, devices, cables, slowed)
        percents = sorted((rng.choice([10, 45, 90]) for _ in slow_links), reverse=True)
        degrade = [f"{own}={percent}%" for own, percent in zip(slow_links, percents, strict=True)]

        def ids(selectors):
            return {network.cable_id(cable) for cable in select(network, selectors).cables}

        speeds = {}
        for selector, percent in zip(slow_links, percents, strict=True):
            speeds |= dict.fromkeys(ids([selector]), percent / 100)
        bgp = SlowBgp(plan, region["routing"], ids(fail), ids(drain))
        slow, result = SlowTraffic(bgp, written, speeds), plan.whatif(fail, drain, degrade=degrade)
        assert result.traffic_scale == pytest.approx(slow.scale())
        delivered = {name: fate.delivered_gbps for name, fate in result.traffic.items()}
        assert delivered == slow.delivered_gbps()
        bound_gbps = bgp.bound_gbps(speeds)
        assert result.bound_gbps == (bound_gbps and pytest.approx(bound_gbps, abs=2))


@pytest.mark.slow
@shrinking(rounds(20, 100))
def test_a_hoses_pattern_reaches_its_worst_and_its_bound_is_never_below(rng, tmp_path):
    _, plan, devices, cables = random_case(rng, tmp_path, {"any": {"hose": "1T", "fabrics": "*"}})
    fail = tuple(random_regions.selectors(rng, devices, cables, rng.randrange(5)))
    routed = Case(fail).route(study_of(plan).routed)
    exact = routed.carried
    bound = routed.carry(Traffic(exact.traffic.entries, bounded=True))
    assert (bound.members, bound.drops_traffic) == (exact.members, exact.drops_traffic)
    for arcs, load in exact.loads.items():
        assert np.all(bound.loads[arcs] >= load * (1 - 1e-9))

    if exact.scale:
        names = [fabric.name for fabric in routed.network.fabrics]
        shown = plan.whatif(fail).traffic["any"].worst_pattern
        pairs = [tuple(map(names.index, pair.split(" to "))) for pair in shown]
        assert len({a for a, _ in pairs}) == len({b for _, b in pairs}) == len(pairs)
        one_way = Traffic(tuple(Entry("", "flow", 1000, pair) for pair in pairs))
        assert routed.carry(one_way).scale == pytest.approx(exact.scale)


@pytest.mark.parametrize(
    ("degrade", "ring_gbps", "bound_gbps", "trunk"),
    [
        # BGP does not know, so one slow link holds back all the rest.
        ("cable:hub-bag-1-1~east-bag-1-1~1=70%", 4480, 6160, "span hub,east"),
        ("link:hub-bag-*,far-bag-*=25%", 3200, 3200, "span hub,far"),
        ("link:hub-bag-*,far-bag-*=50 %", 6400, 6400, "a uplinks"),
        ("device:b-rtsw-2-2=10%", 1280, 6400, "b RTSW to FTSW"),
    ],
)
def test_slow_links(degrade, ring_gbps, bound_gbps, trunk):
    result = designed("tiny").whatif(degrade=degrade)
    assert (result.ring_gbps, result.bound_gbps) == (ring_gbps, bound_gbps)
    assert trunk in {own.trunk for own in result.bottlenecks}
    assert "rtsw" not in degrade or "b-rtsw-2-2" in result.bottlenecks[0].links[0]


def test_a_slow_link_that_is_drained_or_down_holds_nothing_back():
    plan, cable = designed("tiny"), "cable:hub-bag-1-1~east-bag-1-1~1"
    for way in ({"fail": cable}, {"drain": cable}):
        assert plan.whatif(**way, degrade=f"{cable}=1%").ring_gbps == plan.whatif(**way).ring_gbps


@pytest.mark.parametrize(
    "degrade", ["plane:hub/1", "plane:hub/1=0%", "plane:hub/1=101%", "plane:hub/1=0.7", "x:y=5%"]
)
def test_a_bad_degrade_is_refused(degrade):
    with pytest.raises(superspine.InputError, match=degrade.partition("=")[0]):
        designed("tiny").whatif(degrade=degrade)
