"""Halls with planes, and the lists of their ports."""

import polars as pl
import pytest
from helpers import designed, finding, refused, run_json, study_of, unstudied, write_region

import superspine
from superspine.base.units import UnitError
from superspine.spec.port_lists import parse_ports

A, B = "10.16.0.0/16", "10.17.0.0/16"


def dual(folder, uplinks=4, planes=("", ""), prefixes=lambda side, _n: (A, B)[side]):
    rows = ["Switch,Plane,ASN,Free ports,Prefixes"]
    for side, name in enumerate(("pa", "pb")):
        rows += [
            f"{name}-sp{n},{planes[side]},{65101 + side},swp[63-64],{prefixes(side, n)}"
            for n in range(1, 5)
        ]
    (folder / "dual.csv").write_text("\n".join(rows))
    hall = {"kind": "existing", "gpu": "gb200", "gpus": 512, "borders": "dual.csv"}
    new = {"kind": "leaf-spine", "gpu": "gb200", "leaves": 4, "gpus_per_leaf": 16, "spines": 4}
    fabrics = {"h1": {"type": "old", "distance": "9m"}, "h2": {"type": "new", "distance": "9m"}}
    region = {
        "version": 1,
        "name": "dual",
        "demand": {"ring": "1Tbps"},
        "fabric_types": {"old": hall | {"uplinks": uplinks}, "new": new | {"uplinks": 8}},
        "bag": {"planes": 2, "per_plane": 1},
        "sites": {"s": {"fabrics": fabrics}},
    }
    return write_region(folder, region)


def uplinks_by_side(plan):
    cables = plan.cables().filter(pl.col("a_device").str.contains("-sp"))
    side = pl.col("a_device").str.replace(r"-sp\d+", "")
    return {(side, bag): n for side, bag, n in cables.group_by(side, "b_device").len().rows()}


def test_metros_halls_have_32_uplinks_from_each_plane():
    counts = uplinks_by_side(designed("metro/metro"))
    for hall, site in (("h1", "core"), ("h2", "core"), ("h3", "west")):
        for plane in "ab":
            assert [counts[f"{hall}-{plane}", f"{site}-ss{n}"] for n in (101, 102, 201, 202)] == [
                8
            ] * 4


@pytest.mark.parametrize(
    "sheet",
    [
        {},
        {"planes": "AB"},
        {"planes": "AB", "prefixes": lambda side, n: (A, B)[side] * (n == 1)},
        {"planes": "AB", "prefixes": lambda side, n: A * (side == 0 and n == 1)},
    ],
    ids=["prefixes", "both", "merged cells", "one prefix"],
)
def test_each_plane_gets_uplinks_to_each_bag_switch(sheet, tmp_path):
    counts = uplinks_by_side(superspine.plan(dual(tmp_path, **sheet)))
    assert counts == {(side, f"s-bag-{n}-1"): 1 for side in ("pa", "pb") for n in (1, 2)}


def test_a_prefix_with_no_uplink_is_an_error(tmp_path):
    plan = unstudied(dual(tmp_path, uplinks=1))
    assert finding(plan, "prefix-unreachable").message.startswith(f"{B} has no path")
    assert plan.ring_gbps == 0


def test_a_plane_cannot_use_the_others_uplinks(tmp_path):
    plan = superspine.plan(dual(tmp_path, uplinks=8))
    assert (plan.ring_gbps, plan.whatif(["device:pa-sp1,pa-sp2"]).ring_gbps) == (6400, 3200)
    holes = plan.whatif(["device:pb-*"]).blackholes
    assert {(hole.source, hole.share) for hole in holes} == {("h1", 0.5), ("h2", 0.5)}
    assert [hole.prefixes for hole in holes if hole.target == "h1"] == [(B,)]


def test_a_border_advertises_only_its_own_prefixes(tmp_path):
    superspine.plan(dual(tmp_path)).export("frr", tmp_path / "out")
    text = (tmp_path / "out/pb-sp1.add-on.conf").read_text()
    assert (f"permit {B}" in text, f"permit {A}" in text, f"deny {A}" in text) == (
        True,
        False,
        True,
    )


def test_prefixes_on_only_some_rows_are_the_whole_halls(tmp_path):
    plan = unstudied(dual(tmp_path, 8, prefixes=lambda side, n: (A, B)[side] * (n == 1)))
    assert "the sheet has none for pa-sp2" in finding(plan, "assumed").message
    assert plan.whatif(["device:pb-*"]).ring_gbps == 3200


def test_a_repeated_row_is_told(tmp_path):
    path, sheet = dual(tmp_path, 8), tmp_path / "dual.csv"
    sheet.write_text(sheet.read_text().replace("pa-sp2", "pa-sp1"))
    assert finding(unstudied(path), "doubtful").line == 3


def test_a_plane_on_only_some_rows_is_refused(tmp_path):
    assert "'plane' is missing for pb-sp1" in refused(dual(tmp_path, planes=("A", "")))[0].message


@pytest.mark.parametrize(
    ("text", "ports"),
    [
        ("swp1s0-swp4s0, swp5s0-swp8s0", [f"swp{n}s0" for n in range(1, 9)]),
        ("Ethernet1/49,53", ["Ethernet1/49", "Ethernet1/53"]),
        ("Ethernet1/49,51-52", ["Ethernet1/49", "Ethernet1/51", "Ethernet1/52"]),
        ("Ethernet49/1,50/1", ["Ethernet49/1", "Ethernet50/1"]),
        ("Ethernet49/1-51/1", ["Ethernet49/1", "Ethernet50/1", "Ethernet51/1"]),
        ("Et1-2/1", ["Et1/1", "Et2/1"]),
        ("Et3/1/1 to Et3/2/1", ["Et3/1/1", "Et3/2/1"]),
        ("Ethernet1-Et2", ["Ethernet1", "Ethernet2"]),
        ("swp1-2s0-1", ["swp1s0", "swp1s1", "swp2s0", "swp2s1"]),
        ("swp1s0-1", ["swp1s0", "swp1s1"]),
        ("swp[1-2, 7]s0", ["swp1s0", "swp2s0", "swp7s0"]),
        ("Ethernet[0,8,16]", ["Ethernet0", "Ethernet8", "Ethernet16"]),
        ("et-0/0/1-2; Ethernet 09-10", ["et-0/0/1", "et-0/0/2", "Ethernet09", "Ethernet10"]),
        ("et-0/0/1-et-0/0/2", ["et-0/0/1", "et-0/0/2"]),
        ("et-0/0/1:0-1", ["et-0/0/1:0", "et-0/0/1:1"]),
        ("FourHundredGigE0/0/0/1\u20132", ["FourHundredGigE0/0/0/1", "FourHundredGigE0/0/0/2"]),
        ("ethernet-1/1 ethernet-1/2", ["ethernet-1/1", "ethernet-1/2"]),
        ("1/1/c1/1,1/1/c2/1", ["1/1/c1/1", "1/1/c2/1"]),
        ("400GE1/0/1,400GE1/0/3-4", ["400GE1/0/1", "400GE1/0/3", "400GE1/0/4"]),
        ("etp1a enp1s0f0np0", ["etp1a", "enp1s0f0np0"]),
        ("49-50,52", ["49", "50", "52"]),
    ],
)
def test_port_lists(text, ports):
    assert parse_ports(text) == ports


@pytest.mark.parametrize(
    "text",
    [
        *("swp1s0-swp4s1", "Ethernet1/1-Ethernet2/4", "swp1-eth4", "swp1..swp4", "swp1:4"),
        *("swp1-", "swp4-1", "swp1s0,2", "swp[1-4", "swp[a-b]", "swp1 and swp2", "swp*"),
        *("4x800G", "8", "ports 1-4", "see sheet 2", "Ethernet1-2-3", "Et1/1-Et4", "swp#"),
        *("Et[1-99]/[1-99]", "Ethernet1-uplink"),
    ],
)
def test_what_is_not_understood_is_never_a_name(text):
    with pytest.raises(UnitError):
        parse_ports(text)


def test_a_range_that_a_lock_holds_as_a_name_is_told(tmp_path):
    path, lock = dual(tmp_path), tmp_path / "lock"
    superspine.plan(path).write_lock(lock)
    lock.write_text(lock.read_text().replace('"swp63"', '"swp1s0-swp4s0"', 1))
    plan = superspine.plan(path, lock=lock)
    study_of(plan).resilience = None
    assert "pa-sp1 swp1s0-swp4s0" in finding(plan, "assumed-ports").message


def test_a_range_of_sonic_ports_is_doubted():
    ranged = "fabric_types.store.borders.0.ports=Ethernet480-483"
    assert "Ethernet481" in finding(designed("metro/metro", ranged), "assumed-ports").message
    assert not finding(designed("metro/metro"), "assumed-ports")


def test_netbox_ports_that_are_left_out_are_named(tmp_path):
    (tmp_path / "devices.csv").write_text("Name,Site,Role,ASN\nedge1,West,Border,65101\n")
    kinds = ["OSFP1600 (1.6TE)", "1.6tbase-x-osfp1600", "QSFP112 (400GE)", "Other", "Virtual"]
    rows = [f"swp{n},edge1,{kind}," for n, kind in enumerate(kinds, 1)]
    (tmp_path / "interfaces.csv").write_text("\n".join(["Name,Device,Type,Cable", *rows]))
    result = run_json("import", "netbox", "--csv", tmp_path)
    assert result["fabric_types"]["West"]["borders"][0]["ports"] == "swp3"
    assert [f["message"] for f in result["findings"] if f["code"] == "ports-left-out"] == [
        "West has free ports of 1600G that are not listed: edge1 swp1, edge1 swp2",
        "West has free ports of Other that are not listed: edge1 swp4",
    ]
