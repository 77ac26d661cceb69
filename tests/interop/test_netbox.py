"""The round trip through a real NetBox, which `make test-netbox` starts."""

import os
import uuid

import polars as pl
import pynetbox
import pytest
import requests
import yaml
from helpers import example, run, run_json, write_region

import superspine

pytestmark = [
    pytest.mark.netbox,
    pytest.mark.skipif("NETBOX_URL" not in os.environ, reason="run by `make test-netbox`"),
]
URL = os.environ.get("NETBOX_URL")
RACKS = "racks={units: 42, power: 20kW}"


@pytest.fixture(scope="module")
def api():
    api = pynetbox.api(URL, token=os.environ["NETBOX_TOKEN"])
    for name, kind, model in (
        ("asn", "integer", "device"),
        ("gpus", "integer", "location"),
        ("gpu", "text", "location"),
    ):
        if not api.extras.custom_fields.get(name=name):
            api.extras.custom_fields.create(name=name, type=kind, object_types=[f"dcim.{model}"])
    return api


@pytest.fixture(scope="module")
def browser():
    session = requests.Session()
    session.get(f"{URL}/login/")
    post(session, "/login/", username="test", password="test")
    return session


def post(session, path, **form):
    return session.post(
        URL + path, data={"csrfmiddlewaretoken": session.cookies["csrftoken"], **form}
    )


@pytest.fixture
def tag():
    """Keeps each test's names and addresses apart, in a database that outlives it."""
    return uuid.uuid4().hex[:4]


def existing_hall(api, tag):
    """Two borders with 30 free ports each, among others that are not free."""
    names = {"name": f"Old {tag}", "slug": f"old-{tag}"}
    site = api.dcim.sites.create(name=f"old{tag}", slug=f"old{tag}")
    fields = {"gpus": 512, "gpu": "h100"}
    hall = api.dcim.locations.create(
        name=f"Hall {tag}", slug="hall", site=site.id, custom_fields=fields
    )
    maker, role = api.dcim.manufacturers.create(**names), api.dcim.device_roles.create(**names)
    model = api.dcim.device_types.create(
        model=names["name"], slug=names["slug"], manufacturer=maker.id
    )
    for prefix in (f"2001:db8:{tag}::/48", f"2001:db8:{tag}:1::/64"):
        api.ipam.prefixes.create(prefix=prefix, scope_type="dcim.location", scope_id=hall.id)
    used = []
    for number in (1, 2):
        place = {"site": site.id, "location": hall.id, "role": role.id, "device_type": model.id}
        device = api.dcim.devices.create(
            name=f"s{number}.{tag}.example", custom_fields={"asn": 65101}, **place
        )
        port = {"device": device.id, "type": "400gbase-x-osfp"}
        ports = [port | {"name": f"Ethernet{n}/1"} for n in range(1, 32)]
        ports += [
            port | {"name": "Ethernet40/1", "enabled": False},
            port | {"name": "Lo0", "type": "virtual"},
        ]
        used.append(
            {"object_type": "dcim.interface", "object_id": api.dcim.interfaces.create(ports)[0].id}
        )
    api.dcim.cables.create(a_terminations=used[:1], b_terminations=used[1:])
    return role.slug


def region_of(entries, tag):
    (site,) = entries["sites"]
    for fabric in entries["sites"][site]["fabrics"].values():
        fabric["distance"] = "100m"
    new = yaml.safe_load(example("brownfield/region").read_text())["fabric_types"]["new"]
    return {
        "version": 1,
        "name": tag,
        "demand": {"ring": "1T"},
        "bag": {"planes": 2, "per_plane": 1},
        "addressing": {"ipv6": f"fd00:{tag}::/32"},
        "fabric_types": entries["fabric_types"] | {"new": new},
        "sites": entries["sites"]
        | {f"far{tag}": {"fabrics": {f"f{tag}": {"type": "new", "distance": "9m"}}}},
        "backbone": {"spans": [{"between": [site, f"far{tag}"], "distance": "10km"}]},
    }


def test_the_round_trip(api, browser, tag, tmp_path):
    importing = ["import", "netbox", "--role", existing_hall(api, tag)]
    entries = yaml.safe_load(run(*importing, "--url", URL).stdout)
    hall = entries["fabric_types"][f"Hall-{tag}"]
    assert (hall["gpus"], hall["uplink_speed"], len(hall["prefixes"])) == ("512", "400G", 1)
    assert [len(border["ports"].split()) for border in hall["borders"]] == [30, 30]

    for app, kind in (
        *(("dcim", k) for k in ("devices", "interfaces", "locations")),
        ("ipam", "prefixes"),
    ):
        (tmp_path / f"netbox_{kind}.csv").write_bytes(
            browser.get(f"{URL}/{app}/{kind}/?export").content
        )
    assert run_json(*importing, "--csv", tmp_path)["fabric_types"] == entries["fabric_types"]

    path = write_region(tmp_path, region_of(entries, tag))
    exporting = ["export", path, "--to", "netbox", "--out", tmp_path / "out", "--url", URL]
    exporting += ["--set", RACKS]
    devices = api.dcim.devices.count()
    dry = run_json(*exporting)["netbox"]
    assert api.dcim.devices.count() == devices
    assert dry["devices"] == {"present": 2, "missing": 12}
    assert run_json(*exporting, "--apply")["netbox"] == dry
    changes = api.core.object_changes.count()
    assert not any(kind["missing"] for kind in run_json(*exporting, "--apply")["netbox"].values())
    assert api.core.object_changes.count() == changes

    racked = api.dcim.devices.get(name=f"old{tag}-bag-2-1")
    assert (racked.rack.name, racked.position) == (f"old{tag}-r01", 11)

    # NetBox's own trace finds each planned far end, across circuits too.
    cables = superspine.plan(path).cables()
    for cable in cables[[0, 40, 61, -1]].to_dicts():
        (port,) = api.dcim.interfaces.filter(device=cable["a_device"], name=cable["a_port"])
        (far,) = port.connected_endpoints
        assert (far.device.name, far.name) == (cable["b_device"], cable["b_port"])

    def span_length():
        spans = run_json(*importing, "--url", URL)["backbone"]["spans"]
        return next(span["distance"] for span in spans if f"far{tag}" in span["between"])

    assert span_length() == "unknown"
    for label in cables.filter(pl.col("route").is_not_null())["id"]:
        for tail in api.dcim.cables.filter(label=label):
            tail.update({"length": 200, "length_unit": "m"})
    assert span_length() == "10.4km"

    moved = run_json(*exporting, "--set", "bag.planes=3", code=1)
    assert "port-in-use" in {found["code"] for found in moved["findings"]}


APPS = {"providers": "circuits", "circuit-types": "circuits", "circuits": "circuits"}
APPS |= {"ip-addresses": "ipam", "prefixes": "ipam"}


def test_netbox_takes_the_csv_files(api, browser, tag, tmp_path):
    text = (
        example("tiny")
        .read_text()
        .replace(", east]", f", east{tag}]")
        .replace(", far]", f", far{tag}]")
    )
    for old in ("hub", "east:", "far:", " a:", " b:", " c:"):
        text = text.replace(old, old.rstrip(":") + tag + ":" * old.endswith(":"))
    (tmp_path / "r.yaml").write_text(
        text.replace(f"hub{tag}-spoke", "hub-spoke").replace(f"  hub{tag}: hub", "  hub: hub")
    )
    plan = superspine.plan(tmp_path / "r.yaml", set=[f"addressing.ipv6=fd01:{tag}::/32", RACKS])
    plan.export("netbox", tmp_path / "out")
    for path in sorted((tmp_path / "out").glob("*.csv")):
        kind = path.stem.partition("-")[2]
        app = APPS.get(kind, "dcim")
        endpoint = getattr(getattr(api, app), kind.replace("-", "_"))
        heading, *rows = path.read_text().splitlines()
        if ",slug" in heading:
            rows = [row for row in rows if not endpoint.get(slug=row.split(",")[1])]
        before = endpoint.count()
        form = {"import_method": "direct", "format": "csv", "csv_delimiter": ","}
        post(browser, f"/{app}/{kind}/import/", data="\n".join([heading, *rows]), **form)
        assert endpoint.count() == before + len(rows), path.name
    assert api.dcim.cables.count(site=f"east{tag}") == 8 + 8
    assert api.dcim.devices.get(name=f"east{tag}-bag-1-2").position == 11


def test_a_wrong_token_is_named_and_not_shown():
    result = run("import", "netbox", "--url", URL, env={"NETBOX_TOKEN": "nbt_abc.secret"})
    assert (result.returncode, "refused the token" in result.stderr) == (2, True)
    assert "secret" not in result.stderr
