"""Growth is safe all the way, and keeps its diversity."""

import copy

import numpy as np
import pytest
import random_regions
from helpers import (
    diffed,
    rounds,
    shrinking,
    study_of,
    unstudied,
    write_region,
)
from hypothesis import assume

import superspine
from superspine.analysis.change.study import study_change
from superspine.network.selectors import select
from superspine.routing.engine import Engine
from superspine.workload.demand import load_inputs


def two_halls(uplinks, per_plane, capacity, halls=2):
    def hall(name, number):
        borders = [
            {"name": f"{name}-sp{n}", "asn": 65100 + number, "ports": "swp[63-64]"}
            for n in range(1, 17)
        ]
        own = {"prefixes": [f"10.{number}.0.0/16"], "uplinks": uplinks, "borders": borders}
        return {"kind": "existing", "gpu": "gb300", "gpus": 512, **own}

    return {
        "version": 1,
        "name": "growth",
        "demand": {"ring": "12Tbps"},
        "fabric_types": {"x": hall("x", 1), "y": hall("y", 2)},
        "bag": {"planes": 2, "per_plane": per_plane, "halls": halls},
        "sites": {
            "a": {"fabrics": {"x": {"type": "x", "distance": "100m"}}},
            "b": {"fabrics": {"y": {"type": "y", "distance": "100m"}}},
        },
        "backbone": {"spans": [{"between": ["a", "b"], "distance": "38km", "capacity": capacity}]},
    }


def change_of(folder, old, new):
    paths = write_region(folder, old, "old.yaml"), write_region(folder, new, "new.yaml")
    return study_change(study_of(superspine.plan(paths[0])).design, load_inputs(paths[1]))


def walk(change, rng, heeds_drains=True):
    """Carry out an addition as written. Yields each step, and the scale after each of its acts."""
    old, network = change.difference.old.network, change.difference.new.network
    staying = [at for at, f in enumerate(network.fabrics) if f.name in old.region.has_gpus]
    traffic, healthy = network.traffic.among(staying), Engine(network).healthy
    absent = dict(change.difference.cables_added.select("id", "cable").rows())
    # No job runs on a new leaf until it is in service.
    idle = {
        name
        for name in change.difference.devices_added
        if network.devices.gpus[network.device_ids[name]]
    }
    drained = set()

    def cables_of(names):
        return select(network, [f"device:{name}" for name in names]).cables

    def scale():
        down = np.union1d(list(absent.values()), cables_of(idle)).astype(int)
        return healthy.after(down, cables_of(drained if heeds_drains else ())).carry(traffic).scale

    for step in change.steps:
        for cable in rng.sample(step.connect, len(step.connect)):
            del absent[cable]
            yield step, scale()
        if step.action in ("drain", "undrain"):
            names = step.selector.removeprefix("device:").split(",")
            if step.selector.startswith("plane:"):
                names = [network.devices.name[d] for d in select(network, names).devices]
            if step.action == "drain":
                drained |= set(names)
            elif step.selector.startswith("plane:") or "one by one" not in step.text:
                drained -= set(names)
            else:
                for name in names:
                    drained.remove(name)
                    idle.discard(name)
                    yield step, scale()
    assert not absent
    assert not drained


def grow(rng, region):
    spec = rng.choice(list(region["fabric_types"].values()))
    for _ in range(rng.randint(1, 3)):
        match rng.randrange(5):
            case 0 | 1:
                region["bag"][rng.choice(["planes", "per_plane"])] += 1
            case 2:
                keys = ("pods", "spine_planes", "spines", "uplinks", "zones")
                spec[rng.choice([key for key in keys if key in spec])] += 1
            case 3:
                for span in region["backbone"]["spans"]:
                    if "routes" in span:
                        span["routes"]["added"] = random_regions.route(rng)
                    else:
                        span["capacity"] = "40T"
            case _:
                others = rng.sample(list(region["sites"]), min(len(region["sites"]), 2))
                if "new" not in region["sites"]:
                    fabric = {"type": next(iter(region["fabric_types"])), "distance": "9m"}
                    region["sites"]["new"] = {"fabrics": {"new0": fabric}}
                    region["backbone"]["spans"] += [
                        random_regions.span(rng, own, "new") for own in others
                    ]
                    region["backbone"]["topology"] = "custom"


@pytest.mark.slow
@shrinking(rounds(12, 80))
def test_the_demand_holds_after_every_cable_in_any_order(rng, tmp_path):
    old = random_regions.region(rng)
    old["bag"]["planes"] = rng.randint(2, 3)
    old["demand"]["ring"] = "1Tbps"
    new = copy.deepcopy(old)
    grow(rng, new)
    change = change_of(tmp_path, old, new)
    assume(not len(change.difference.cables_removed))
    for step, scale in walk(change, rng):
        if step.connect and step.traffic_scale_as_built:
            assert scale >= step.traffic_scale_as_built * (1 - 1e-9), step
        assert scale >= 1 or not step.holds, step


@pytest.mark.slow
@shrinking(3)
def test_new_switches_go_in_drained(rng, tmp_path):
    change = change_of(tmp_path, two_halls(16, 2, "25.6T"), two_halls(32, 4, "51.2T"))
    actions = [step.action for step in change.steps]
    assert actions == ["install", "drain", "change", "check", "undrain", "move-job"]
    assert set(change.steps[1].selector[7:].split(",")) == set(change.difference.devices_added)
    assert all(step.holds for step in change.steps)
    assert not change.findings
    assert min(scale for _, scale in walk(change, rng)) >= 1


def test_without_the_drains_that_growth_falls_short(tmp_path):
    class InOrder:
        def sample(self, cables, _count):
            return cables

    change = change_of(tmp_path, two_halls(16, 2, "25.6T"), two_halls(32, 4, "51.2T"))
    assert min(scale for _, scale in walk(change, InOrder(), heeds_drains=False)) * 12 <= 6.4


def test_switches_that_go_are_drained_first(tmp_path):
    change = change_of(tmp_path, two_halls(32, 4, "51.2T"), two_halls(32, 3, "38.4T"))
    first = change.steps[0]
    assert first.action == "drain"
    assert set(first.selector[7:].split(",")) == set(change.difference.devices_removed)


def test_a_plane_is_undrained_without_its_new_switches_that_must_wait(tmp_path):
    old = two_halls(32, 2, "51.2T")
    old["backbone"]["wiring"] = "spread"
    new = copy.deepcopy(old)
    new["sites"]["a"]["bag"] = {"per_plane": 3}
    new["routing"] = {"weights": "equal"}
    steps = change_of(tmp_path, old, new).steps
    undrains = [step.selector for step in steps if step.action == "undrain"]
    assert undrains == [
        *("device:a-bag-1-1,a-bag-1-2", "device:a-bag-2-1,a-bag-2-2", "plane:b/1", "plane:b/2"),
        "device:a-bag-1-3,a-bag-2-3",
    ]


def test_new_cables_mend_the_striping(tmp_path):
    lock = tmp_path / "lock"
    superspine.plan(write_region(tmp_path, two_halls(16, 2, "25.6T"))).write_lock(lock)
    grown = superspine.plan(write_region(tmp_path, two_halls(32, 4, "51.2T")), lock=lock)
    for selector in ("hall:a/1", "hall:a/2", "hall:b/1", "plane:a/1", "plane:b/2"):
        assert grown.whatif([selector]).ring_as_built_gbps == 12_800


def test_what_new_cables_cannot_mend_is_told(tmp_path):
    change = change_of(tmp_path, two_halls(16, 2, "25.6T", halls=1), two_halls(32, 3, "38.4T"))
    told = [found.message for found in change.findings if found.code == "diversity-lost"]
    grown = superspine.plan(tmp_path / "new.yaml", lock=lock_of_old(tmp_path))
    fresh = unstudied(tmp_path / "new.yaml")
    left = [own.whatif(["hall:a/1"]).ring_as_built_gbps for own in (grown, fresh)]
    assert left[0] < left[1]
    assert any("hall:a/1" in text and f"{left[0] / 1000:.3g} Tbps" in text for text in told)


def lock_of_old(folder):
    superspine.plan(folder / "old.yaml").write_lock(folder / "lock")
    return folder / "lock"


@pytest.mark.slow
def test_a_gate_that_changes_is_not_claimed_safe():
    change = diffed("tiny", "fabric_types.mini.pods=3")
    assert any("not proved" in found["message"] for found in change["findings"])
