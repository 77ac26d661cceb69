"""Spans as their owners have them: routes, speeds, pairs, ducts and line systems."""

import importlib.util
import json
import math

import openpyxl
import polars as pl
import pytest
from helpers import (
    FEW_SAMPLES,
    designed,
    diffed,
    example,
    finding,
    line_of,
    planned,
    refused,
    run_json,
    shared,
    study_of,
    unstudied,
)

import superspine

METRO = "metro/metro"
SPAN = "backbone.spans.0"
NORTH, SOUTH = f"{SPAN}.routes.north", f"{SPAN}.routes.south"


def span_cables(plan):
    return plan.cables().drop_nulls("route")


def test_the_example_is_the_case_as_written():
    for path in shared("cases/metro").iterdir():
        assert example(METRO).with_name(path.name).read_bytes() == path.read_bytes()


@pytest.mark.slow
def test_metro_plans_and_warns_of_its_duct(tmp_path, few_pairs):
    summary = run_json("plan", example(METRO), "--out", tmp_path, "--set", FEW_SAMPLES)
    (cut,) = [found for found in summary["findings"] if found["code"] == "cuts-off"]
    assert (cut["severity"], cut["line"]) == ("warning", line_of(example(METRO), "north:"))
    assert cut["message"].startswith("the duct river-bridge cuts west off")
    assert (summary["failures"]["duct"]["scenarios"], summary["failures"]["duct"]["short"]) == (
        1,
        1,
    )
    assert "Elevation of core-r01" in (tmp_path / "report.html").read_text()


def test_metro_has_exactly_the_links_that_it_owns():
    pairs = span_cables(designed(METRO)).group_by("a_device", "b_device", "gbps").len()
    assert sorted(pairs.select("gbps", "len").rows()) == [(400, 12)] * 4 + [(800, 8)] * 4


@pytest.mark.parametrize("system", ["eos", "fboss", "frr", "frr8", "cumulus"])
def test_metro_shares_by_speed_on_each_platform(system):
    plan = designed(METRO, f"bag.os={system}")
    assert plan.traffic_scale == pytest.approx(44.8 / 18)
    # In hundredths of the sum, the weights of 8 fast and 12 slow links become 7 and 3.
    rounded = 4 * 800 * (8 * 7 + 12 * 3) / 7 / 18_000
    as_built = rounded if system in ("frr8", "cumulus") else plan.traffic_scale
    assert plan.traffic_scale_as_built == pytest.approx(as_built)
    for route, scale in (("north", 1.067), ("south", 1.422), ("1", 1.067), ("SOUTH", 1.422)):
        result = plan.whatif([f"route:west,core/{route}"])
        assert result.traffic_scale_as_built == pytest.approx(scale, abs=1e-3)


@pytest.mark.parametrize(
    "settings", [["routing.weights=equal"], ["bag.os=frr", "sites.west.bag.os=fboss"]]
)
def test_without_weights_the_slow_links_fill_first_and_a_finding_says_so(settings):
    plan = designed(METRO, *settings)
    assert plan.traffic_scale_as_built == pytest.approx(1.778, abs=1e-3)
    assert plan.whatif().bottlenecks[0].trunk == "span core,west/south"
    assert finding(plan, "speeds-unweighted")


def test_a_divided_sum_still_shows_a_loss_beyond_the_span_and_a_fixed_value_cannot():
    routes = "{a: {length: 9km, links: 8}, b: {length: 9km, links: 8, speed: 400G}}"
    span = f"{SPAN}={{between: [hub, east], routes: {routes}}}"
    fail = ["cable:b-stsw-1-1~east-bag-1-1~1"]
    divided = designed("tiny", span, "bag.os=frr", "fabric_types.mini.os=frr")
    fixed = designed("tiny", span)
    assert (divided.whatif(fail).ring_gbps, fixed.whatif(fail).ring_gbps) == (5600, 3200)
    assert (finding(divided, "weights-lost"), finding(fixed, "weights-lost").severity) == (
        None,
        "warning",
    )


def test_too_few_pairs_says_how_many_are_needed():
    found = finding(designed(METRO, f"{NORTH}.links=80"), "too-few-pairs")
    assert found.severity == "error"
    assert "core,west/north needs 2 fibre pairs for 80 links" in found.message
    grey = designed(METRO, f"{NORTH}.length=8km")
    assert "needs 64 fibre pairs for 32 links of 800G LR4" in finding(grey, "too-few-pairs").message
    assert not finding(designed(METRO, f"{NORTH}.links=64"), "too-few-pairs")


@pytest.mark.parametrize("wiring", ["planar", "spread"])
def test_links_that_do_not_divide_are_striped(wiring):
    plan = designed(METRO, f"{NORTH}.links=30", f"{SOUTH}.links=47", f"backbone.wiring={wiring}")
    cables = span_cables(plan)
    assert dict(cables.group_by("route_name").len().rows()) == {"north": 30, "south": 47}
    for keys in (["a_device"], ["b_device"]):
        for part in (cables, *cables.partition_by("route")):
            counts = part.group_by(keys).len()["len"]
            assert counts.max() - counts.min() == 1
    assert finding(plan, "uneven-links").hint.endswith("28 or 32 would divide.")


def test_a_capacity_that_is_rounded_up_is_told():
    plan = designed("tiny", "backbone.spans.1.capacity=9.6T")
    found = finding(plan, "capacity-rounded")
    assert "12.8 Tbps is planned" in found.message
    assert found.hint.startswith("Write 6.4 Tbps or 12.8 Tbps")
    assert not finding(designed("tiny", "backbone.spans.1.capacity=12.8T"), "capacity-rounded")


def test_the_short_form_is_two_routes():
    written = "{between: [hub, far], routes: {1: {length: 100km}, 2: {length: 100km}}}"
    for wiring in ("backbone.wiring=planar", "backbone.wiring=spread"):
        routes = designed("tiny", wiring, f"backbone.spans.1={written}")
        assert routes.cables().equals(designed("tiny", wiring).cables())


@pytest.mark.parametrize(
    ("routes", "links"),
    [
        ("a: {length: 9km}", [24]),
        ("a: {length: 9km}, b: {length: 9km, speed: 400G}", [24, 48]),
        ("a: {length: 9km}, b: {length: 9km}, c: {length: 9km}", [12, 12, 12]),
        ("a: {length: 9km, links: 16}, b: {length: 9km}, c: {length: 9km}", [16, 12, 12]),
    ],
)
def test_routes_are_sized_so_that_any_one_can_be_cut(routes, links):
    (span,) = designed(METRO, f"{SPAN}.routes={{{routes}}}").summary()["spans"]
    assert [route["links"] for route in span["routes"].values()] == links


def test_optics_buffers_and_latency_follow_each_route():
    plan = designed(METRO, f"{NORTH}={{length: 2km, links: 32}}")
    assert set(span_cables(plan).select("route_name", "optic").rows()) == {
        ("north", "FR4"),
        ("south", "ZR+"),
    }
    assert {"800G-2K", "400G-80K"} <= set(plan.buffers()["profile"])
    routes = plan.summary()["spans"][0]["routes"]
    assert [route["fibre_rtt_us"] for route in routes.values()] == [20, 610]
    lossy_fibre = designed(METRO, f"{NORTH}={{length: 2km, links: 32, loss: 5.8 dB}}")
    north = lossy_fibre.summary()["spans"][0]["routes"]["north"]
    assert (north["optic"], north["loss_margin_db"]) == ("LR4", 0.5)
    assert "measured" in finding(lossy_fibre, "loss-budget").message


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        (f"{SPAN}.distance=5km", "'distance' does not go with 'routes'"),
        (f"{SPAN}.routes=", "'distance' is missing"),
        (f"{NORTH}.loss=16", "needs a unit"),
        (f"{NORTH}.speed=600G", "not a link speed"),
        (f"{NORTH}.ducts.tunnel=36km", "ducts hold 39 km of a route of 38 km"),
        (f"{SPAN}.routes.North={{length: 5km}}", "only in letter case"),
        (f"{SPAN}.routes.7={{length: 5km}}", "route 3 is called 7"),
        ("availability.rates.hall={mtbf: 1y, per: 1km}", "'per' means nothing"),
    ],
)
def test_bad_routes_are_refused(setting, words):
    assert words in refused(example(METRO), setting)[0].message


def test_any_connected_set_of_spans():
    chain = "[{between: [hub, east], distance: 2km}, {between: [east, far], distance: 9km}]"
    custom = ("backbone.topology=custom", "backbone.hub=")
    assert designed("tiny", *custom, f"backbone.spans={chain}").ring_gbps == 6400
    apart = "backbone.spans=[{between: [hub, east], distance: 2km}]"
    assert "joins far to hub" in refused(example("tiny"), *custom, apart)[0].message


@pytest.mark.parametrize(
    ("system", "name", "on", "off"),
    [
        ("eos", "hub-bag-1-1.cfg", "service-profile ROCE\n", "service-profile ROCE-LOSSY"),
        ("cumulus", "hub-bag-1-1/startup.yaml", "profile: PFC-800G", "profile: PFC-OFF"),
        ("sonic", "hub-bag-1-1/config_db.json", '"pfc_enable"', None),
        ("fboss", "hub-bag-1-1/agent.json", '"portPgConfigName"', None),
    ],
)
def test_a_lossy_span_has_no_pfc(system, name, on, off, tmp_path):
    shallow = (f"bag.os={system}", "bag.chassis=minipack3", "backbone.macsec=false")
    assert finding(designed("tiny", *shallow), "buffer-overflow")
    plan = designed("tiny", *shallow, "backbone.spans.1.lossless=false")
    assert (finding(plan, "buffer-overflow"), finding(plan, "lossy-span").severity) == (
        None,
        "note",
    )
    assert plan.buffers()["length_m"].max() == 2000
    plan.export(None, tmp_path)
    text = (tmp_path / name).read_text()
    # It has two uplinks, two links to east, and four to far.
    assert (text.count(on), text.count(off) if off else 4) == (4, 4)


def test_wavelengths_reach_the_configs_and_cut_sheets(tmp_path):
    plan = designed(METRO, f"{SOUTH}.links=80")
    cables = span_cables(plan)
    assert cables.select("route", "fibre_pair", "channel_ghz").is_unique().all()
    assert dict(cables.group_by("route_name").agg(pl.max("fibre_pair")).rows()) == {
        "north": 1,
        "south": 2,
    }
    plan.export(None, tmp_path)
    plan.export("xlsx", tmp_path)
    last = cables.filter(a_device="core-ss202").row(-1, named=True)
    block = (tmp_path / "core-ss202.cfg").read_text().split(f"interface {last['a_port']}\n")[1]
    assert f"frequency {last['channel_ghz']}.000" in block.split("!")[0]
    headings, *rows = openpyxl.load_workbook(tmp_path / "core.xlsx")["Cut sheet"].values
    (row,) = [dict(zip(headings, own, strict=True)) for own in rows if last["id"] in own]
    assert (row["channel ghz"], row["fibre pair"], row["route name"]) == (
        last["channel_ghz"],
        2,
        "south",
    )


def test_muxes_and_amplifiers_are_counted():
    parts = designed(METRO, f"{NORTH}.length=950km").bom().filter(kind="line")
    assert set(
        parts.filter(pl.col("site") != "west").select("site", "part", "quantity").rows()
    ) == {
        ("core", "C band mux", 2),
        ("core", "L band mux", 1),
        ("core", "C band amplifier", 4),
        ("core", "L band amplifier", 2),
        # Nine huts, each with an amplifier for each direction.
        ("core,west", "C band amplifier", 18),
    }


def margin_db(*settings):
    return designed(METRO, *settings).summary()["spans"][0]["routes"]["north"]["osnr_margin_db"]


def test_the_optical_margin_is_just_below_that_of_amplifier_noise_alone():
    """The textbook OSNR of a chain: 58 + launch - loss - noise figure - 10 log(sections)."""
    noises_db = [58 + 4 - 23.75 - 5.5 - 10, 58 - 6 - 5.5, 35]
    linear_db = -10 * math.log10(sum(10 ** (-own / 10) for own in noises_db))
    far = f"{NORTH}.length=950km"
    assert linear_db - 25 - 1.5 < margin_db(far) < linear_db - 25
    assert "too little" in finding(designed(METRO, far), "osnr-margin").message
    assert not finding(designed(METRO, far, f"{NORTH}.speed=400G"), "osnr-margin")
    assert margin_db(f"{NORTH}.loss=34dB") < 0 < margin_db()


def test_without_gnpy_the_margin_is_not_claimed(monkeypatch):
    real = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda n: None if n == "gnpy" else real(n))
    plan = unstudied(example(METRO), f"{NORTH}.length=950km")
    assert plan.summary()["spans"][0]["routes"]["north"]["osnr_margin_db"] is None
    assert any("margin of core,west was not" in found.message for found in plan.findings)
    assert finding(plan, "long-haul")


def lost_share(*settings):
    """With nothing failing but fibre."""
    kinds = ("cable", "cage", "device", "card", "hall", "power")
    never = [f"availability.rates.{kind}.mtbf=1e9y" for kind in kinds]
    return 1 - planned(METRO, FEW_SAMPLES, *never, *settings).summary()["availability"]["share"]


@pytest.mark.slow
def test_cuts_follow_length(few_pairs):
    down_each_km = 12 / (500 * 8766)
    # Either route carries the need alone, so the duct's 3 km, counted once, is nearly all.
    both = 35 * 58 * down_each_km**2
    assert lost_share() == pytest.approx(3 * down_each_km + both, rel=0.01)
    for km in (38, 900):
        alone = f"{SPAN}.routes={{north: {{length: {km}km}}}}"
        assert lost_share(alone, "demand.survive=[]") == pytest.approx(km * down_each_km, rel=0.01)
    own = "availability.rates.route={mtbf: 1y, per: 1000km, repair: 12h}"
    assert lost_share(own) == pytest.approx(1.5 * down_each_km, rel=0.01)


@pytest.mark.slow
def test_like_routes_of_different_lengths_each_count_their_own(few_pairs):
    routes = f"{SPAN}.routes={{a: {{length: 20km, links: 16}}, b: {{length: 400km, links: 16}}}}"
    expected = 420 * 12 / (500 * 8766)
    assert lost_share(routes, "demand.survive=[]") == pytest.approx(expected, rel=0.01)


def test_a_declared_risk_that_cuts_a_site_off_is_always_told():
    plan = designed("tiny", "risks.duct=['route:hub,far/1', 'route:hub,far/2']")
    assert "the risk duct cuts far off" in finding(plan, "cuts-off").message
    assert not finding(designed("tiny", "risks.duct=['route:hub,far/1']"), "cuts-off")
    assert not finding(designed(METRO, f"{SOUTH}.ducts="), "cuts-off")
    assert designed(METRO).whatif(["duct:River-Bridge"]).cut_off == ("h3",)


def test_a_ninth_uplink_is_explained():
    found = finding(designed("tiny", "fabric_types.mini.uplinks=9"), "uneven-uplinks")
    assert "gets 3.73 Tbps, where 8 would give 6.4 Tbps" in found.message
    assert found.hint.endswith("8 and 12.")
    assert not finding(designed("tiny", "fabric_types.mini.uplinks=12"), "uneven-uplinks")


def test_the_lock_keeps_routes_by_name(tmp_path):
    lock = tmp_path / "lock"
    old = superspine.plan(example(METRO))
    old.write_lock(lock)
    south = "south: {length: 61km, links: 52, speed: 400G}"
    north = "north: {length: 38km, links: 32}"
    routes = f"{SPAN}.routes={{east: {{length: 9km, links: 4}}, {south}, {north}}}"
    new = superspine.plan(example(METRO), set=[routes], lock=lock)
    assert set(old.cables().drop("route").rows()) < set(new.cables().drop("route").rows())
    change = diffed(METRO, routes)
    assert (change["moved"], change["cables_added"], change["cables_removed"]) == (0, 8, 0)
    new.write_lock(lock)
    assert list(json.loads(lock.read_text())["trunks"]["core,west"]["routes"]) == [
        "east",
        "south",
        "north",
    ]
    assert superspine.plan(example(METRO), set=[routes], lock=lock).cables().equals(new.cables())
    with pytest.raises(superspine.InputError, match="laid as 400G, and would become 800G"):
        superspine.plan(example(METRO), set=[f"{SOUTH}.speed=800G"], lock=lock)


def test_a_route_that_is_renamed_stays_and_one_that_is_replaced_is_told(tmp_path):
    gone, nord = f"{NORTH}=", f"{SPAN}.routes.nord={{links: 32, length: %s}}"
    change = diffed(METRO, gone, nord % "38km", f"{SPAN}.between=[west, core]")
    assert (change["procedure"], change["parts_to_buy"]) == ([], [])
    superspine.plan(example(METRO)).write_lock(tmp_path / "lock")
    plan = superspine.plan(example(METRO), set=[gone, nord % "50km"], lock=tmp_path / "lock")
    study_of(plan).resilience = None
    assert "core,west/north" in finding(plan, "removed").message


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        (f"{SOUTH}.ducts={{river-brige: 3km}}", "another is called river-brige"),
        (f"{SOUTH}.loss=1.6dB", "less than glass does"),
        ("fabric_types.store.borders.0.ports=swp61,swp61s0", "both swp61 and swp61s0"),
    ],
)
def test_a_slip_that_flatters_the_design_is_told(setting, words):
    assert words in finding(designed(METRO, setting), "doubtful").message
    assert not finding(designed(METRO), "doubtful")


def test_more_switches_never_add_links_that_are_not_owned(tmp_path):
    superspine.plan(example(METRO)).write_lock(tmp_path / "lock")
    plan = superspine.plan(example(METRO), set=["bag.per_plane=3"], lock=tmp_path / "lock")
    study_of(plan).resilience = None
    assert len(span_cables(plan)) == 80
    assert finding(plan, "no-partner")


def test_a_short_span_can_be_written_out_over_its_lock():
    routes = "{north: {length: 100km, links: 8}, south: {length: 100km, links: 8}}"
    written = f"backbone.spans.1={{between: [hub, far], routes: {routes}}}"
    change = diffed("tiny", written)
    assert (change["moved"], change["procedure"]) == (0, [])
