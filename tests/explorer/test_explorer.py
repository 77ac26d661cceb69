"""The explorer's server, as a user starts it, and its page in Chromium."""

import json
import shlex
import shutil
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
import random_regions
from explorer.explorer_pages import get, press, serving, thing
from helpers import (
    EXAMPLES,
    designed,
    edited,
    example,
    line_of,
    run,
    run_json,
    shrinking,
    study_of,
    write_region,
)
from playwright.sync_api import expect
from slow_bgp import SlowBgp

import superspine
from superspine.analysis.whatif import Case
from superspine.explorer.layouts import lay_out
from superspine.explorer.pictures import picture
from superspine.explorer.scenario import Scenario
from superspine.explorer.traces import trace_entry
from superspine.explorer.watcher import Start
from superspine.network.selectors import select

pytestmark = pytest.mark.slow


def scenario_of(plan, *fail):
    study = study_of(plan)
    return Scenario(study.design, study.bound, Case(fail), Start())


def test_each_entry_is_shown_and_loads_add(page):
    with serving(example("shared/two-jobs")) as url:
        page.goto(url)
        expect(page.locator("#tiles b").nth(1)).to_have_text("3 of 3")
        expect(page.locator("#traffic")).to_contain_text("a step takes")
        answer = json.loads(get(url, "/api/view?trace=hall-3,store")[1])
        entries, (span,) = answer["whatif"]["traffic"].values(), answer["picture"]["links"]
        needed_gbps = sum(fate["needed_gbps"] for fate in entries)
        assert span["load"] == pytest.approx(needed_gbps / (span["links"] * 800), abs=1e-5)
        assert answer["trace"]["hops"][-1]["target"] == "store BORDER"

        page.goto(f"{url}?fail=fabric:hall-1&degrade=fabric:store%3D5%25")
        expect(page.locator("#tiles b").first).to_have_text("0.00x")
        expect(page.locator("#traffic")).to_contain_text("loses hall-1; stalled")
        printed = json.loads(run(*shlex.split(page.inner_text("#command"))[1:], "--json").stdout)
        assert printed["traffic"]["checkpoints"]["delivered_gbps"] == 320
        expect(page.locator("#traffic .short")).to_contain_text(["0 Gbps of", "320 Gbps of"])


def test_zooming_failing_and_draining(url, page):
    page.goto(url)
    ring = page.locator("#tiles b").first
    expect(ring).to_have_text("6.4 Tbps")
    thing(page, "site:hub").dblclick()
    thing(page, "plane:hub/1").click()
    press(page, "Drain")
    expect(ring).to_have_text("3.2 Tbps")
    thing(page, "plane:hub/2").dblclick()
    thing(page, "device:hub-bag-2-1").dblclick()
    expect(page.locator("#crumbs b")).to_have_text("hub-bag-2-1")
    thing(page, "card:hub-bag-2-1/1").click()
    press(page, "Fail")
    expect(page.locator(".cage.down").first).to_be_visible()
    assert parse_qs(urlsplit(page.url).query) == {
        "view": ["device:hub-bag-2-1"],
        "fail": ["card:hub-bag-2-1/1"],
        "drain": ["plane:hub/1"],
    }

    page.reload()
    expect(page.locator("#command")).to_contain_text("--fail card:hub-bag-2-1/1")
    printed = json.loads(run(*shlex.split(page.inner_text("#command"))[1:], "--json").stdout)
    answered = json.loads(get(url, f"/api/whatif?{urlsplit(page.url).query.partition('&')[2]}")[1])
    assert printed | {"command": answered["command"]} == answered
    assert printed["ring_gbps"] < 3200
    expect(ring).to_have_text(f"{printed['ring_gbps'] / 1000:.3g} Tbps")
    page.go_back()
    expect(ring).to_have_text("3.2 Tbps")


def test_weights_traces_and_worst_cases(url, page):
    page.goto(f"{url}?fail=device:hub-bag-1-1")
    press(page, "ECMP")
    expect(page.locator("#command")).to_contain_text("--set routing.weights=equal")
    page.select_option("#source", "b")
    page.select_option("#target", "c")
    expect(page.locator("#hops .row > :first-child")).to_contain_text(
        ["b RTSW → b FTSW", "east BAG → hub BAG", "hub BAG → far BAG", "c FTSW → c RTSW"]
    )
    worst = run_json("check", example("tiny"))["failures"]["plane"]
    page.locator("#worst").get_by_text("one plane").click()
    expect(page.locator(".chip")).to_have_text([f"fail {worst['worst']} ✕"])
    expect(page.locator("#tiles b").first).to_have_text(f"{worst['worst_ring_gbps'] / 1000:g} Tbps")


def test_a_bad_scenario_is_named_and_stays_text(url, page):
    page.goto(f"{url}?{urlencode({'fail': 'device:<img src=x>'})}")
    expect(page.locator("#errors")).to_contain_text("<img src=x>")
    assert page.locator("img").count() == 0
    press(page, "Start over")
    expect(page.locator("#errors")).to_be_empty()


def test_it_fits_a_phone(url, page):
    page.set_viewport_size({"width": 390, "height": 800})
    for view in ("region", "site:hub", "plane:hub/1", "fabric:a", "pod:a/1", "device:hub-bag-1-1"):
        page.goto(f"{url}?view={view}&fail=route:hub,far/1")
        expect(page.locator("#canvas svg")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_saving_reloads_and_an_error_keeps_the_last_design(tmp_path, page):
    name = "<img src=x onerror=alert(1)> & co"
    with serving(edited(tmp_path, "tiny")) as address:
        page.goto(address)
        expect(page.locator("#name")).to_have_text("tiny")
        path = edited(tmp_path, "tiny", ("ring: 3Tbps", "ring: 3 parsecs"))
        expect(page.locator("#errors")).to_contain_text(f"region.yaml:{line_of(path, 'parsecs')}")
        expect(thing(page, "site:hub")).to_be_visible()
        edited(tmp_path, "tiny", ("name: tiny", f"name: '{name}'"), ("3Tbps", "2Tbps"))
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#tiles")).to_contain_text("for 2 Tbps")
        expect(page.locator("#errors")).to_be_empty()
        assert page.locator("img").count() == 0


def test_saving_a_sheet_reloads(tmp_path, page):
    shutil.copytree(EXAMPLES / "brownfield", tmp_path, dirs_exist_ok=True)
    region, sheet = tmp_path / "grown.yaml", tmp_path / "halls.csv"
    good = sheet.read_text()
    with serving(region) as address:
        page.goto(address)
        expect(page.locator("#name")).to_have_text("brownfield")
        sheet.write_text("")
        expect(page.locator("#errors")).to_contain_text("halls.csv")
        region.write_text(region.read_text().replace("halls.csv", "not-yet.csv"))
        expect(page.locator("#errors")).to_contain_text("not-yet.csv")
        (tmp_path / "not-yet.csv").write_text(good)
        expect(page.locator("#errors")).to_be_empty()


def test_the_server_is_guarded(url):
    assert get(url, "/api/region", Host="localhost:1")[0] == 200
    assert get(url, "/api/region", Host="elsewhere.example")[0] == 400
    assert get(url, "/api/region", **{"Sec-Fetch-Site": "cross-site"})[0] == 403
    assert get(url, "/static/../session.py")[0] == 404
    for query in (
        "&".join(["fail=site:far"] * 65),
        f"fail=device:{'a' * 20_000}",
        "trace=a,b&entry=ring",
        "entry=none",
        "weights=heavy",
        "view=cable:1",
        "trace=a,a",
    ):
        status, body = get(url, f"/api/view?{query}")
        assert (status, json.loads(body)["findings"][0]["severity"]) == (400, "error")
    taken = run("serve", example("tiny"), "--port", urlsplit(url).port)
    assert (taken.returncode, "--port 0" in taken.stderr) == (3, True)


@pytest.mark.parametrize(
    "name", ["tiny", "campus", "meta-24k", "brownfield/region", "shared/two-jobs", "metro/metro"]
)
def test_all_that_can_be_clicked_can_be_selected(name):
    scenario = scenario_of(designed(name))
    network, views = scenario.network, ["region"]
    for view in views:
        drawn = picture(scenario, view, None)
        cards = drawn.get("cards", [])
        cages = [cage for card in cards for cage in card["cages"] if cage][:2]
        nodes, first = [], 0
        for row in drawn["rows"]:
            nodes += [drawn["nodes"][first], drawn["nodes"][first + row["nodes"] - 1]]
            first += row["nodes"]
        for link in drawn["links"][:3] + drawn["links"][-3:]:
            ways = [own for own in link["selectors"] if own.startswith("link:")]
            assert len(select(network, ways).cables) == link["links"], (view, ways)
        selectors = [own["selector"] for own in nodes + cards] + drawn["also"]
        select(network, selectors + [own for cage in cages for own in cage["selectors"]])
        views += {node["view"] for node in nodes} - set(views)
    assert {view.partition(":")[0] for view in views} >= {"site", "plane", "fabric", "device"}


BIG_ROWS = {
    "nsf": "{kind: nsf, gpu: gb300, gpus_per_rack: 8, pods: 9, racks_per_pod: 1,"
    " leaves_per_pod: 2, spine_planes: 2, spines_per_plane: 9}",
    "leaf-spine": "{kind: leaf-spine, gpu: h100, rails: 2, leaves: 18, gpus_per_leaf: 16,"
    " spines: 4, uplinks_per_spine: 4}",
}


@pytest.mark.parametrize(
    "plan",
    [
        *(("tiny", f"fabric_types.mini={kind}") for kind in BIG_ROWS.values()),
        ("tiny", f"fabric_types.mini={BIG_ROWS['nsf']}", "naming={stsw: '{fabric}{plane}x{n}'}"),
        ("prometheus",),
        ("metro/metro",),
    ],
    ids=["nsf", "leaf-spine", "own names", "dsf", "existing"],
)
def test_every_switch_of_a_fabric_can_be_reached_by_zooming(plan):
    network = study_of(designed(*plan)).network
    fabric = network.fabrics[0]
    inside = set(range(fabric.devices.start, fabric.devices.stop))
    views, reached = [f"fabric:{fabric.name}"], set()
    for view in views:
        for _, row in lay_out(network, view).rows:
            assert len({group.label for group in row}) == len(row)
            for group in (own for own in row if own.devices[0] in inside):
                if len(group.devices) == 1:
                    reached.add(group.devices[0])
                elif group.view not in views:
                    assert select(network, [group.selector]).devices.tolist() == list(group.devices)
                    views.append(group.view)
    assert reached == inside


@shrinking(20)
def test_drawn_loads_equal_those_of_message_passing_bgp(rng, tmp_path):
    region = random_regions.region(rng)
    region["routing"]["across_spans"] = "sum"
    # The slow model divides a sum by speed, where these switches send fixed values.
    if "speed" in str(region["backbone"]):
        region["routing"]["weights"] = "equal"
    plan = superspine.plan(write_region(tmp_path, region))
    cables = plan.cables("all").to_dicts()
    fail = random_regions.selectors(rng, plan.devices().to_dicts(), cables, 2)
    scenario = scenario_of(plan, *fail)
    network = scenario.network
    failed = {network.cable_id(cable) for cable in scenario.failed.cables}
    slow = SlowBgp(plan, region["routing"] | {"bottleneck_applies": False}, failed)
    if slow.ring_gbps() is None:
        assert scenario.what_if.ring_gbps is None
        return
    for cable in range(len(cables)):
        trunk, name = network.trunk_of(cable), network.cable_id(cable)
        if name not in failed:
            ends = [network.devices.name[int(network.device_at(cable, end))] for end in (0, 1)]
            drawn = scenario.loads.of(trunk)[:, network.cables.bundle[cable] - trunk.bundles.start]
            expected = [
                slow.load[name, end] * network.traffic.ring_gbps / trunk.gbps for end in ends
            ]
            assert sorted(drawn) == pytest.approx(sorted(expected), abs=1e-12), name

    fullest = max(
        slow.load[network.cable_id(cable), network.devices.name[int(network.device_at(cable, end))]]
        / network.trunk_of(cable).gbps
        for cable in range(len(cables))
        for end in (0, 1)
    )
    hops = trace_entry(scenario, "ring").hops
    traced = max((hop.own_load for hop in hops), default=0)
    assert traced == pytest.approx(fullest * network.traffic.ring_gbps, abs=1e-6)
