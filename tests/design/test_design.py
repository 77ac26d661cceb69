import random
import re

import polars as pl
import pytest
import random_regions
from helpers import (
    designed,
    example,
    finding,
    line_of,
    refused,
    shared,
    shrinking,
    study_of,
    unstudied,
    write_region,
)

import superspine
from superspine.analysis.checks.healthy import check_design
from superspine.design.profiles import headroom_bytes

CATALOG = study_of(designed("tiny")).network.catalog


def bag_ends(plan):
    """Each cable end on a BAG switch, with the fabric or site at the other end."""
    cables, devices = plan.cables(), plan.devices()
    ends = pl.concat(
        cables.select("route", name=f"{a}_device", card=f"{a}_card", peer=f"{b}_device")
        for a, b in ("ab", "ba")
    )
    peers = devices.select(peer="name", neighbour=pl.coalesce("fabric", "site"))
    return ends.join(devices.filter(role="bag"), on="name").join(peers, on="peer")


def spread(ends, within, across, parts):
    """The largest gap between the fullest and the emptiest of `parts` parts."""
    counts = ends.group_by(*within, across).len().group_by(*within).agg("len")["len"].to_list()
    return max(max(each) - (min(each) if len(each) == parts else 0) for each in counts)


@pytest.mark.parametrize("wiring", ["planar", "spread"])
@pytest.mark.slow
def test_striping_on_prometheus(wiring):
    ends = bag_ends(designed("prometheus", f"backbone.wiring={wiring}")).filter(site="sr1")
    assert spread(ends, ["name", "neighbour"], "card", 6) <= 1
    assert spread(ends, ["name", "peer"], "card", 6) <= 1
    assert spread(ends, ["neighbour"], "name", 520) <= 1
    assert (
        spread(ends.filter(pl.col("route").is_not_null()), ["name", "neighbour"], "route", 2) == 0
    )
    uplinks = ends.filter(pl.col("route").is_null())
    for column, parts in (("hall", 4), ("power", 8)):
        assert spread(uplinks, ["peer"], column, parts) <= 2
        assert spread(uplinks, ["neighbour"], column, parts) <= 2
    assert spread(uplinks.filter(neighbour="nsf1"), ["peer"], "hall", 4) == 1


@pytest.mark.slow
@shrinking(80)
def test_two_routes_split_every_switch_and_pair_evenly(rng, tmp_path):
    region = random_regions.region(rng)
    region["backbone"]["wiring"] = "spread"
    for span in region["backbone"]["spans"]:
        span.pop("routes", None)
        span |= {"distance": "9km", "protection": "none"}
    ends = bag_ends(superspine.plan(write_region(tmp_path, region)))
    spans = ends.filter(pl.col("route").is_not_null())
    if len(region["sites"]) == 1:
        assert spans.is_empty()
    else:
        assert spread(spans, ["name", "neighbour"], "route", 2) <= 1
        assert spread(spans, ["name", "peer"], "route", 2) <= 1


def test_spread_goes_over_planes_first():
    ends = bag_ends(designed("nsf-pair", "backbone.wiring=spread")).filter(neighbour="east")
    assert set(ends.group_by("peer").agg(pl.col("plane").n_unique())["plane"]) == {8}


@pytest.mark.parametrize(("setting", "uplinks"), [("uplinks=13", 13), ("oversubscription=3:1", 6)])
def test_uplinks_as_a_count_or_a_ratio(setting, uplinks):
    ends = bag_ends(designed("tiny", f"fabric_types.mini.{setting}")).filter(neighbour="a")
    assert len(ends) == uplinks
    assert spread(ends, ["neighbour"], "name", 4) == 1
    assert spread(ends, ["neighbour"], "peer", 4) == 1


def test_too_few_ports_names_the_count_and_a_ratio_that_works():
    key = "fabric_types.nsf-21k.oversubscription"
    (problem,) = refused(example("nsf-pair"), f"{key}=2:1")
    assert "minipack3 has 64" in problem.message
    ratio = re.search(r"[\d.]+:1", problem.hint)[0]
    assert ratio == "3.12:1"
    assert designed("nsf-pair", f"{key}={ratio}").ring_gbps > 0


@pytest.mark.slow
def test_chassis_follows_reserves():
    def hub(*settings):
        site = designed("tiny", *settings).summary()["sites"]["hub"]
        return site["chassis"], site["cards"]

    assert hub() == ("arista-7804r4", 2)
    assert hub("bag.reserve={backbone: 100, storage: 40}") == ("arista-7808r4", 5)
    assert hub("bag.reserve.growth=2000%") == ("arista-7808r4", 2)
    problems = refused(example("tiny"), "bag.reserve.backbone=570")
    assert "needs 578 ports (570 of them reserved)" in problems[0].message


def test_ends_with_different_cages_get_their_own_modes():
    cable = designed("meta-24k", "bag.chassis=7800r4").cables().row(0, named=True)
    assert (cable["a_mode"], cable["b_mode"]) == ("1x400G", "2x400G")


@pytest.mark.slow
def test_a_backup_path_counts_for_optics_buffers_and_latency():
    plan = designed("tiny", "backbone.spans.0.backup_distance=80km", "demand.max_rtt=1.5ms")
    assert plan.summary()["spans"][0]["optic"] == "ZR+"
    assert "800G-80K" in set(plan.buffers().filter(device="east-bag-1-1")["profile"])
    assert "from b to c" in finding(plan, "rtt").message
    assert finding(designed("tiny", "demand.max_rtt=1.5ms"), "rtt") is None


@pytest.mark.slow
def test_span_sizing_counts_the_ring_edges_that_cross(tmp_path):
    region = random_regions.region(random.Random(0)) | {
        "demand": {"ring": "3.2T"},
        "bag": {"planes": 2, "per_plane": 2},
    }
    fabric = {"type": "t0", "distance": "10m"}
    region["sites"] = {site: {"fabrics": {f"{site}1": fabric}} for site in "acbd"}
    pairs = ["ab", "bc", "cd", "da"]
    spans = [{"between": list(p), "distance": "1km", "protection": "optical"} for p in pairs]
    region["backbone"] = {"topology": "ring", "spans": spans}
    summary = unstudied(write_region(tmp_path, region)).summary()
    # a to c and b to d go both ways round; c to b and d to a take one span.
    assert [span["ring_edges"] for span in summary["spans"]] == [1, 2, 1, 2]
    assert [span["links"] for span in summary["spans"]] == [4, 8, 4, 8]


@pytest.mark.slow
def test_short_capacity_is_an_error_at_its_line():
    design = study_of(designed("prometheus", "demand.ring=1.3P")).design
    short = next(found for found in check_design(design) if found.code == "uplinks-short")
    assert "dsf1 has 1.64 Pbps" in short.message
    assert short.line == line_of(example("prometheus"), "dsf1:")
    assert (
        finding(designed("tiny", "backbone.spans.1.capacity=6T"), "span-short").severity == "error"
    )


def test_fibre_counts():
    grey, coherent = designed("tiny").summary()["spans"]
    assert (grey["fibre_pairs"], grey["wavelengths"]) == (8 * 2 * 2, None)
    assert (coherent["fibre_pairs"], coherent["wavelengths"]) == (2, 16)
    assert coherent["macsec_overhead"] == pytest.approx(0.0076, abs=1e-4)


@pytest.mark.slow
def test_parts_and_prices():
    assert designed("tiny").summary()["cost"] is None
    plan = designed("tiny", "prices.minipack3=10")
    assert plan.summary()["cost"] == 360
    assert plan.bom().filter(kind="optic")["quantity"].sum() == 2 * 144


def test_pools():
    plan = designed("tiny", "addressing={ipv6: '2001:db8:7::/48', asn: 64512-65534}")
    assert plan.devices()["asn"].is_between(64512, 65534).all()
    assert plan.prefixes()["prefix"].str.starts_with("2001:db8:7:").all()
    assert plan.prefixes().filter(kind="hosts")["prefix"].str.ends_with("/64").all()
    assert refused(example("tiny"), "addressing.ipv6=fd00::/60")[0].hint == "Give a /56 or larger."
    assert refused(example("tiny"), "addressing.asn=65000-65010")[0].code == "pool-too-small"


@pytest.mark.slow
def test_users_add_and_override_hardware():
    box = "{chip: g200, os: sonic, cages: 32, cage_speed: 800G, power: 1kW}"
    plan = designed(
        "tiny",
        f"catalog.switches.box={box}",
        "fabric_types.mini.spine_model=box",
        "catalog.optics.FR4.reach=1km",
    )
    assert plan.cables()["a_port"][0] == "Ethernet248"
    assert plan.summary()["spans"][0]["optic"] == "LR4"
    assert (
        "Did you mean 'cages'"
        in refused(example("tiny"), "catalog.switches.minipack3.cage=1")[0].hint
    )


def test_every_catalogue_figure_has_a_source():
    no_figures = {
        "sources",
        "description",
        "family",
        "chip",
        "os",
        "breakout",
        "rack_scale",
        "deep_buffer",
    }
    tables = (CATALOG.gpus, CATALOG.chips, CATALOG.switches, CATALOG.optics)
    for entry in (CATALOG.fibre, *(entry for table in tables for entry in table.values())):
        fields = type(entry).model_fields
        figures = {fields[name].alias or name for name in entry.model_fields_set} - no_figures
        assert figures == set(entry.sources)


@pytest.mark.parametrize(
    ("table", "chips"),
    [
        ("arista_7060x6_th5", ["tomahawk5"]),
        ("arista_7280dr3a", ["jericho2", "jericho3"]),
        ("arista_7280r4_800g", ["jericho2", "jericho3"]),
        ("arista_7800r3_lc", ["jericho2", "jericho3"]),
        ("nokia_ixr7250e", ["jericho2", "jericho3"]),
        ("nvidia_sn5600", ["spectrum4"]),
    ],
)
def test_headroom_against_vendor_tables(table, chips):
    lines = shared(f"data/headroom/{table}.pg_profile_lookup.ini").read_text().splitlines()
    rows = [line.split() for line in lines if line.strip() and not line.startswith("#")]
    rows = [(int(row[0]) / 1000, int(row[1][:-1]), int(row[4])) for row in rows]
    rows = [row for row in rows if row[0] >= 100]
    assert len(rows) >= 8
    for chip in chips:
        for gbps, length_m, vendor_bytes in rows:
            ours = headroom_bytes(CATALOG.chips[chip], gbps, length_m, 5)
            assert ours >= vendor_bytes
            assert length_m < 2000 or ours <= 1.05 * vendor_bytes


@pytest.mark.slow
def test_a_shallow_switch_on_a_long_link_gives_the_longest_safe_length():
    key = "sites.east.fabrics.b.distance"
    error = finding(designed("tiny", f"{key}=60km"), "buffer-overflow")
    assert error.severity == "error"
    safe_m = int(re.search(r"length is ([\d,]+) m", error.message)[1].replace(",", ""))
    assert finding(designed("tiny", f"{key}={safe_m}m"), "buffer-overflow") is None
    assert finding(designed("tiny", f"{key}={safe_m + 1}m"), "buffer-overflow")


def test_profiles_are_few_and_never_shorter_than_the_link():
    buffers = designed("prometheus").buffers()
    assert set(buffers.filter(chip="jericho3")["profile"]) == {"800G-2K", "800G-10K", "800G-120K"}
    assert (buffers["xon_bytes"] >= 1.25 * buffers["gbps"] * buffers["length_m"]).all()
