import math
import random
import re
import shlex
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest
import random_regions
from helpers import (
    FEW_SAMPLES,
    edited,
    example,
    finding,
    planned,
    refused,
    rounds,
    shared,
    shrinking,
    study_of,
    write_region,
)
from members import members_of

import superspine
from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.outcomes import STRAIN, outcome
from superspine.analysis.failures.rates import DEFAULT_RATES, MONTH_S
from superspine.analysis.failures.router import Question
from superspine.analysis.failures.runner import Runner
from superspine.base.workers import Workers
from superspine.network.selectors import select
from superspine.routing.engine import Engine


def every_selector(plan):
    """Each single failure, listed from the public tables alone."""
    devices, cables = plan.devices().to_dicts(), plan.cables("all").to_dicts()
    network = study_of(plan).network
    found = {f"device:{device['name']}" for device in devices}
    found |= {f"cable:{cable['id']}" for cable in cables}
    ports = {(c[f"{end}_device"], c[f"{end}_port"]) for c in cables for end in "ab"}
    found |= {f"cage:{device}/{re.sub(r'/[0-9]+$', '/1', port)}" for device, port in ports}
    for device, cards in zip(devices, network.devices.cards, strict=True):
        found |= {f"card:{device['name']}/{card + 1}" for card in range(cards)}
        if device["role"] == "bag":
            found |= {f"{k}:{device['site']}/{device[k]}" for k in ("plane", "hall", "power")}
    for span in network.region.backbone.spans:
        found |= {f"route:{','.join(span.between)}/{name}" for name in span.routes or (1, 2)}
        found |= {f"duct:{name}" for route in span.routes.values() for name in route.ducts_m}
    return found | {f"risk:{name}" for name in network.region.risks}


@pytest.mark.slow
@pytest.mark.parametrize("lopsided_traffic", [False, True])
@shrinking(rounds(6, 36))
def test_the_fast_path_equals_brute_force_for_every_scenario(lopsided_traffic, rng, tmp_path):
    region = random_regions.region(rng)
    if lopsided_traffic:
        region = random_regions.with_traffic(rng, region)
    plan = superspine.plan(write_region(tmp_path, region))
    devices, cables = plan.devices().to_dicts(), plan.cables("all").to_dicts()
    region["risks"] = {"duct": random_regions.selectors(rng, devices, cables, 2)}
    plan = superspine.plan(write_region(tmp_path, region))
    fail = random_regions.selectors(rng, devices, cables, rng.randrange(3))
    network, healthy = study_of(plan).network, study_of(plan).routed
    if rng.randrange(5) == 4 and network.spans:
        fail.append(f"route:{network.spans[0].name}/1")
    drain = random_regions.selectors(rng, devices, cables, rng.randrange(4) == 3)
    base = Base(tuple(fail), tuple(drain))

    classifier = Classifier(network)
    classes = classifier.classes(base)
    measure = partial(outcome, network.traffic, with_ring=True)
    with Workers() as workers:
        runner = Runner(study_of(plan).design.inputs, healthy, workers)
        (fast,) = runner.run_classes("", [classes], Question(network.traffic, with_ring=True))
    members = list(members_of(classifier, base))
    listed = [re.sub(r"^(cage:.*)/[0-9]$", r"\1/1", selector) for selector, _ in members]
    assert sorted(listed) == sorted(every_selector(plan))
    assert np.bincount([at for _, at in members]).tolist() == classes.scenarios.count.tolist()

    drained = select(network, base.drain).cables
    for selector, at in members:
        slow = measure(healthy.after(select(network, [*fail, selector]).cables, drained))
        # Strain is measured from the base, which the slow way skips.
        slow = np.array(slow[: STRAIN + (base == Base())], float)
        assert fast.rows[at, : len(slow)] == pytest.approx(slow, 1e-8, 1e-9, True), selector


@pytest.mark.slow
@pytest.mark.parametrize("wiring", ["planar", "spread"])
def test_classes_hold_at_full_size(wiring):
    study = study_of(planned("nsf-pair", f"backbone.wiring={wiring}"))
    classifier = Classifier(study.network)
    classes = classifier.classes(Base())
    assert len(classes.leaders) < 100
    measure = partial(outcome, study.network.traffic, with_ring=True)
    for selector, at in random.Random(1).sample(
        list(members_of(classifier, Base())), rounds(150, 300)
    ):
        own = study.routed.after(select(study.network, [selector]).cables)
        leader = study.routed.after(classes.scenarios.cables_of(at))
        assert measure(own) == measure(leader)


@pytest.mark.slow
@pytest.mark.parametrize("sends", [False, True])
def test_classes_tell_the_borders_of_storage_apart_only_if_it_sends(sends):
    borders = [f"{{name: s{n}, asn: 65100, ports: 'swp[1-{n}]'}}" for n in (3, 5, 8)]
    settings = [f"fabric_types.storage.borders=[{', '.join(borders)}]"]
    settings += ["demand.traffic.loads={from: store, to: hall-3, rate: 3T}"] * sends
    study = study_of(planned("shared/two-jobs", *settings))
    classifier, measure = Classifier(study.network), partial(outcome, study.network.traffic)
    classes = classifier.classes(Base())
    leaders = classes.leaders[classes.label]
    for selector, at in members_of(classifier, Base()):
        if re.search(r":(s\d|main-bag|annex-bag)[^/]*$|^plane", selector):
            own = measure(study.routed.after(select(study.network, [selector]).cables))
            leader = measure(study.routed.after(classes.scenarios.cables_of(leaders[at])))
            assert own == pytest.approx(leader, nan_ok=True), selector


def test_tiny_by_kind():
    plan = planned("tiny")
    failures = plan.summary()["failures"]
    assert {kind: result["scenarios"] for kind, result in failures.items()} == {
        **{"cable": 144, "cage": 288, "device": 48, "card": 24},
        **{"plane": 6, "route": 4, "hall": 3, "power": 3},
    }
    for result in failures.values():
        assert plan.whatif(result["worst"]).ring_gbps == result["worst_ring_gbps"]
    assert (failures["plane"]["worst_ring_gbps"], failures["plane"]["ring_over_bound"]) == (3200, 1)
    assert (failures["hall"]["cutting_off"], failures["device"]["gpus_cut_off"]) == (3, 4)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (["routing.weights=equal", "demand.ring=4T", "demand.maintenance_buffer=50%"], "weights"),
        (["demand.survive=[hall]"], "bag.halls=2"),
        (["demand.survive=[plane]", "demand.ring=4T", "demand.maintenance_buffer=50%"], "--set"),
    ],
)
@pytest.mark.slow
def test_a_kind_that_is_not_survived_comes_with_a_fix_that_works(settings, expected, few_pairs):
    settings = [*settings, FEW_SAMPLES]
    if "weights" in expected:
        settings = [*settings, "demand.survive=[cable]"]
    error = finding(superspine.plan(example("tiny"), set=settings), "not-survived")
    assert error.severity == "error"
    assert expected in error.hint
    fix = shlex.split(error.hint[error.hint.index("--set") :])[1::2]
    assert finding(superspine.plan(example("tiny"), set=settings + fix), "not-survived") is None


@pytest.mark.slow
def test_shared_risks(tmp_path, few_pairs):
    risks = "risks:\n  duct: [route:hub,far/1, route:hub,far/2]\n  hall:hub/2: [pod:a/1]\nrouting:"
    path = edited(tmp_path, "tiny", ("routing:", risks))
    plan = superspine.plan(path, set=["bag.halls=2", "demand.survive=[risk]", FEW_SAMPLES])
    assert plan.whatif("risk:duct").cut_off == ("c",)
    assert plan.whatif("hall:hub/2").gpus_cut_off == 8
    assert plan.summary()["failures"]["hall"]["gpus_cut_off"] == 8
    assert "with risk:duct down, a fabric is cut off" in finding(plan, "not-survived").message
    assert "matches nothing" in refused(path)[0].message
    assert "cannot hold" in refused(example("tiny"), "risks.loop=[risk:loop]")[0].message


@pytest.mark.slow
def test_maintenance_against_brute_force():
    plan = planned("tiny", "demand.survive=[cable, device]", FEW_SAMPLES)
    result = plan.summary()["maintenance"]
    network, healthy = study_of(plan).network, study_of(plan).routed
    failures = [s for s in every_selector(plan) if s.startswith(("cable", "device"))]
    worst = min(
        healthy.after(select(network, [failure]).cables, select(network, [plane]).cables).ring_gbps
        for plane in every_selector(plan)
        if plane.startswith("plane")
        for failure in failures
    )
    assert result["worst"]["ring_gbps"] == worst
    assert result["scenarios_covered"] == result["scenarios"]
    assert result["drainable_planes"] == {"hub": 1, "east": 1, "far": 1}
    # 2.75 of 3.328 Pb/s needs 43 of the 52 planes.
    assert (
        planned("nsf-pair", FEW_SAMPLES).summary()["maintenance"]["drainable_planes"]["west"] == 9
    )


@pytest.mark.slow
def test_double_failures_against_brute_force():
    plan = planned("tiny", "backbone.wiring=spread", FEW_SAMPLES)
    network, healthy = study_of(plan).network, study_of(plan).routed
    inner = set(range(len(network.cables.bundle)))
    inner -= set(select(network, ["device:*-bag-*"]).cables.tolist())
    singles = [
        selector
        for selector in sorted(every_selector(plan))
        if inner.isdisjoint(cables := select(network, [selector]).cables.tolist())
        and not healthy.after(np.array(cables, int)).cut_off
    ]
    doubles = plan.summary()["doubles"]
    assert doubles["pairs_covered"] == doubles["pairs"] == math.comb(len(singles), 2)
    # Each cage of tiny holds one cable, so cages add no new pair.
    pairs = combinations([s for s in singles if not s.startswith("cage")], 2)
    states = (healthy.after(select(network, pair).cables) for pair in pairs)
    assert doubles["worst"]["ring_gbps"] == min(s.ring_gbps for s in states if not s.cut_off)


@pytest.mark.slow
def test_the_search_finds_harmful_pairs_and_they_are_real():
    plan = planned("tiny", "routing.aggregation=always", FEW_SAMPLES)
    doubles = plan.summary()["doubles"]
    assert any("ftsw" in " ".join(pair["fail"]) for pair in doubles["blackholes"])
    assert all(plan.whatif(pair["fail"]).blackholes for pair in doubles["blackholes"])
    assert doubles["cutting_off"]
    assert all(plan.whatif(pair["fail"]).cut_off for pair in doubles["cutting_off"])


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
def test_platform_losses_and_table_sizes():
    platforms = planned("nsf-pair", FEW_SAMPLES).summary()["platforms"]
    assert platforms["FRR 8"]["rounding"] > platforms["FRR 10, SONiC"]["rounding"]
    narrow = planned("tiny", "catalog.chips.tomahawk5={group_width: 3, routes: 5}", FEW_SAMPLES)
    assert narrow.summary()["platforms"]["as built"]["group_width"] > 0
    sizes = [found for found in narrow.findings if found.code == "table-size"]
    assert {found.severity for found in sizes} == {"error", "warning"}


def test_counting_uplinks_beats_the_plain_sum_where_a_bundle_has_room():
    cable = "cable:b-ftsw-1-1~b-stsw-1-1~1"
    study = study_of(planned("tiny"))
    policy = study.routed.engine.bgp.policy
    plain = replace(policy, fabrics=[replace(f, counts_uplinks=False) for f in policy.fabrics])
    failed = select(study.network, [cable]).cables
    plain_gbps = Engine(study.network, plain).healthy.after(failed).ring_gbps
    assert study.routed.after(failed).ring_gbps > plain_gbps
