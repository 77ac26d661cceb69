import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET
from dataclasses import replace

import jsonschema
import pyavd
import pytest
import yaml
from helpers import example, finding, need, planned, run, run_json, shared, study_of
from labs import need_frr
from pyavd_utils.passwords import simple_7_decrypt

from superspine.platforms import references
from superspine.platforms.eos.config import check_eos
from superspine.platforms.fboss.config import check_fboss
from superspine.platforms.frr.arithmetic import FRR_10, FRR_CEILING_UNITS, frr_arithmetic
from superspine.platforms.frr.config import check_frr
from superspine.platforms.frr.policy import at_least
from superspine.platforms.sonic.config import check_sonic
from superspine.routing.bgp import Choice
from superspine.routing.engine import Engine
from superspine.routing.policy import make_policy

CKN, CAK = "ab" * 16, "0123456789abcdef" * 4
# One switch of each role.
PROMETHEUS = [
    "sr1-bag-1-1",
    "sr2-bag-9-3",
    "dsf1-edsw-7",
    "nsf2-stsw-1-1",
    "nsf2-ftsw-2-2",
    "nsf2-rtsw-3-3",
]
CASES = [
    ("tiny", (), ["*-1-1"]),
    ("tiny", ("routing.weights=equal", "lossless.priorities=2"), ["*-1-1"]),
    ("tiny", ("routing.across_spans=bottleneck", "routing.aggregation=none"), ["*-1-1"]),
    ("campus", ("routing.weights=bag-only",), ["*-bag-1-1", "colo-ctsw-1"]),
    ("meta-24k", (), ["zone1-ctsw-1", "dc-bag-1-1", "zone1-rtsw-1"]),
    ("prometheus", (), PROMETHEUS),
    ("brownfield/grown", (), ["campus-bag-1-1", "new-hall-rtsw-1", "colo-ctsw-1"]),
]
cases = pytest.mark.parametrize("case", CASES, ids=lambda case: " ".join([case[0], *case[1]]))


def exported(case, target, folder, pattern):
    name, settings, devices = case
    planned(name, *settings).export(target, folder, [f"device:{device}" for device in devices])
    paths = sorted(folder.glob(pattern))
    assert len(paths) >= len(devices)
    return paths


@pytest.fixture
def keys(monkeypatch):
    monkeypatch.setenv("SUPERSPINE_MACSEC_CKN", CKN)
    monkeypatch.setenv("SUPERSPINE_MACSEC_CAK", CAK)


def vtysh_accepts(path):
    need_frr()
    result = subprocess.run(["vtysh", "-C", "-f", path], capture_output=True, text=True)
    return result.returncode == 0 and "line " not in result.stdout + result.stderr


@cases
@pytest.mark.slow
def test_vtysh_accepts_frr(case, tmp_path):
    paths = exported(case, "frr", tmp_path, "*.conf")
    assert all(vtysh_accepts(path) for path in paths)
    paths[0].write_text(paths[0].read_text().replace("maximum-paths 256", "maximum-paths 999"))
    assert not vtysh_accepts(paths[0])


@cases
@pytest.mark.slow
def test_pyavd_accepts_eos(case, tmp_path, keys):
    for path in exported(case, "eos", tmp_path, "*.yml"):
        result = pyavd.validate_structured_config(yaml.safe_load(path.read_text()))
        assert not result.validation_result.violations
        assert (
            pyavd.get_device_config(result.validated_data) == path.with_suffix(".cfg").read_text()
        )


@pytest.mark.slow
def test_eos_has_every_feature(tmp_path, keys):
    result = planned("campus").export("eos", tmp_path)
    text = (tmp_path / "campus-bag-1-1.cfg").read_text()
    assert result.devices == 12
    for line in (
        *("ucmp mode 1", "send-community link-bandwidth aggregate", "unit SWITCH"),
        *("speed 400g-4", "interface Ethernet3/1/5", "speed 800g-8", "cipher aes256-gcm-xpn"),
        *("priority-flow-control priority 3 no-drop", "random-detect ecn", "pause watchdog"),
        "qos map dscp 48 to traffic-class 3",
    ):
        assert line in text
    assert simple_7_decrypt(re.search(rf"key {CKN} 7 (\S+)", text)[1]) == CAK
    assert "800G-60K" in (tmp_path / "headroom.csv").read_text()


YANG_KEYS = {
    "PORT": ["name"],
    "INTERFACE": ["name", "ip-prefix"],
    "LOOPBACK_INTERFACE": ["name", "ip-prefix"],
    "BUFFER_PG": ["port", "pg_num"],
    "QUEUE": ["ifname", "qindex"],
    "PORT_QOS_MAP": ["ifname"],
    "PFC_WD": ["ifname"],
}
YANG_MAPS = {
    "CABLE_LENGTH": ("port", "length"),
    "DSCP_TO_TC_MAP": ("dscp", "tc"),
    "TC_TO_QUEUE_MAP": ("tc", "qindex"),
    "TC_TO_PRIORITY_GROUP_MAP": ("tc", "pg"),
    "MAP_PFC_PRIORITY_TO_QUEUE": ("pfc_priority", "qindex"),
}


def yanglint(tables, folder):
    """SONiC's models describe config_db's rows as lists, which this spells out in XML."""
    need(shutil.which("yanglint"), "Debian's libyang2-tools")
    models = shared("data/schemas/sonic-yang")

    def child(parent, tag, **leaves):
        element = ET.SubElement(parent, tag)
        for name, value in leaves.items():
            ET.SubElement(element, name).text = value
        return element

    modules = {}
    # The outside data has no model of FEATURE.
    for table, rows in {name: tables[name] for name in tables if name != "FEATURE"}.items():
        model = next(
            p for p in models.glob("*.yang") if re.search(rf"container {table}\b", p.read_text())
        )
        namespace = re.search(r'namespace\s+"(.*)"', model.read_text())[1]
        module = modules.setdefault(model, ET.Element(model.stem, xmlns=namespace))
        container = child(module, table)
        for key, fields in rows.items():
            names = dict(zip(YANG_KEYS.get(table, ["name"]), key.split("|"), strict=False))
            if table == "DEVICE_METADATA":
                child(container, key, **fields)
            elif table in YANG_MAPS:
                row = child(container, f"{table}_LIST", name=key)
                for pair in fields.items():
                    child(row, table, **dict(zip(YANG_MAPS[table], pair, strict=True)))
            else:
                child(
                    container,
                    f"{table}{'_IPPREFIX' * ('ip-prefix' in names)}_LIST",
                    **names,
                    **fields,
                )
    (folder / "data.xml").write_bytes(b"\n".join(map(ET.tostring, modules.values())))
    command = ["yanglint", "-i", "-t", "config", "-p", models, *modules, folder / "data.xml"]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.stderr if result.returncode else ""


@cases
@pytest.mark.slow
def test_yanglint_accepts_sonic(case, tmp_path, keys):
    for path in exported(case, "sonic", tmp_path, "*/config_db.json"):
        tables = json.loads(path.read_text())
        assert yanglint(tables, tmp_path) == ""
        assert tables["DSCP_TO_TC_MAP"]["ROCE"]["48"] in tables["MAP_PFC_PRIORITY_TO_QUEUE"]["ROCE"]
        assert vtysh_accepts(path.with_name("frr.conf"))
    assert yanglint(tables | {"BUFFER_PROFILE": {}}, tmp_path)


@pytest.mark.parametrize("stack", ["ipv6", "dual"])
def test_sonic_ports_that_carry_ipv4_advertise_their_mac(stack, tmp_path):
    planned("tiny", f"addressing.stack={stack}").export("sonic", tmp_path)
    ports = json.loads((tmp_path / "hub-bag-1-1/config_db.json").read_text())["PORT"]
    config = tmp_path / "hub-bag-1-1/frr.conf"
    advertising = re.findall(r"interface (\S+)\n ipv6 nd ra-interval 1\n no ", config.read_text())
    assert set(advertising) == (set(ports) if stack == "dual" else set())
    assert vtysh_accepts(config)


def sonic_span_ports(folder):
    """The state of a span's ports and of the others, and that of the MACsec service."""
    tables = json.loads((folder / "hub-bag-1-1/config_db.json").read_text())
    states = {("macsec" in port, port["admin_status"]) for port in tables["PORT"].values()}
    return states, tables.get("FEATURE")


def test_sonic_starts_its_macsec_service_and_says_what_else_it_takes(tmp_path, keys):
    result = planned("tiny").export("sonic", tmp_path, "plane:hub/1")
    service = {"macsec": {"state": "enabled"}}
    assert sonic_span_ports(tmp_path) == ({(True, "up"), (False, "up")}, service)
    assert "macsec_enabled=1" in finding(result, "not-checked").hint
    clear = planned("tiny", "backbone.macsec=false").export("sonic", tmp_path, "plane:hub/1")
    assert sonic_span_ports(tmp_path) == ({(False, "up")}, None)
    assert not finding(clear, "not-checked")


def test_eos_without_keys_fails_closed(tmp_path):
    planned("tiny").export("eos", tmp_path, "device:hub-bag-1-1")
    ports = yaml.safe_load((tmp_path / "hub-bag-1-1.yml").read_text())["ethernet_interfaces"]
    states = {("mac_security" in port, port["shutdown"]) for port in ports}
    assert states == {(True, True), (False, False)}


@pytest.mark.parametrize("target", ["frr", "fboss"])
@pytest.mark.parametrize("macsec", [True, False])
def test_a_platform_that_leaves_spans_clear_says_so(tmp_path, target, macsec):
    result = planned("tiny", f"backbone.macsec={macsec}").export(target, tmp_path, "plane:hub/1")
    assert any("leave spans clear" in found.message for found in result.findings) == macsec


def test_sonic_without_keys_fails_closed(tmp_path):
    result = planned("tiny").export("sonic", tmp_path)
    ends = [
        json.loads((tmp_path / f"{s}-bag-1-1/config_db.json").read_text()) for s in ("hub", "far")
    ]
    assert len({end["MACSEC_PROFILE"]["span"]["primary_ckn"] for end in ends}) == 2
    assert sonic_span_ports(tmp_path)[0] == {(True, "down"), (False, "up")}
    assert "no-macsec-key" in {finding.code for finding in result.findings}
    assert "100000m" in ends[1]["CABLE_LENGTH"]["ROCE"].values()
    assert yanglint(ends[0], tmp_path) == ""


@cases
@pytest.mark.slow
def test_schemas_accept_fboss(case, tmp_path):
    switch, bgp = (
        json.loads(shared(f"data/schemas/fboss_{name}_config.schema.json").read_text())
        for name in ("switch", "bgp")
    )
    for path in exported(case, "fboss", tmp_path, "*/agent.json"):
        agent = json.loads(path.read_text())["sw"]
        jsonschema.Draft202012Validator(switch).validate(agent)
        jsonschema.Draft202012Validator(bgp).validate(
            json.loads(path.with_name("bgp.json").read_text())
        )
        qos = agent["qosPolicies"][0]["qosMap"]
        control = next(m for m in qos["dscpMaps"] if 48 in m["fromDscpToTrafficClass"])
        assert str(control["internalTrafficClass"]) in qos["trafficClassToPgId"]
        if "edsw" in path.parent.name:
            assert len(agent["dsfNodes"]) == 512 + 160 + 128 + 32 + 128
        if "stsw" in path.parent.name:
            assert len(agent["portPgConfigs"]) == 2
            assert "flowletSwitchingConfig" in agent


def test_the_schema_accepts_containerlab(tmp_path):
    # Python's `re` has no \p{...} classes.
    schema = re.sub(r"\\\\p\{[NL]\}", r"\\\\w", shared("data/schemas/clab.schema.json").read_text())
    planned("tiny").export("containerlab", tmp_path)
    document = yaml.safe_load((tmp_path / "topology.clab.yml").read_text())
    jsonschema.Draft7Validator(json.loads(schema)).validate(document)
    nodes, links = document["topology"]["nodes"], document["topology"]["links"]
    ends = [end for link in links for end in link["endpoints"]]
    assert (len(nodes), len(set(ends))) == (48 + 12, 2 * (144 + 12))
    assert {end.partition(":")[0] for end in ends} == set(nodes)
    binds = [bind for node in nodes.values() for bind in node.get("binds", [])]
    assert all((tmp_path / bind.partition(":")[0]).is_file() for bind in binds)


def test_our_own_check_finds_what_is_undefined(tmp_path):
    for target in ("frr", "eos", "sonic", "fboss"):
        planned("tiny").export(target, tmp_path, "device:a-stsw-1-1")

    def read(name):
        return yaml.safe_load((tmp_path / name).read_text())

    text = (tmp_path / "a-stsw-1-1.conf").read_text()
    check_frr(text)
    definitions = [
        "\nroute-map GATE",
        "\nroute-map UP-IN",
        "\nipv6 prefix-list LEAVES",
        "\n profile",
    ]
    definitions += ["expanded AT-LEAST-3", "standard GSHUT", "\n neighbor UP"]
    for definition in definitions:
        with pytest.raises(references.UndefinedNameError):
            check_frr(text.replace(definition, f"{definition}X"))
    with pytest.raises(references.UndefinedNameError, match="QoS profile"):
        check_eos(read("a-stsw-1-1.yml") | {"qos_profiles": []})
    with pytest.raises(references.UndefinedNameError, match="WRED"):
        check_sonic(read("a-stsw-1-1/config_db.json") | {"WRED_PROFILE": {}})
    with pytest.raises(references.UndefinedNameError, match="peer group"):
        agent, bgp = read("a-stsw-1-1/agent.json"), read("a-stsw-1-1/bgp.json")
        check_fboss(agent["sw"], bgp | {"peer_groups": []})


@pytest.mark.parametrize("number", [1, 9, 10, 62_500, 99_999, 312_500, 4_294_812_500])
def test_the_pattern_for_at_least(number):
    near = [number + step * 10**power for step in range(-9, 10) for power in range(11)]
    for value in (value for value in near if value >= 0):
        assert bool(re.fullmatch(at_least(number), str(value))) == (value >= number)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("prometheus", ()),
        ("million", ()),
        ("campus-grown", ()),
        ("meta-100k", ()),
        ("prometheus", ("backbone.topology=ring", "backbone.wiring=spread")),
    ],
)
def test_no_sum_wraps_at_full_size(name, settings, monkeypatch):
    """Every sum that a switch passes on, or reads in order to rescale it, fits FRR's 32 bits."""
    network = study_of(planned(name, *settings)).network
    policy, sums = make_policy(network), []
    advertise = Choice.advertise

    def recorded(choice, value=None, prepends=0):
        sums.append(choice.total.max())
        return advertise(choice, value, prepends)

    monkeypatch.setattr(Choice, "advertise", recorded)
    assert Engine(network, policy, frr_arithmetic(network, policy, FRR_10)).healthy.ring_gbps
    assert max(sums) <= FRR_CEILING_UNITS
    unscaled = replace(frr_arithmetic(network, policy, FRR_10), scales={})
    assert Engine(network, policy, unscaled).healthy.ring_gbps
    assert max(sums) > FRR_CEILING_UNITS or name == "meta-100k"


@pytest.mark.slow
def test_keys_show_only_in_the_configs(tmp_path, keys, few_pairs):
    outputs = [run("plan", example("tiny"), "--out", tmp_path / "plan")]
    outputs.append(
        run("export", example("tiny"), "--to", "sonic", "--out", tmp_path / "c", "--json")
    )
    (tmp_path / "keys").write_text(f"SUPERSPINE_MACSEC_CKN={CKN}\nSUPERSPINE_MACSEC_CAK={CAK}0\n")
    flags = ["--to", "eos", "--out", tmp_path / "c", "--macsec-keys", tmp_path / "keys"]
    outputs.append(run("export", example("tiny"), *flags))
    assert outputs[-1].returncode == 2
    assert "keys:2: error" in outputs[-1].stderr
    seen = [result.stdout + result.stderr for result in outputs]
    seen += [path.read_text() for path in (tmp_path / "plan").iterdir()]
    assert not any(CKN in text or CAK in text for text in seen)
    config = tmp_path / "c/hub-bag-1-1/config_db.json"
    assert CKN in config.read_text()
    assert config.stat().st_mode & 0o077 == 0


def test_a_lossy_control_queue_is_a_finding(tmp_path):
    flags = ["--to", "sonic", "--out", tmp_path, "--set", "lossless.control_queue=lossy"]
    result = run_json("export", example("tiny"), *flags)
    assert "lossy-control" in {finding["code"] for finding in result["findings"]}


def test_a_full_export_removes_only_its_own_stale_files(tmp_path):
    planned("tiny", "bag.per_plane=3").export("frr", tmp_path)
    (tmp_path / "mine.conf").write_text("")
    planned("tiny").export("frr", tmp_path, "plane:hub/1")
    assert (tmp_path / "hub-bag-1-3.conf").exists()
    planned("tiny").export("frr", tmp_path)
    assert len(list(tmp_path.glob("*.conf"))) == 48 + 1
