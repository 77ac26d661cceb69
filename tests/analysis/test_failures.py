import math
import random
import re
import shlex
from collections import Counter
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
    shrinking,
    study_of,
    write_region,
)
from members import members_of
from plain_failures import cage_of, every_selector

import superspine
from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.outcomes import STRAIN, outcome
from superspine.analysis.failures.resilience import Effort
from superspine.analysis.failures.router import Question
from superspine.analysis.failures.runner import Runner
from superspine.base.workers import Workers
from superspine.network.selectors import select
from superspine.routing.engine import Engine

WORST_FIGURES = {
    "worst_traffic_as_built": "worst_traffic_scale_as_built",
    "worst_traffic": "worst_traffic_scale",
    "worst_as_built": "worst_ring_as_built_gbps",
    "worst": "worst_ring_gbps",
}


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

    def named(selectors):
        return Counter(cage_of(network, own) if own[:5] == "cage:" else own for own in selectors)

    assert named(selector for selector, _ in members) == named(every_selector(plan))
    assert np.bincount([at for _, at in members]).tolist() == classes.scenarios.count.tolist()

    drained = select(network, base.drain).cables
    for selector, at in members:
        slow = measure(healthy.after(select(network, [*fail, selector]).cables, drained))
        # Strain only steers the sampling, and may differ a little within a class.
        slow = pytest.approx(np.array(slow[:STRAIN], float), rel=1e-8, nan_ok=True)
        assert fast.rows[at, :STRAIN] == slow, selector


@pytest.mark.slow
@shrinking(rounds(4, 40))
def test_every_count_and_worst_case_equals_brute_force(rng, tmp_path, few_pairs):
    region = random_regions.with_traffic(rng, random_regions.mixed_region(rng))
    # Hoses take no fast path, and a search for fixes is not what is tested.
    for entry in region["demand"]["traffic"].values():
        if "hose" in entry:
            entry["all_to_all"] = entry.pop("hose")
    region["demand"]["survive"] = []
    plan = superspine.plan(write_region(tmp_path, region), set=[FEW_SAMPLES])
    network, healthy = study_of(plan).network, study_of(plan).routed
    states = {}

    def after(selector):
        cables = select(network, [selector]).cables
        if cables.tobytes() not in states:
            routed = healthy.after(cables)
            states[cables.tobytes()] = {
                "short": not routed.carried.holds,
                "blackholes": routed.carried.drops_traffic,
                "cutting_off": bool(routed.cut_off),
                "gpus_cut_off": routed.gpus_cut_off,
                "worst_traffic_scale_as_built": routed.carried.scale,
                "worst_traffic_scale": routed.exact.carried.scale,
                "worst_ring_as_built_gbps": routed.ring_gbps,
                "worst_ring_gbps": routed.exact.ring_gbps,
            }
        return states[cables.tobytes()]

    selectors = every_selector(plan)
    for kind, fast in plan.summary()["failures"].items():
        slow = [after(own) for own in selectors if own.startswith(f"{kind}:")]
        assert fast["scenarios"] == len(slow)
        for count in ("short", "blackholes", "cutting_off"):
            assert fast[count] == sum(own[count] for own in slow), (kind, count)
        assert fast["gpus_cut_off"] == max((own["gpus_cut_off"] for own in slow), default=0)
        for case, figure in WORST_FIGURES.items() if slow else ():
            lowest = pytest.approx(min(own[figure] or 0 for own in slow), rel=1e-9)
            assert (fast[figure] or 0, after(fast[case])[figure] or 0) == (lowest, lowest), kind


@pytest.mark.slow
def test_budgets_hold_however_many_classes_there_are(monkeypatch):
    effort = Effort(maintenance=60, planes=3, doubles=80, wide_pairs=10, samples=20)
    monkeypatch.setattr("superspine.analysis.failures.resilience._effort", lambda *_: effort)
    routed, start = {}, Runner.start

    def counting(runner, title, batches, question=None):
        routed[title] = sum(len(scenarios) for _, scenarios in batches)
        return start(runner, title, batches, question)

    monkeypatch.setattr(Runner, "start", counting)
    summary = superspine.plan(example("campus"), set=["backbone.wiring=spread"]).summary()
    assert routed["Single failures"] > effort.doubles
    assert 0 < routed["Failures during maintenance"] <= effort.maintenance
    assert 0 < summary["doubles"]["routed"] <= effort.doubles
    assert summary["doubles"]["searched"] <= 1.5 * effort.doubles
    assert summary["availability"]["wide_pairs"] == effort.wide_pairs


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


def test_a_dead_cable_is_not_classed_with_a_live_one_on_another_route():
    routes = "{near: {length: 1km, links: 4}, round: {length: 9km, links: 4}}"
    spans = f"[{{between: [hub, east], routes: {routes}}}, {{between: [hub, far], distance: 9km}}]"
    network = study_of(planned("tiny", f"backbone.spans={spans}")).network
    place = dict(members_of(Classifier(network), Base(fail=("route:hub,east/near",))))
    near, around = (f"cable:east-bag-1-1~hub-bag-1-1~{number}" for number in (1, 2))
    assert place[near] != place[around]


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
