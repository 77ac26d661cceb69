"""The EOS driver: its readers on recorded replies, and the whole path against a stand-in."""

import json
import subprocess
import threading
from contextlib import contextmanager

import pytest
from eos_stand_in.cli import printed
from eos_stand_in.on_frr import OnFrr
from eos_stand_in.server import PASSWORD, Rack, certificate
from eos_stand_in.switch import Switch
from helpers import command_line, designed, example, run, run_json, shared, wait_for
from labs import agree, assert_lossless, steady_traffic
from offline import now
from pydantic import TypeAdapter

from superspine.ops.inventory import InventoryRouters
from superspine.platforms.driver import Counters, Needs, Neighbour, Optics
from superspine.platforms.eos import shows
from superspine.platforms.eos.driver import EosDriver
from superspine.platforms.lldp import parse_neighbours

HUB = [f"hub-bag-{plane}-{n}" for plane in (1, 2) for n in (1, 2)]
FIRST = HUB[0]
KEYS = {"SUPERSPINE_MACSEC_CKN": "ab" * 32, "SUPERSPINE_MACSEC_CAK": "cd" * 32}


def recorded(name):
    return json.loads(shared(f"data/eos/{name}.json").read_text())


def typed(shape, name):
    return TypeAdapter(shape).validate_python(recorded(name))


def test_recorded_sessions():
    both = [
        typed(shows.Summary, f"show_{ip}_bgp_summary_vrf_all.bgp_neighbors.normal")
        for ip in ("ip", "ipv6")
    ]
    peers = shows.read_peers(*both)
    assert len(peers) == 4
    assert peers["2001:fb8:100::2"]["peerState"] == "Established"
    for case, count in (("nobgp", 0), ("nopeers", 0), ("issue1759", 3)):
        summary = typed(shows.Summary, f"show_ipv6_bgp_summary_vrf_all.bgp_neighbors.{case}")
        assert len(shows.read_peers(summary)) == count


def test_recorded_counters_and_light():
    interfaces = typed(shows.Interfaces, "show_interfaces.interfaces.normal")["interfaces"]
    counted = Counters(16386, 0, 0, 0, 0, 0, None, 1466589559.987693)
    assert shows.read_counters(interfaces["Ethernet2"]) == counted
    interfaces = typed(shows.Interfaces, "show_interfaces.interfaces_counters.normal")["interfaces"]
    assert shows.read_counters(interfaces["Ethernet1"]).flaps == 1
    assert shows.read_counters(interfaces["Port-Channel1"]).crc_errors is None
    assert shows.read_counters(interfaces["Port-Channel1.20"]) is None

    light = recorded("show_interfaces_transceiver.optics.normal")
    # The keys that ANTA's test of bit errors reads.
    fec = {"correctedCodewords": {"value": 90}, "uncorrectedCodewords": {"value": 2}}
    phys = {"interfacePhyStatuses": {"Ethernet3/1/2": {"phyStatuses": [{"fec": fec}, {}]}}}
    assert shows.read_optics("Ethernet3/1/2", light, phys) == (90, 2, pytest.approx(-2.2878, 1e-4))
    assert shows.read_optics("Ethernet9/1/1", light, phys) == Optics()


@pytest.mark.parametrize("gap", [" ", "\n           "], ids=["as on older releases", "as on newer"])
def test_a_recorded_route_takes_its_weights_from_the_text(gap):
    answer = recorded("show_ip_route_vrf_default_1_0_4_0_24__bgp_detail.route_to.iss_1347")
    ports = [f"Ethernet{n}/1" for n in (1, 2, 3, 4)]
    assert shows.read_routes(answer, "") == {"1.0.4.0/24": dict.fromkeys(ports, 1)}
    vias = [f"via 169.254.232.1, {port}, weight {n}/10" for n, port in enumerate(ports, 1)]
    text = f" B E      1.0.4.0/24 [200/0]{gap}" + "\n           ".join(vias)
    text += f"\n B E      1.0.5.0/24 [200/0]{gap}via 169.254.232.1, Ethernet1/1, weight 7/8"
    assert list(shows.read_routes(answer, text)["1.0.4.0/24"].values()) == [1, 2, 3, 4]
    answer["vrfs"]["default"]["routes"]["1.0.4.0/24"]["hardwareProgrammed"] = False
    assert shows.read_routes(answer, text) == {}


def test_recorded_neighbours():
    class Replaying:
        async def run(self, command):
            if command.endswith("detail"):
                return [recorded("show_lldp_neighbors__detail.lldp_neighbors_detail.issue903")]
            return [recorded("show_lldp_neighbors.lldp_neighbors.normal")]

    brief = recorded("show_lldp_neighbors.lldp_neighbors.normal")
    assert parse_neighbours(json.dumps(brief), "f") == [
        Neighbour(f"Ethernet{n}", "precise64", None) for n in (1, 2)
    ]
    heard = now(EosDriver(Replaying()).neighbours(None))
    assert heard == [Neighbour("Ethernet22", "linux", "eth0", described=True)]


def exported(folder, *settings, env=KEYS):
    options = ["--only", "device:hub-bag-*", *(f"--set={own}" for own in settings)]
    run_json("export", example("tiny"), "--to", "eos", "--out", folder, *options, env=env)
    return {name: (folder / f"{name}.cfg").read_text() for name in HUB}


@pytest.fixture(scope="module")
def configs(tmp_path_factory):
    return exported(tmp_path_factory.mktemp("eos"))


@pytest.fixture
def unplugged(tmp_path, configs):
    with Rack(tmp_path, example("tiny"), {FIRST: Switch(configs[FIRST])}) as rack:
        yield rack


def ask(rack, question, **changes):
    """The answer of the one switch, or why it gave none."""
    routers = InventoryRouters(rack.inventory(**changes)[1])
    answers = routers.target(designed("tiny")._study.design).change([FIRST], question)
    return (answers.given | answers.failed)[FIRST]


@pytest.mark.slow
def test_a_wrong_certificate_is_refused_before_the_password_is_sent(unplugged, tmp_path):
    certificate(tmp_path, "other")
    by_name = {"password_file": "password", "host": "localhost"}
    for changes in ({"ca_file": "other.pem"}, {"ca_file": None}, {"login": by_name}):
        options = unplugged.inventory(**changes)
        failed = run_json("drain", f"device:{FIRST}", "--apply", "--force", *options, code=3)
        assert "the certificate of" in failed["findings"][0]["message"]
    assert not unplugged.switches[FIRST].commands
    assert not run_json("audit", *unplugged.inventory())["config_drift"]


@pytest.mark.slow
def test_a_password_comes_from_the_environment_or_a_file_and_is_never_shown(unplugged, tmp_path):
    secret = "hunter2-4f1"
    files = {"saved": f"\n{PASSWORD}\r\n  \n", "spaced": f"{secret} ", "two": f"admin\n{secret}"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    cases = [
        ({"password_file": "saved"}, {}, 0, "1 of 1 router"),
        ({"password_file": "spaced"}, {}, 2, "a space at an end"),
        ({"password_file": "two"}, {}, 2, "several lines"),
        ({}, {"SUPERSPINE_PASSWORD": PASSWORD}, 0, "1 of 1 router"),
        ({"password_env": "OURS"}, {"OURS": PASSWORD}, 0, "1 of 1 router"),
        ({}, {"SUPERSPINE_PASSWORD": secret}, 3, "refuses the user or the password"),
        ({}, {}, 2, "SUPERSPINE_PASSWORD is not set"),
        ({"password_env": secret}, {}, 2, "routers.yaml:10: error: no password"),
        ({"password_file": secret}, {}, 2, "routers.yaml:10: error: no password"),
        ({"password": secret}, {}, 2, "routers.yaml:10: error"),
        ({"host": f"admin:{secret}@127.0.0.1"}, {}, 2, "not a host's name"),
    ]
    for login, env, code, words in cases:
        result = run("audit", *unplugged.inventory(login), env=env)
        shown = result.stdout + result.stderr
        assert (result.returncode, words in shown) == (code, True), shown
        assert secret not in shown
        assert PASSWORD not in shown


@pytest.mark.slow
def test_a_change_keeps_drains_shut_ports_keys_and_the_operators_lines(unplugged, tmp_path):
    switch = unplugged.switches[FIRST]
    assert ask(unplugged, lambda driver, own: driver.drain(own, True)) is None
    assert ask(unplugged, lambda driver, own: driver.drain_ports(own, own.ports[:1], True)) is None
    assert ask(unplugged, lambda driver, own: driver.shut_ports(own, own.ports[1:2], True)) is None
    before, held = printed(switch.running), ask(unplugged, lambda driver, own: driver.read(own))
    assert held.drained
    assert [(own.drained, own.shut) for own in held.ports.values()][:3] == [(1, 0), (0, 1), (0, 0)]
    assert not run_json("audit", *unplugged.inventory())["config_drift"]

    # With no key, the export shuts the span ports.
    for settings in (["routing.weights=equal"], ["routing.aggregation=none"]):
        wanted = exported(tmp_path / settings[0], *settings, env={})[FIRST]
        assert ask(unplugged, lambda driver, own, config=wanted: driver.load(own, config)) is None
        assert printed(switch.running) != before
        assert ask(unplugged, lambda driver, own: driver.read(own)) == held
    assert ask(unplugged, lambda driver, own: driver.load(own, before)) is None
    assert sorted(printed(switch.startup).splitlines()) == sorted(before.splitlines())
    assert "key abab" in before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("   ucmp mode", "   ucpm mode", "`ucpm mode 1 128` failed: Invalid input"),
        ("   ucmp mode 1 128", "   pasword x password 7 s3cret", "password (hidden)` failed"),
        ("   ucmp mode 1 128", "   no ucmp mode", "the config that EOS made of it lacks"),
    ],
)
def test_a_config_that_eos_refuses_or_rewrites_is_never_committed(
    unplugged, configs, old, new, cause
):
    switch = unplugged.switches[FIRST]
    before, wanted = printed(switch.running), configs[FIRST].replace(old, new)
    assert cause in ask(unplugged, lambda driver, own: driver.load(own, wanted))
    assert (printed(switch.running), switch.sessions) == (before, {})


@pytest.mark.slow
def test_what_a_switch_lacks_is_named_before_any_change(unplugged, configs):
    switch = unplugged.switches[FIRST]

    def lacks(**needs):
        return ask(unplugged, lambda driver, own: driver.lacks(own, Needs(**needs)))

    assert lacks(drain=True, config=configs[FIRST]) == []
    del switch.running["maintenance"]["unit SWITCH"], switch.running["mac security"]
    del switch.running["interface Ethernet3/2/1"]
    assert lacks(config=configs[FIRST]) == [
        "a MACsec key, which a rollout never sends",
        "`interface Ethernet3/2/1`",
    ]
    switch.answer(
        ["configure session theirs", "end", "configure session theirs commit timer 00:09:00"],
        "json",
    )
    switch.commands.clear()
    options = unplugged.inventory()
    refused = run_json("drain", f"device:{FIRST}", "--apply", "--force", *options, code=1)
    assert refused["findings"][0]["code"] == "not-ready"
    assert "session theirs, `maintenance / unit SWITCH" in refused["findings"][0]["message"]
    assert "unconfirmed" in [found["code"] for found in refused["findings"]]
    assert all(own.startswith(("show", "enable")) for own in switch.commands)
    # One for each command of ours, however many questions it asked.
    assert unplugged.servers[FIRST].connections == 3


@pytest.mark.slow
def test_a_commit_left_on_its_timer_is_finished_by_the_next_change(unplugged, configs):
    switch = unplugged.switches[FIRST]
    left = "configure session superspine-left"
    switch.answer([left, "maintenance", "unit SWITCH", "quiesce", "end"], "json")
    switch.answer([f"{left} commit timer 00:09:00", f"{left}-too", "end"], "json")
    assert ask(unplugged, lambda driver, own: driver.load(own, configs[FIRST])) is None
    assert [own["state"] for own in switch.sessions.values()] == ["completed"]
    assert "quiesce" in printed(switch.startup)


@contextmanager
def on_frr(lab, folder, configs):
    switches = {name: Switch(configs[name], OnFrr(lab, name)) for name in HUB}
    with Rack(folder, example("tiny"), switches) as rack:
        agree(lab)
        yield rack
    for name in HUB:
        now(lab.driver(name).reload(lab.target.config(name)))


def edited(folder, configs, old, new):
    folder.mkdir()
    assert old in configs[FIRST]
    for name in HUB[:2]:
        (folder / f"{name}.cfg").write_text(configs[name].replace(old, new))
    return ["--configs", folder, "--soak", "0", "--apply"]


@pytest.mark.lab
@pytest.mark.alone
def test_drains_a_bad_canary_and_a_kill_in_mid_commit(lab, tmp_path, configs):
    with on_frr(lab, tmp_path, configs) as rack, steady_traffic(lab) as tally:
        inventory, switch = rack.inventory(commit_timer="4s"), rack.switches[FIRST]
        assert run_json("verify", *inventory)["routes"] == 28
        # Only the hub's end of the route can be reached.
        drains = ["device:hub-bag-2-1", "route:hub,far/1", "--apply", *inventory]
        assert run_json("drain", *drains)["applied"]
        assert "quiesce" in printed(switch.startup)
        lab.fail(drains[:2])
        status = run_json("status", *inventory)
        assert [own["carrying_traffic"] for own in status["drained"]] == [False]
        lab.restore([])
        run_json("undrain", *drains)

        before = printed(switch.running)
        bad = edited(tmp_path / "bad", configs, "SITE-east-IN permit", "SITE-east-IN deny")
        result = run_json("rollout", *bad, "--wait", "8", *inventory, code=1)
        assert (result["outcome"], result["batches_passed"]) == ("rolled-back", 0)
        gate, unseen = (own["message"] for own in result["findings"][:2])
        assert f"the canary stage failed, on {FIRST}" in gate
        assert unseen.startswith("the gate cannot see whether a-stsw-1-1")
        assert sorted(printed(switch.running).splitlines()) == sorted(before.splitlines())

        good = edited(tmp_path / "good", configs, "description a-", "description to a-")
        in_mid_commit, killed = threading.Event(), threading.Event()

        def lose_the_confirmation(commands):
            if commands[-1].endswith(" commit") and "description to" in printed(switch.running):
                in_mid_commit.set()
                killed.wait()
                raise ConnectionError

        switch.before_request = lose_the_confirmation
        with subprocess.Popen(command_line("rollout", *good, *inventory)) as rollout:
            assert in_mid_commit.wait(120)
            rollout.kill()
        killed.set()
        switch.before_request = lambda commands: None
        wait_for(lambda: "description to" not in printed(switch.running))
        assert "unfinished" in run_json("status", *inventory)["rollout"]
        assert run_json("rollout", *good, *inventory)["outcome"] == "done"
        assert "description to" in printed(switch.startup)
        assert "quiesce" not in printed(switch.startup)
        assert_lossless(tally)
    kept = [path for path in tmp_path.iterdir() if "routers.yaml" in path.name]
    assert len(kept) == 5
    assert not any(PASSWORD in path.read_text() for path in kept)
