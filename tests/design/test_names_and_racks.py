"""The user's own names, numbers and racks."""

import json
from ipaddress import ip_address, ip_network

import openpyxl
import polars as pl
import pytest
from helpers import designed, diffed, example, finding, refused, study_of

import superspine
from superspine.analysis.whatif import Case
from superspine.explorer.layouts import lay_out
from superspine.explorer.pictures import picture
from superspine.explorer.scenario import Scenario
from superspine.explorer.watcher import Start
from superspine.network.selectors import select

METRO = "metro/metro"
PATTERNS = (
    "naming={bag: 'ss{plane}{n:02}.{site}', rtsw: '{fabric}l{pod}{n}', "
    "ftsw: '{fabric}f{pod}{plane}', stsw: '{site}-{fabric}s{plane}{n}'}"
)


def locked(name, lock, *settings):
    plan = superspine.plan(example(name), set=settings, lock=lock if lock.exists() else None)
    plan.write_lock(lock)
    study_of(plan).resilience = None
    return plan


def bags(plan):
    return plan.devices().filter(role="bag")


def test_metro_has_its_own_names_and_numbers():
    own = bags(designed(METRO))
    names = [f"{site}-ss{n}" for site in ("core", "west") for n in (101, 102, 201, 202)]
    assert own["name"].to_list() == names
    assert own["asn"].to_list() == [4220000001] * 4 + [4220000002] * 4
    assert own["loopback"].equals(own["router_id"], check_names=False)
    addresses = list(map(ip_address, own["loopback"]))
    assert addresses == sorted(set(addresses))
    assert all(address in ip_network("10.200.0.0/16") for address in addresses)


def test_a_new_pattern_over_a_lock_changes_names_alone(tmp_path):
    lock, stack = tmp_path / "lock", "addressing.stack=ipv4"
    locked("tiny", lock, stack, "backbone.spans.1.capacity=6.4T")
    old, text = locked("tiny", lock, stack), lock.read_text()
    new = locked("tiny", lock, stack, PATTERNS)
    assert lock.read_text() == text
    assert {"ss101.hub", "al21", "bf12", "far-cs12"} <= set(new.devices()["name"])
    assert new.devices().drop("name").equals(old.devices().drop("name"))
    named = ("id", "a_device", "b_device")
    assert new.cables("all").drop(named).equals(old.cables("all").drop(named))
    change = diffed("tiny", PATTERNS)
    assert (change["moved"], change["cables_added"], change["devices_added"]) == (0, 0, [])
    assert change["devices_renamed"]["hub-bag-1-1"] == "ss101.hub"
    assert len(change["devices_changed"]) == 48


@pytest.mark.parametrize(
    ("pattern", "words"),
    [
        ("bag: '{site}-ss{n}'", "two switches in the region are called hub-ss1"),
        ("bag: '{fabric}{plane}{n}'", "{fabric}, which a bag lacks"),
        ("bag: '{site.__class__}'", "which a bag lacks"),
        ("bag: '{site}{plane}{n:999999999}'", "not allowed"),
        ("bag: '{site}{plane}{n:3}'", "cannot be a name"),
        ("bag: '{site:d}{plane}{n}'", "not a pattern"),
        ("bag: '{site'", "not a pattern"),
        ("bag: '../{site}{plane}{n}'", "cannot be a name"),
        ("stsw: '{site}-bag-{plane}-{n}'", "two switches in the region are called hub-bag-1-1"),
        ("spine: '{n}'", "not a choice"),
    ],
)
def test_a_bad_pattern_is_refused(pattern, words):
    assert words in refused(example("tiny"), f"naming={{{pattern}}}")[0].message


def test_the_explorer_selects_just_what_it_draws_under_any_names():
    plan = designed(
        "nsf-pair", "naming={rtsw: '{fabric}l{pod:02}{n:02}', stsw: '{fabric}s{plane}{n:02}'}"
    )
    network = study_of(plan).network
    rows = lay_out(network, f"fabric:{network.fabrics[0].name}").rows
    for group in (group for _, row in rows[1:] for group in row):
        assert select(network, [group.selector]).devices.tolist() == group.devices.tolist()


def test_one_selector_takes_a_whole_drawn_link():
    study = study_of(designed(METRO))
    scenario = Scenario(study.design, study.bound, Case(), Start())
    for link in picture(scenario, "site:core", None)["links"]:
        (selector,) = link["selectors"]
        assert len(select(study.network, [selector]).cables) == link["links"]


def test_a_sites_as_must_be_its_own_and_is_kept(tmp_path):
    assert refused(example(METRO), "sites.west.asn=4220000001")[0].code == "asn-clash"
    assert finding(designed(METRO, "sites.west.asn=4210009000"), "asn-clash").hint.startswith(
        "Give west"
    )
    taken = designed("tiny").devices().filter(name="a-rtsw-1-1")["asn"][0]
    assert "a-rtsw-1-1" in refused(example("tiny"), f"sites.hub.asn={taken}")[0].message
    for name, setting in ((METRO, "sites.west.asn="), ("tiny", "sites.hub.asn=65001")):
        lock = tmp_path / name.replace("/", "-")
        locked(name, lock)
        with pytest.raises(superspine.InputError, match="was built in AS"):
            locked(name, lock, setting)


def test_ipv4_loopbacks_clash_with_nothing_and_stay_as_the_region_grows(tmp_path):
    lock, stack = tmp_path / "lock", "addressing.stack=ipv4"
    old = locked("tiny", lock, stack)
    more = (
        "bag.per_plane=3",
        "fabric_types.mini.pods=3",
        "sites.hub.fabrics.a0={type: mini, distance: 9m}",
    )
    new = locked("tiny", lock, stack, *more)
    assert set(old.devices().rows()) < set(new.devices().rows())
    assert new.devices()["loopback"].is_unique().all()
    blocks = new.prefixes().filter(pl.col("kind").is_in(["fabric", "loopbacks"]))
    spare, *others = map(ip_network, blocks["prefix"])
    assert not any(spare.overlaps(other) for other in others)
    assert all(ip_address(own) in spare for own in new.devices()["loopback"])


def test_a_lock_without_ipv4_loopbacks_keeps_those_that_it_has(tmp_path):
    lock = tmp_path / "lock"
    old = locked("tiny", lock, "addressing.stack=dual")
    new = locked("tiny", lock, "addressing.stack=ipv4")
    assert new.devices().equals(old.devices())
    assert finding(new, "kept").severity == "note"


@pytest.mark.parametrize(
    ("system", "name", "line"),
    [
        ("eos", "core-ss101.cfg", "ip address {}/32"),
        ("frr", "core-ss101.conf", " ip address {}/32"),
        ("cumulus", "core-ss101/startup.yaml", "{}/32:"),
    ],
)
def test_ipv4_loopbacks_reach_the_configs(system, name, line, tmp_path):
    plan = designed(METRO, f"bag.os={system}")
    plan.export(None, tmp_path)
    assert line.format(bags(plan)["loopback"][0]) in (tmp_path / name).read_text()


@pytest.mark.parametrize(
    ("units", "power_w", "each"), [(48, 17_000, 4), (25, 17_000, 2), (48, 13_000, 3)]
)
def test_racks_are_filled_by_height_and_power_within_a_hall_and_feed(units, power_w, each):
    racks = f"racks={{units: {units}, power: {power_w}W}}"
    plan = designed(METRO, racks, "bag.per_plane=12", "bag.power_feeds=3", "bag.planes=3")
    by_rack = bags(plan).group_by("rack").agg("unit", pl.col("site", "hall", "power").n_unique())
    assert by_rack.select("site", "hall", "power").max().row(0) == (1, 1, 1)
    assert max(map(sorted, by_rack["unit"]), key=len) == [1, 11, 21, 31][:each]
    assert max(rack["power_w"] for rack in plan.summary()["racks"].values()) <= power_w


def test_a_racks_power_is_that_of_its_parts():
    west = [r for r in designed(METRO).summary()["racks"].values() if r["site"] == "west"]
    # Each switch has a chassis, two cards, 16 uplinks and 20 ZR+ links.
    assert [rack["power_w"] for rack in west] == [2 * (2000 + 2 * 921 + 16 * 14 + 20 * 30)] * 2


def test_what_does_not_fit_a_rack_is_told():
    assert refused(example(METRO), "racks.units=9")[0].code == "rack-too-small"
    assert finding(designed(METRO, "racks.power=4kW"), "rack-power").severity == "error"
    unknown = ("bag.chassis=nokia-7250-x4", "catalog.switches.nokia-7250-x4.power=1kW")
    chip = "catalog.switches.nokia-7250-x4.chip=jericho3"
    (found,) = refused(example(METRO), *unknown, chip, "bag.per_plane=4")
    assert "catalog.switches.nokia-7250-x4.height" in found.hint


def test_the_lock_keeps_racks(tmp_path):
    lock = tmp_path / "lock"
    old = locked(METRO, lock)
    new = locked(METRO, lock, "bag.per_plane=4")
    assert set(bags(old).rows()) < set(bags(new).rows())
    assert not bags(new).equals(bags(designed(METRO, "bag.per_plane=4")))
    assert finding(locked(METRO, lock, "bag.per_plane=4", "bag.cards=4"), "rack-power")
    with pytest.raises(superspine.InputError, match="no longer fits at unit 11"):
        locked(METRO, lock, "bag.per_plane=4", "bag.chassis=arista-7808r4")
    locked(METRO, lock, "bag.per_plane=4", "racks=")
    assert json.loads(lock.read_text())["sites"]["core"]["racks"]["core-bag-1-1"] == [1, 1]


def test_giving_a_built_region_racks_is_no_move():
    assert diffed("tiny", "racks={units: 42, power: 20kW}")["moved"] == 0


def test_racks_reach_the_cut_sheets_labels_and_netbox(tmp_path):
    plan = designed(METRO)
    plan.export("xlsx", tmp_path)
    book, cable = openpyxl.load_workbook(tmp_path / "core.xlsx"), "core-ss202~west-ss202~1"
    rows = {}
    for title in ("Cut sheet", "Labels"):
        headings, *values = book[title].values
        rows |= next(dict(zip(headings, row, strict=True)) for row in values if cable in row)
    assert [rows[key] for key in ("rack", "unit", "to rack", "this rack", "far rack")] == [
        *("core-r01", 11, "west-r01", "core-r01 U11", "west-r01 U11")
    ]
    plan.export("netbox", tmp_path)
    assert len(pl.read_csv(tmp_path / "05-racks.csv")) == 4
    devices = pl.read_csv(tmp_path / "06-devices.csv").filter(name="core-ss202")
    assert devices.select("rack", "position", "face").row(0) == ("core-r01", 11, "front")
    assert pl.read_csv(tmp_path / "04-device-types.csv")["u_height"].max() == 10
