"""The search against brute force: `check` on every candidate."""

import itertools
import random

import pytest
import random_regions
from helpers import edited, example, rounds, study_of, write_region

import superspine
from superspine.base.workers import Workers
from superspine.design.design import design_region
from superspine.search.bills import POWER
from superspine.search.optimum import find_optimum
from superspine.search.request import Request
from superspine.spec.lock import Lock, read_lock

pytestmark = pytest.mark.slow

KINDS = ["cable", "cage", "device", "card", "plane", "route", "hall", "power", "duct"]
SWITCHES = [
    "minipack3",
    "minipack3n",
    "cisco-8501",
    "sn5600",
    "minipack2",
    "dsf-leaf",
    "dsf-fabric",
]
SWITCHES += [f"arista-78{slots:02}r{age}" for slots in (4, 8, 12, 16) for age in (3, 4)]
OPTICS = itertools.product((100, 200, 400, 800), ("FR4 LITE", "FR4", "LR4", "ZR+"))
PARTS = [*SWITCHES, *(f"{gbps}G {name} optic" for gbps, name in OPTICS), "fibre pair km"]
PARTS += ["7800r4 line card", "7800r3 line card"]


@pytest.fixture(autouse=True)
def only_errors(monkeypatch):
    """The studies that give only warnings and downtime take nearly all of `check`'s time."""
    from superspine.analysis.failures import fixes, resilience

    least = resilience.Effort(maintenance=1, planes=1, doubles=1, wide_pairs=1, samples=20)
    monkeypatch.setattr(resilience, "_effort", lambda *_: least)
    monkeypatch.setattr(resilience, "find_fix", lambda *_: fixes.Fix(""))
    monkeypatch.setattr("superspine.search.searcher.WORTH_WORKERS_S", float("inf"))


def request(path, *vary, settings=(), lock=None):
    return Request(
        path, tuple(settings), vary, read_lock(lock) if lock else Lock(), str(lock or "")
    )


def small_region(rng, folder):
    spec = random_regions.region(rng)
    while not 1 < len(spec["sites"]) < 4:
        spec = random_regions.region(rng)
    spec["demand"]["ring"] = rng.choice(["100G", "400G", "1T"])
    if rng.random() < 0.3:
        random_regions.with_traffic(rng, spec)
    spec["routing"] |= {"across_spans": "sum"}
    spec["demand"]["survive"] = rng.sample(KINDS, rng.randint(0, 3))
    spec["backbone"]["macsec"] = rng.random() < 0.5
    if rng.random() < 0.75:
        # A larger chassis may well be the cheaper here.
        spec["prices"] = {name: rng.choice([0, 30, 500, 7000]) for name in PARTS}
        spec["costs"] = {"years": 3, "kwh": 0.1, "fibre_km_month": rng.choice([0, 1])}
    return spec, write_region(folder, spec)


def checked(path, settings, lock=None):
    """What it is ranked by, if `check` passes."""
    try:
        plan = superspine.plan(path, set=settings, lock=lock)
        if any(found.severity == "error" for found in plan.findings):
            return None
    except superspine.InputError:
        return None
    design = study_of(plan).design
    return design.power_w if design.cost.total is None else design.cost.total


def amounts(found):
    return [getattr(design, found.objective) for design in found.designs]


def test_varied_spaces_equal_brute_force(tmp_path):
    mixed = 0
    for seed in range(rounds(14, 200)):
        rng = random.Random(seed)
        spec, path = small_region(rng, tmp_path)
        axes = {
            "bag.planes": [1, 2, 3],
            "bag.per_plane": [1, 2, 4],
            "bag.halls": [1, 2],
            "bag.chassis": ["7800r4", "arista-7808r4", "minipack3"],
            "backbone.wiring": ["planar", "spread"],
            "backbone.topology": ["hub-spoke", "mesh"],
            f"fabric_types.{rng.choice(list(spec['fabric_types']))}.uplinks": [4, 8, 9, 12],
        }
        space = {key: axes[key] for key in rng.sample(list(axes), 2)}
        vary = [f"{key}={','.join(map(str, values))}" for key, values in space.items()]
        each = [dict(zip(space, own, strict=True)) for own in itertools.product(*space.values())]
        passing = sorted(cost for own in each if (cost := checked(path, own)) is not None)
        found = find_optimum(request(path, *vary), 2)
        assert found.proved
        assert amounts(found) == passing[:2], seed
        assert [checked(path, design.set) for design in found.designs] == passing[:2]
        if found.relax and found.relax.set:
            assert find_optimum(request(path, *vary, settings=found.relax.set), 1).designs
        mixed += 0 < len(passing) < len(each)
    assert mixed >= 4


def test_its_own_space_equals_brute_force(tmp_path, monkeypatch):
    monkeypatch.setattr("superspine.search.layouts.PLANES", (2, 3))
    monkeypatch.setattr("superspine.search.layouts.PER_PLANE", (1,))
    monkeypatch.setattr("superspine.search.layouts._other_chassis", lambda _: [])
    pruned = 0
    for seed in range(rounds(4, 60)):
        rng = random.Random(100 + seed)
        asked = request(small_region(rng, tmp_path)[1])
        searcher = asked.searcher(Workers())
        candidates = searcher.space.candidates
        sample = rng.sample(candidates, min(len(candidates), 14))
        costs = [checked(asked.path, own.settings) for own in sample]
        best = searcher.first("", sample).best
        cheapest = min((cost for cost in costs if cost is not None), default=None)
        assert [searcher.quote(own).bill[0] for own in best] == [cheapest] * (cheapest is not None)
        found = find_optimum(asked, 1, tries=60)
        for design in found.designs:
            assert checked(asked.path, design.set) == amounts(found)[0]
            assert not found.proved or cheapest is None or amounts(found)[0] <= cheapest
        pruned += found.proved and found.built < found.candidates
    assert pruned


@pytest.mark.parametrize("locked", [False, True])
def test_no_design_is_below_its_floor(locked, tmp_path):
    ratios = []
    for seed in range(rounds(12, 300)):
        rng = random.Random(seed)
        _, path = small_region(rng, tmp_path)
        lock = tmp_path / f"{seed}.lock" if locked else None
        if lock:
            superspine.plan(path).write_lock(lock)
        searcher = request(path, lock=lock).searcher(Workers())
        candidates = [own for own in searcher.space.candidates if own.settings]
        for own in rng.sample(candidates, min(len(candidates), 12)):
            try:
                bill = searcher.pricer.quote(design_region(searcher.inputs(own)).parts, {}).bill
            except superspine.InputError:
                continue
            # Where the floor chose another chassis for its price, its power may be higher.
            columns = [at for at in range(len(bill)) if at != POWER]
            assert (own.floor.bill[columns] <= bill[columns] * (1 + 1e-9)).all(), (
                seed,
                own.settings,
            )
            ratios.append(own.floor.bill[0] / bill[0])
    assert len(ratios) > 80
    assert sorted(ratios)[len(ratios) // 2] > 0.9


def test_a_ninth_uplink_does_not_hide_the_eighth():
    settings = ["demand.ring=5T", "demand.maintenance_buffer=0%", "demand.survive=[]"]
    vary = "fabric_types.mini.uplinks=12,9,8,7"
    found = find_optimum(request(example("tiny"), vary, settings=settings), 4)
    assert [design.set[-1][-2:] for design in found.designs] == ["=7", "=8", "12"]


def test_the_price_at_which_the_best_changes():
    path = example("search/halls")
    found = find_optimum(request(path), 1)
    (moved,) = [own for own in found.price_ranges if own.above]
    for factor, winner in ((0.99, found.designs[0].set), (1.01, moved.above)):
        price = f"{moved.price}={moved.high * factor}"
        assert find_optimum(request(path, settings=[price]), 1).designs[0].set[1:] == winner


def test_too_few_tries_give_only_the_best_found():
    asked = request(example("metro/metro"), settings=["demand.survive=[device,plane,cage]"])
    hurried, patient = find_optimum(asked, 1, tries=1), find_optimum(asked, 1)
    assert patient.proved
    assert not hurried.proved
    assert "not-proved" in [found.code for found in hurried.findings]
    assert hurried.designs[0].total_cost >= patient.designs[0].total_cost


def test_a_priced_chassis_beats_unpriced_smaller_ones():
    prices = "prices={arista-7808r4: 200000, 7800r4 line card: 150000}"
    found = find_optimum(request(example("brownfield/region"), settings=[prices]), 1)
    assert {site.chassis for site in found.designs[0].sites.values()} == {"arista-7808r4"}
    assert "passed over" in found.findings[0].message


def test_prices_for_none_of_its_parts_leave_power_to_go_by():
    costs = "costs={years: 5, fibre_km_month: 600}"
    found = find_optimum(request(example("brownfield/region"), settings=[costs]), 1)
    assert (found.objective, found.designs[0].total_cost) == ("power_w", None)


def test_an_optic_with_no_price_does_not_choose_the_hub(tmp_path):
    third = "    - {between: [east, far], distance: 1km}\n\nrouting:"
    mesh = edited(tmp_path, "tiny", ("hub-spoke", "mesh"), ("\nrouting:", third))
    found = find_optimum(request(mesh, settings=["prices={800G FR4 optic: 900}"]), 1)
    assert "backbone.hub=east" in found.designs[0].set
    assert "ZR+ optic were passed over" in found.findings[0].message


def test_advice_is_about_the_region_as_it_was_asked_for():
    relax = find_optimum(request(example("tiny"), settings=["demand.ring=300T"]), 1).relax
    assert (relax.requirements, relax.set) == (("demand.ring",), ())
    assert "needs 600 Tbps" in relax.causes[0].message


def test_macsec_is_named_when_it_keeps_out_the_only_switch_that_would_do():
    spans = "backbone.spans.0.distance=300m", "backbone.spans.0.macsec=true"
    asked = request(example("starter"), settings=["bag.os=sonic", *spans])
    relax = find_optimum(asked, 1, tries=1).relax
    assert relax.set == ("backbone.macsec=false", "backbone.spans.0.macsec=false")


def test_the_lock_is_named_when_it_is_what_stands_in_the_way(tmp_path):
    superspine.plan(example("tiny")).write_lock(lock := tmp_path / "r.lock")
    relax = find_optimum(request(example("tiny"), "backbone.wiring=spread", lock=lock), 1).relax
    assert (relax.requirements, relax.passes_unlocked) == (("--lock",), True)
