"""Finding, tracing and acting on things, by mouse and by keyboard, at each width."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from explorer.explorer_pages import find, get_json, press, serving, settle, thing
from helpers import designed, example, study_of
from playwright.sync_api import expect

from superspine.explorer.search import search
from superspine.network.selectors import FORMS, select

pytestmark = pytest.mark.slow


def query_of(page):
    return parse_qs(urlsplit(page.url).query)


def test_the_search_box_finds_a_switch_a_port_and_a_selector(url, page):
    page.goto(url)
    settle(page)
    page.fill("#find", "B-FTSW-2")
    expect(page.locator("#matches [role=option] > :first-child")).to_have_text(
        ["device:b-ftsw-2-1", "device:b-ftsw-2-2"]
    )
    page.locator("#match-1").click()
    expect(page.locator("#crumbs > *")).to_have_text(["region", "east", "b", "pod 2", "ftsw-2-2"])

    cable = designed("tiny").cables().to_dicts()[-1]
    find(page, f"{cable['a_device']} {cable['a_port']}")
    expect(page.locator("#crumbs b")).to_have_text(cable["a_device"])
    expect(page.locator(".cage.chosen")).to_contain_text(f"to {cable['b_device']}")

    find(page, "link:hub-bag-1-*,far-bag-*")
    press(page, "Fail")
    expect(page.locator(".chip")).to_have_text(["fail link:hub-bag-1-*,far-bag-* ✕"])

    page.fill("#find", "site:<b>farr")
    expect(page.locator("#matches")).to_contain_text("there is no site '<b>farr'")


def test_each_kind_of_selector_and_each_spelling_of_a_port_is_found():
    plan = designed("metro/metro", "risks={flood: ['site:west']}")
    network, cable = study_of(plan).network, plan.cables().to_dicts()[-1]
    host, port = cable["b_device"], cable["b_port"]
    kinds = set()
    for text in ("core", "h1", "river", "flood", "north", "power", f"card:{host}/1", cable["id"]):
        for match in search(network, text, "region").matches:
            assert len(select(network, [match.selector]).cables)
            kinds.add(match.selector.partition(":")[0])
    assert set(FORMS) - kinds == {"cage", "link", "pod"}
    short = port.replace("Ethernet", "et")
    for text in (f"{host} {port}", f"{host}:{short}", f"{host}.example.com/{port}", port):
        (match,) = search(network, text, f"device:{host}").matches
        ids = map(network.cable_id, select(network, [match.selector]).cables)
        assert cable["id"] in ids, text
    assert not search(network, port, "region").matches


def test_an_entry_is_traced_and_ecmp_looks_different(url, page):
    def looks():
        settle(page)
        lines = page.locator(".link .drawn").all()
        strokes = [
            (own.get_attribute("stroke"), own.get_attribute("stroke-width")) for own in lines
        ]
        return page.locator(".hop .row > :last-child").all_text_contents(), strokes

    page.goto(f"{url}?view=site:hub&fail=device:hub-bag-1-1")
    press(page, "Trace ring")
    expect(page.locator(".hop", has_text="hub BAG → far BAG")).to_contain_text("% full")
    loads, strokes = looks()
    press(page, "ECMP")
    equal_loads, equal_strokes = looks()
    assert loads != equal_loads
    assert strokes != equal_strokes
    for weights in ("bandwidth", "equal"):
        answer = get_json(url, f"/api/view?entry=ring&fail=device:hub-bag-1-1&weights={weights}")
        fullest = max(hop["load"] for hop in answer["trace"]["hops"])
        assert fullest == pytest.approx(1 / answer["whatif"]["traffic_scale_as_built"], abs=1e-6)


def test_the_same_fabric_at_both_ends_keeps_both_and_says_why_nothing_is_traced(url, page):
    page.goto(f"{url}?trace=a,c")
    settle(page)
    page.select_option("#target", "a")
    expect(page.locator("#hops")).to_have_text("Pick two different fabrics.")
    assert [page.input_value(end) for end in ("#source", "#target")] == ["a", "a"]
    page.select_option("#source", "b")
    expect(page.locator(".hop").last).to_contain_text("a FTSW → a RTSW")


def test_a_spans_label_leaves_out_what_is_drained_or_slow(page):
    with serving(example("starter")) as url:
        page.goto(url + "?" + "&".join(f"drain=plane:main/{n}" for n in (1, 2, 3)))
        # 60 Tbps over one plane's 56 links of 800G.
        labels = page.locator("#canvas .label")
        expect(labels).to_have_text(["44.8 Tbps", "134% full", "168 drained"])
        page.goto(f"{url}?degrade=plane:main/1%3D50%25")
        expect(labels.first).to_have_text("157 Tbps")


@pytest.mark.parametrize("width", [1280, 390])
def test_buttons_stay_put_and_a_double_click_acts_once(url, page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(url)
    page.get_by_role("button", name=re.compile("far.*hub|hub.*far")).first.press("Enter")
    buttons = page.locator("#chosen button")
    places = [button.bounding_box() for button in buttons.all()]
    page.locator(".way", has_text="route 2").get_by_text("Fail").dblclick(delay=150)
    expect(page.locator(".way", has_text="route 2")).to_contain_text("Restore")
    assert query_of(page) == {"fail": ["route:hub,far/2"]}
    assert [button.bounding_box() for button in buttons.all()] == places


def test_one_button_fails_all_of_an_existing_halls_links_to_a_plane(page):
    with serving(example("metro/metro")) as url:
        page.goto(f"{url}?view=site:core")
        page.get_by_role("button", name="h1 to plane 1").press("Enter")
        expect(page.locator("#chosen .way")).to_have_text(["FailDrain"])
        press(page, "Fail")
        expect(page.locator("#chosen")).to_contain_text("32 links of 800G, 180 m, 0% full, 32 down")


def test_a_drain_takes_few_keys_and_the_focus_stays(url, page):
    page.goto(url)
    settle(page)
    page.keyboard.type("/plane:hub/1")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("Fail")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator(":focus")).to_have_text("Undrain")

    page.get_by_role("link", name="region").press("Enter")
    expect(thing(page, "site:hub")).to_be_focused()
    for key in ("ArrowRight", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(":focus")).to_have_text("Restore")
    assert query_of(page) == {"fail": ["site:east"], "drain": ["plane:hub/1"]}
    page.keyboard.press("Escape")
    expect(thing(page, "site:east")).to_be_focused()

    page.get_by_role("button", name="ECMP").press("Enter")
    expect(page.locator(":focus[aria-pressed=true]")).to_have_text("ECMP")
    page.locator(".chip").first.press("Enter")
    expect(page.locator(":focus")).to_have_text("drain plane:hub/1 ✕")


def test_a_breadcrumbs_link_keeps_the_scenario_and_copy_says_so(url, page):
    page.goto(f"{url}?view=fabric:a&drain=plane:hub/1&weights=equal")
    link = page.get_by_role("link", name="hub").get_attribute("href")
    assert link == "/?view=site:hub&weights=equal&drain=plane:hub/1"
    press(page, "Copy")
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").endswith("--drain plane:hub/1")


def test_no_figure_is_cut_short_in_a_narrow_window(page):
    many = "fabric_types.mini={kind: existing, gpu: h100, gpus: 76032, uplink_speed: 800G,"
    many += " prefixes: ['10.9.0.0/16'], borders: [{name: s1, asn: 65001, ports: 'swp[1-8]'}]}"
    settings = ["--set", many, "--set", "sites={hub: {fabrics: {a: {type: mini, distance: 9m}}}}"]
    with serving(example("tiny"), *settings, "--set=backbone=") as url:
        for width in (390, 940):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(url)
            expect(thing(page, "site:hub").locator(".small")).to_have_text("76,032 GPUs")
            page.goto(f"{url}?fail=site:hub")
            tile = page.locator("#tiles b", has_text="76,032 GPUs")
            assert tile.evaluate("own => own.scrollWidth <= own.clientWidth")
