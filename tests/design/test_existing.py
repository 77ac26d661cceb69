import re
import shutil

import openpyxl
import polars as pl
import pyavd
import pytest
import yaml
from helpers import designed, example, finding, planned, refused, unstudied
from platforms.test_export import vtysh_accepts

import superspine
from superspine.spec.ports import match_host, same_port

REGION = example("brownfield/region")
HALL = "fabric_types.old"
ROWS = [
    ["old-spine1.example.com", "65101", "Ethernet[57-64]/1", "400G", "10.10.0.0/16", "512"],
    ["old-spine2.example.com", "65101", "Ethernet[57-64]/1", "400G", "", ""],
]
HEADINGS = ["Switch", "ASN", "Free ports", "Speed", "Prefixes", "Hall GPUs"]


def with_sheet(tmp_path, text, encoding="utf-8"):
    (tmp_path / "halls.csv").write_bytes(text.encode(encoding))
    return shutil.copy(REGION, tmp_path)


def assert_like_the_clean_one(path, *settings):
    plan = superspine.plan(path, set=settings)
    assert plan.cables().equals(planned("brownfield/region").cables())
    assert plan.devices().equals(planned("brownfield/region").devices())
    assert plan.prefixes().equals(planned("brownfield/region").prefixes())
    assert plan.gpus == 512 + 64


def test_an_existing_hall_is_attached_by_its_own_ports():
    plan = planned("brownfield/region")
    uplinks = plan.cables().filter(a_device="old-spine1.example.com")
    assert sorted(uplinks["a_port"]) == [f"Ethernet{n}/1" for n in range(57, 65)]
    assert uplinks["a_address"].str.ends_with("/31").all()
    assert plan.cables()["a_ipv4"].drop_nulls().is_unique().all()
    assert (plan.ring_gbps, plan.whatif("device:old-spine1").ring_gbps) == (6400, 3200)
    assert plan.whatif("cage:old-spine1.example.com/Et57/1").ring_gbps < 6400
    assert "buffers" in finding(plan, "not-checked").message
    assert not any(found.severity == "error" for found in plan.findings)
    assert "existing" not in set(plan.bom()["part"])
    assert not plan.buffers()["device"].str.starts_with("old-").any()


@pytest.mark.parametrize(
    "text",
    [
        "Hall survey;;;\n\n"
        + "\n\n".join(";".join(row) for row in [HEADINGS, *ROWS]).replace("400G", "0,4 T"),
        "sep=;\r\n" + "\r\n".join(";".join(row) for row in [[h.upper() for h in HEADINGS], *ROWS]),
        "\n".join("\t".join([*reversed(row), "note"]) for row in [HEADINGS, *reversed(ROWS)]),
        "hostname,BGP AS,port,subnet,total GPUs\n"
        'old-spine1.example.com,AS65101,"Ethernet57/1, 58/1",10.10.0.0/16,512\n'
        ",,Ethernet59/1-64/1,,\n"
        "old-spine2.example.com,65101,Ethernet57/1 - Ethernet64/1,,512\nTotal,,,,512\n",
    ],
    ids=["title and semicolons", "upper case", "tabs and other orders", "continued rows"],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_sheets_as_people_save_them(tmp_path, text, encoding):
    assert_like_the_clean_one(with_sheet(tmp_path, text, encoding))


def workbook(tmp_path, asn):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Borders")
    for row in (
        ["Hall 1"],
        [],
        HEADINGS,
        [ROWS[0][0], asn, *ROWS[0][2:5], 512.0],
        [ROWS[1][0], None, ROWS[1][2]],
    ):
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(tmp_path / "halls.xlsx")
    return f"{HALL}.borders={tmp_path / 'halls.xlsx'}"


def test_a_workbook(tmp_path):
    assert_like_the_clean_one(REGION, workbook(tmp_path, 65101))
    problem = refused(REGION, workbook(tmp_path, 65000.1))[0]
    assert ("ambiguous" in problem.message, problem.line) == (True, 4)


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("65101,Ethernet[57-64]/1,400G,,", "65101,8,400G,,", 3, "count of ports"),
        ("65101,Ethernet[57-64]/1,400G,,", "4.2E+09,Ethernet1,400G,,", 3, "ambiguous"),
        ("400G,,", "100G,,", 3, "differs from line 2"),
        ("old-spine2.example.com", "=1+1", 3, "cannot be a name"),
        ("10.10.0.0/16", "10.10.0.1/16", 2, "host bits"),
        ("com,65101,Ethernet[57-64]/1,400G,,", "com,,Ethernet1,400G,,", 3, "no AS number"),
        ("ASN", "Colour", 1, "no column for: asn"),
        ("400G,,", "400G,,,,x", 3, "more cells"),
    ],
)
def test_a_mistake_names_the_sheet_and_its_line(tmp_path, old, new, line, words):
    text = REGION.with_name("halls.csv").read_text().replace(old, new)
    (problem,) = refused(with_sheet(tmp_path, text))
    assert (problem.file, problem.line) == (str(tmp_path / "halls.csv"), line)
    assert words in problem.message


def test_a_switch_with_no_ports_is_told(tmp_path):
    text = REGION.with_name("halls.csv").read_text() + "s3,65101,,400G,,\n"
    assert finding(unstudied(with_sheet(tmp_path, text)), "no-ports").line == 4


def test_cloned_halls_clash():
    clone = "{kind: existing, gpu: h100, gpus: 8, prefixes: 10.10.4.0/22, asns: [65101], borders: "
    clone += "[{name: s1, asn: 65102, ports: 'Ethernet1-16'}]}"
    settings = [
        f"fabric_types.clone={clone}",
        "sites.campus.fabrics.clone={type: clone, distance: 9m}",
    ]
    plan = designed("brownfield/region", *settings)
    assert "clone and old-hall both use AS 65101" in finding(plan, "asn-clash").message
    assert "10.10.4.0/22 with 10.10.0.0/16" in finding(plan, "prefix-clash").message
    assert finding(designed("brownfield/region", "addressing.ipv4=10.0.0.0/8"), "prefix-clash")
    assert refused(REGION, "addressing.stack=ipv6")[0].code == "no-common-family"
    same = "sites.campus.fabrics.again={type: old, distance: 9m}"
    assert "two switches" in refused(REGION, same)[0].message


def test_only_fragments_are_written_for_existing_switches(tmp_path):
    for target in ("frr", "eos", "sonic", "fboss"):
        planned("brownfield/region").export(target, tmp_path)
    own = [path for path in tmp_path.rglob("*") if "old-" in str(path) and path.is_file()]
    assert len(own) == 2 * 5
    assert all(".add-on." in path.name for path in own)
    frr = tmp_path / "old-spine1.example.com.add-on.conf"
    assert vtysh_accepts(frr)
    eos = yaml.safe_load(frr.with_suffix(".yml").read_text())
    assert not pyavd.validate_structured_config(eos).validation_result.violations
    for text in (frr.read_text(), frr.with_suffix(".cfg").read_text()):
        assert not any(word in text for word in ("hostname", "router-id", "maximum-paths"))
        names = re.findall(r"^(?:route-map|ip prefix-list) (\S+)", text, re.MULTILINE)
        assert names
        assert all(name.startswith("SUPERSPINE") for name in names)


def test_ports_stay_once_they_are_no_longer_listed_as_free(tmp_path):
    old = planned("brownfield/region")
    old.write_lock(tmp_path / "lock")
    text = REGION.with_name("halls.csv").read_text().replace("Ethernet[57-64]/1", "Et[3-4]/1")
    new = superspine.plan(
        with_sheet(tmp_path, text + "a-new,65101,Et1/1,400G\n"), lock=tmp_path / "lock"
    )
    assert set(old.cables().rows()) < set(new.cables().rows())
    assert len(new.cables()) == len(old.cables()) + 5


def test_unequal_uplink_counts_use_no_address_twice():
    borders = "[{name: s1, asn: 1, ports: swp1-7}, {name: s2, asn: 2, ports: swp1-2}]"
    plan = planned(
        "brownfield/region",
        f"{HALL}.borders={borders}",
        f"{HALL}.gpus=8",
        f"{HALL}.prefixes=[10.9.0.0/16, 'fd99::/48']",
    )
    columns = plan.cables().select(pl.col("^[ab]_(address|ipv4)$"))
    assert columns.unpivot()["value"].drop_nulls().is_unique().all()
    assert columns["a_ipv4"].count() == 9


def test_an_unknown_length_is_never_zero():
    key = "backbone.spans.0.distance"
    assert designed("brownfield/grown").summary()["spans"][0]["length_m"] == 10_400
    assert (
        "unknown" in refused(example("brownfield/grown"), f"{key}=200m + unknown + 200m")[0].message
    )


@pytest.mark.parametrize(
    ("seen", "match"),
    [
        ("s1.example.com", "s1"),
        ("S1", "s1"),
        ("s1.b.example.com.", "s1.b"),
        ("s2", "s2.x.org"),
        ("s10", None),
    ],
)
def test_host_names_match_with_or_without_a_domain(seen, match):
    assert match_host(seen, ["s1", "s1.b", "s2.x.org"]) == match


def test_port_names():
    assert same_port("Et3/1/1", "Ethernet3/1/1")
    assert not same_port("Et3/11", "Ethernet3/1/1")
    assert not same_port("Ma1", "Ethernet1")
