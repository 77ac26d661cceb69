import copy
import json

import polars as pl
import pytest
import random_regions
from helpers import (
    FEW_SAMPLES,
    ROOT,
    example,
    finding,
    rounds,
    run,
    run_json,
    shrinking,
    study_of,
    write_region,
)
from hypothesis import assume

import superspine


def locked(path, lock, *settings):
    plan = superspine.plan(path, set=settings, lock=lock)
    plan.write_lock(lock)
    # The lock's findings do not wait for the study of failures.
    study_of(plan).resilience = None
    return plan


def rows(plan):
    # A route's number follows the file's order, and its name says which it is.
    return {"devices": plan.devices(), "cables": plan.cables("all").drop("route")}


def assert_nothing_moved(old, new):
    for table, key in (("devices", "name"), ("cables", "id")):
        before, after = old[table], new[table]
        staying = before.filter(pl.col(key).is_in(after[key].implode()))
        assert set(staying.rows()) <= set(after.rows())
    cables = new["cables"]
    ends = pl.concat(cables.select(d=f"{e}_device", p=f"{e}_port", a=f"{e}_address") for e in "ab")
    assert ends.select("d", "p").is_unique().all()
    assert ends["a"].drop_nulls().is_unique().all()
    assert cables["id"].is_unique().all()


@pytest.mark.slow
def test_campus_grows_without_moving_anything(tmp_path, few_pairs):
    lock = tmp_path / "campus.lock"
    for name in ("campus", "campus-grown"):
        flags = ["--out", tmp_path / name, "--lock", lock, "--scope", "all", "--set", FEW_SAMPLES]
        summary = run_json("plan", example(name), *flags)
    assert summary["ring_gbps"] == 89_600
    for table in ("devices.csv", "cables.csv"):
        old, new = (
            (tmp_path / n / table).read_text().splitlines() for n in ("campus", "campus-grown")
        )
        assert set(old) < set(new)
    # The new hall and span are still striped over all four cards, the new one included.
    added = pl.read_csv(tmp_path / "campus-grown/cables.csv", infer_schema_length=None)
    annex = added.filter(pl.col("a_device").str.starts_with("annex"), b_device="campus-bag-1-1")
    assert annex.group_by("b_card").len()["len"].to_list() == [8, 8, 8, 8]


@pytest.mark.slow
def test_the_diff_of_campus(tmp_path):
    change = run_json("diff", example("campus"), example("campus-grown"), "--out", tmp_path)
    assert (change["sites_touched"], change["moves"], change["cables_removed"]) == (
        ["campus"],
        [],
        0,
    )
    assert change["devices_changed"] == [f"campus-bag-{p}-{n}" for p in "1234" for n in "12"]
    bought = {(part["site"], part["part"]): part["quantity"] for part in change["parts_to_buy"]}
    assert bought["campus", "7800r4k line card"] == 8
    assert not any(site == "leased" for site, _ in bought)
    plane = [("drain", 76_800), ("change", 76_800), ("check", 76_800), ("undrain", 102_400)]
    assert [(step["action"], step["ring_gbps"]) for step in change["procedure"]] == [
        ("install", 102_400),
        *plane * 4,
        ("move-job", 89_600),
    ]
    cables = pl.read_csv(tmp_path / "cables-to-add.csv", infer_schema_length=None)
    assert len(cables) == change["cables_added"] == 11_504 - 7_744
    assert set(cables.filter(b_device="campus-bag-2-1")["step"]) == {7}


def mutate(region, rng, serial):
    """One addition, removal or reordering; whether it only adds."""
    sites, spans = region["sites"], region["backbone"]["spans"]
    site, spec = rng.choice(list(sites)), rng.choice(list(region["fabric_types"].values()))
    fabric = {"type": rng.choice(list(region["fabric_types"])), "distance": "80m"}
    hub, step = region["backbone"]["hub"], rng.choice([1, 1, -1])
    match rng.randrange(8):
        case 0 if step > 0:
            sites[site]["fabrics"][f"a{serial}"] = fabric
        case 0 if len(sites[site]["fabrics"]) > 1:
            del sites[site]["fabrics"][rng.choice(list(sites[site]["fabrics"]))]
        case 1 if step > 0:
            sites[f"b{serial}"] = {"fabrics": {f"c{serial}": fabric}}
            spans.append(random_regions.span(rng, hub, f"b{serial}"))
        case 1 if site != hub:
            del sites[site]
            spans[:] = [span for span in spans if site not in span["between"]]
        case 2 | 3:
            keys = (
                "pods",
                "leaves_per_pod",
                "spine_planes",
                "spines_per_plane",
                "spines",
                "zones",
                "sdsw",
            )
            key = rng.choice([key for key in (*keys, "uplinks") if key in spec])
            spec[key] = min(max(spec[key] + step, 1), 4 if key == "leaves_per_pod" else 99)
        case 4:
            key = rng.choice(["planes", "per_plane"])
            region["bag"][key] = max(region["bag"][key] + step, 1)
        case 5 if spans:
            span = rng.choice(spans)
            if "routes" in span:
                routes = span["routes"] | {f"n{serial}": random_regions.route(rng)}
                span["routes"] = dict(rng.sample(list(routes.items()), min(len(routes), 3)))
                rng.choice(list(span["routes"].values()))["links"] = rng.randint(1, 20)
            else:
                span["capacity"] = f"{rng.randint(2, 30)}T"
            return False
        case _:
            region["sites"] = dict(rng.sample(list(sites.items()), len(sites)))
            fabrics = list(sites[site]["fabrics"].items())
            sites[site]["fabrics"] = dict(rng.sample(fabrics, len(fabrics)))
            rng.shuffle(spans)
            for span in spans:
                span["between"].reverse()
            return True
    return step > 0


def assert_links_are_as_asked(region, cables):
    for span in region["backbone"]["spans"]:
        sites = [pl.col(f"{end}_device").str.split("-").list[0] for end in "ab"]
        own = cables.filter(site.is_in(span["between"]) for site in sites)
        for name, route in span.get("routes", {}).items():
            assert route.get("links") in (None, len(own.filter(route_name=name)))
        lit = own.drop_nulls("channel_ghz").select("route_name", "fibre_pair", "channel_ghz")
        assert lit.is_unique().all()


@pytest.mark.slow
@shrinking(rounds(8, 40))
def test_random_changes_move_nothing(rng, tmp_path):
    region, lock = random_regions.region(rng), tmp_path / "lock"
    lock.unlink(missing_ok=True)
    hub, *spokes = region["sites"]
    spans = [random_regions.span(rng, hub, spoke) for spoke in spokes]
    region["backbone"] |= {"topology": "hub-spoke", "hub": hub, "spans": spans}
    old, applied = rows(locked(write_region(tmp_path, region), lock)), 0
    for serial in range(12):
        changed, text = copy.deepcopy(region), lock.read_text()
        only_adds = mutate(changed, rng, serial)
        path = write_region(tmp_path, changed)
        try:
            new = rows(locked(path, lock))
        except superspine.InputError as error:
            assert {found.code for found in error.findings} <= {"locked", "too-few-ports"}
            assert lock.read_text() == text
            continue
        assert_nothing_moved(old, new)
        assert_links_are_as_asked(changed, new["cables"])
        if only_adds and changed["bag"] == region["bag"]:
            assert set(old["cables"]["id"]) <= set(new["cables"]["id"])
        text = lock.read_text()
        assert locked(path, lock).cables("all").drop("route").equals(new["cables"])
        assert lock.read_text() == text
        region, old, applied = changed, new, applied + 1
    assume(applied >= 8)


def test_one_more_spine_and_one_cable_fewer(tmp_path):
    lock, small = tmp_path / "lock", "fabric_types.small"
    first = locked(example("campus"), lock)
    more = locked(example("campus"), lock, f"{small}.spines=17")
    assert_nothing_moved(rows(first), rows(more))
    fewer = locked(
        example("campus"),
        lock,
        f"{small}.spines=17",
        f"{small}.uplinks_per_spine=",
        f"{small}.uplinks=271",
    )
    assert_nothing_moved(rows(more), rows(fewer))
    # Two fabrics are of that type.
    assert len(set(more.cables()["id"]) - set(fewer.cables()["id"])) == 2
    assert set(fewer.cables()["id"]) < set(more.cables()["id"])


def test_removals_leave_holes(tmp_path):
    lock = tmp_path / "lock"
    extra = "sites.hub.fabrics.{}={{type: mini, distance: 9m}}"
    first = locked(example("tiny"), lock, extra.format("d"))
    locked(example("tiny"), lock)
    second = locked(example("tiny"), lock, extra.format("e"))

    def allotted(plan, fabric):
        uplinks = plan.cables().filter(pl.col("a_device").str.starts_with(f"{fabric}-"))
        return {
            *uplinks.select("b_device", "b_port").rows(),
            *plan.devices().filter(fabric=fabric)["asn"],
        }

    assert allotted(first, "d").isdisjoint(allotted(second, "e"))


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ([], ["backbone.spans.0.capacity=480T"], "chassis at hub are full"),
        (["addressing.asn=65000-65040"], ["fabric_types.mini.pods=3"], "asn pool is exhausted"),
        ([], ["addressing.ipv6=fd01::/32"], "renumbers everything"),
        ([], ["backbone.wiring=spread"], "were laid as planar"),
        ([], ["fabric_types.mini.spine_model=cisco-8501"], "other switches"),
    ],
)
def test_a_change_that_cannot_be_made_by_adding(tmp_path, before, after, words):
    lock = tmp_path / "lock"
    locked(example("tiny"), lock, *before)
    with pytest.raises(superspine.InputError) as caught:
        locked(example("tiny"), lock, *before, *after)
    assert words in caught.value.findings[0].message
    assert "--allow-moves" in caught.value.findings[0].hint


def test_a_larger_chassis_keeps_every_port(tmp_path):
    lock = tmp_path / "lock"
    old = locked(example("tiny"), lock)
    new = locked(
        example("tiny"), lock, "backbone.spans.0.capacity=480T", "bag.chassis=arista-7808r4"
    )
    assert set(old.cables().rows()) < set(new.cables().rows())


@pytest.mark.slow
def test_diff_names_what_would_move_and_what_falls_short():
    flags = ["--set", "addressing.asn=64512-65534"]
    change = run_json("diff", example("tiny"), example("tiny"), *flags, code=1)
    assert {move["field"] for move in change["moves"]} == {"asn"}
    change = run_json(
        "diff", example("tiny"), example("tiny"), "--set", "backbone.wiring=spread", code=1
    )
    assert "step-short" in {found["code"] for found in change["findings"]}
    assert run_json("diff", example("tiny"), example("tiny"))["procedure"] == []


@pytest.mark.slow
def test_a_removed_spine_is_told_as_blocking(tmp_path):
    locked(example("campus"), tmp_path / "lock")
    assert finding(
        locked(example("campus"), tmp_path / "lock", "fabric_types.small.spines=15"), "blocking"
    )


def twice(text):
    row = next(line for line in text.splitlines() if "a-stsw-1-1" in line)
    return text.replace(row, f"{row}\n{row}")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "not whole JSON"),
        (lambda text: "", "not whole JSON"),
        (lambda text: "[]", "not a Superspine lock"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer Superspine"),
        (lambda text: text.replace('"cards": 2', '"cards": "two"'), "cards"),
        (lambda text: text.replace('"east": 1', '"east": 2'), "same number"),
        (lambda text: "<<<<<<< HEAD\n" + text, "merge conflict"),
        (twice, "share a port"),
        (
            lambda text: json.dumps({k: v for k, v in json.loads(text).items() if k != "trunks"}),
            "missing",
        ),
    ],
)
@pytest.mark.slow
def test_a_damaged_lock_is_refused_and_left_as_it_was(tmp_path, damage, words):
    lock = tmp_path / "lock"
    locked(example("tiny"), lock)
    lock.write_text(text := damage(lock.read_text()))
    result = run("plan", example("tiny"), "--out", tmp_path / "out", "--lock", lock)
    assert result.returncode == 2
    assert words in result.stderr
    assert (lock.read_text(), list(tmp_path.iterdir())) == (text, [lock])


def test_a_version_1_lock_still_opens():
    stored = ROOT / "tests/stored/brownfield-v1.lock"
    plan = superspine.plan(example("brownfield/grown"), lock=stored)
    cable = plan.cables().row(
        by_predicate=pl.col("id") == "old-spine2.example.com~campus-bag-2-2~2", named=True
    )
    assert (cable["a_port"], cable["b_port"]) == ("Ethernet64/1", "Ethernet4/19/5")


@pytest.mark.slow
def test_another_regions_lock_is_refused_and_removals_are_told(tmp_path):
    lock = tmp_path / "lock"
    locked(example("campus-grown"), lock)
    with pytest.raises(superspine.InputError, match="lock of other sites"):
        locked(example("tiny"), lock)
    assert (
        "annex, north-1, campus,north"
        in finding(locked(example("campus"), lock), "removed").message
    )


def test_shrinking_takes_the_job_off_first_and_drains_only_what_stays():
    change = superspine.plan(example("brownfield/grown")).diff(example("brownfield/region"))
    steps = change["procedure"]
    assert (steps[0]["action"], steps[0]["text"]) == ("move-job", "take the job off colo")
    assert {step["selector"] for step in steps} == {None, "plane:campus/1", "plane:campus/2"}
    assert "take out 12 switches" in {step["text"] for step in steps}
    assert all(step["holds"] for step in steps)


@pytest.mark.parametrize(
    ("setting", "words", "code"),
    [
        ("bag.cards=4", "fit 4 cards", 0),
        ("bag.planes=3", "install and configure 2 new switches", 0),
        ("sites.campus.fabrics.new-hall.distance=900m", "connect 8 cables", 1),
    ],
)
@pytest.mark.slow
def test_all_work_on_site_is_in_the_procedure(setting, words, code):
    region = example("brownfield/region")
    change = run_json("diff", region, region, "--set", setting, code=code)
    assert any(words in step["text"] for step in change["procedure"])
    assert change["sites_touched"] == ["campus"]


@pytest.mark.slow
def test_a_step_that_cuts_a_fabric_off_names_it():
    region = example("brownfield/grown")
    change = run_json(
        "diff", region, region, "--set", "backbone.spans.0.protection=optical", code=1
    )
    assert ["colo"] in [step["cut_off"] for step in change["procedure"]]
