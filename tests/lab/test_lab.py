"""Real FRR routers, loading the exported configs, against the model."""

import json
import os
import random
import re
import signal
import subprocess
import time
from contextlib import suppress
from datetime import datetime

import polars as pl
import psutil
import pytest
import random_regions
from helpers import (
    LONG,
    command_line,
    example,
    finding,
    on_platform,
    planned,
    rounds,
    run,
    run_json,
    spawn,
    study_of,
    wait_for,
    write_region,
)
from labs import agree, assert_lossless, lab_name, running, steady_traffic
from routing.test_cases import FAILURES, pod_cut
from surface import assert_keys_kept

import superspine
from superspine.design import tables
from superspine.lab.init import start_script
from superspine.lab.lab import open_lab
from superspine.lab.verify import live_hosts, send_flows, verify
from superspine.ops.audit.routers import audit_configs
from superspine.ops.live import read_live
from superspine.ops.scope import Scope
from superspine.platforms.frr.config import kernel_name
from superspine.platforms.routers import routed_devices
from superspine.routing.scaling import plan_scaling

pytestmark = pytest.mark.lab

TINY_ROWS = [(fail, drain) for name, fail, drain, *_ in FAILURES if name == "tiny"] + [
    (pod_cut(1, 1), []),
    (["pod:b/1"], []),
    (pod_cut(1, 1) + pod_cut(2, 2), []),
    (["plane:hub/1", "plane:east/2"], []),
]
# One row of each kind, for the variants of `tiny`.
SOME_ROWS = [
    (["device:hub-bag-1-1"], []),
    (["route:hub,far/2"], []),
    ([], ["plane:hub/1"]),
    *TINY_ROWS[-4:],
]
# A lab's cost goes by its links, and these leave fewer inside each fabric.
SLIM_TINY = ("fabric_types.mini.gpus_per_rack=2", "fabric_types.mini.leaves_per_pod=1")
SLIM_HALLS = ("fabric_types.new.leaves=2", "fabric_types.new.gpus_per_leaf=4")


def go_to(lab, fail, drain=()):
    lab.restore([])
    lab.target.set_drain(Scope(tuple(lab.drained)) | lab.held_cables()[0], False)
    lab.fail(fail)
    lab.target.set_drain(lab.target.scope(drain), True)


def random_walk(lab, steps, seed):
    """Each step fails one more thing or restores one, with flows sent now and then."""
    rng = random.Random(seed)
    devices = tables.devices_table(lab.design).to_dicts()
    cables = pl.concat(tables.cable_frames(lab.design, "all")).to_dicts()
    routers = [d["name"] for d, own in zip(devices, routed_devices(lab.design), strict=True) if own]
    for step in range(steps):
        if rng.random() < 0.15 * len(lab.failed + lab.drained):
            if (undone := rng.choice(lab.failed + lab.drained)) in lab.failed:
                lab.restore([undone])
            else:
                lab.target.set_drain(Scope((undone,)), False)
        elif rng.random() < 0.15:
            lab.target.set_drain(Scope((rng.choice(routers),)), True)
        elif rng.random() < 0.2:
            router = lab.target.routers[rng.choice(routers)]
            ports = rng.sample(router.ports, rng.randint(1, len(router.ports)))
            lab.target.set_drain(Scope(cables=frozenset(port.cable for port in ports)), True)
        else:
            lab.fail(random_regions.selectors(rng, devices, cables, 1))
        agree(lab, send=step % 8 == 7 or step == steps - 1)
    go_to(lab, [])
    agree(lab)


def fail_in_turn(lab, rows, seed):
    traffic = agree(lab, send=True)
    assert traffic.delivered == traffic.sent > 5000
    for fail, drain in rows:
        go_to(lab, fail, drain)
        traffic = agree(lab, send=fail == pod_cut(1, 1))
        assert traffic is None or traffic.delivered == traffic.sent
    go_to(lab, [])
    random_walk(lab, rounds(8, 25), seed)


def test_tiny(lab):
    fail_in_turn(lab, TINY_ROWS, "planar")


def test_a_session_keeps_to_its_own_link(lab, tmp_path):
    """Linux passes over a deprecated address as it does one that is not ready, but for good."""
    near, far = (lab.target.routers[name] for name in ("hub-bag-1-1", "far-bag-1-1"))
    port, twin, *_ = (port for port in near.ports if port.peer == far.name)
    session, twins = port.sessions[0], twin.sessions[0]

    def configure(router, *lines):
        commands = ["configure", f"router bgp {router.asn}", *lines]
        lab.sandbox.run(["vtysh", *(word for c in commands for word in ("-c", c))], router.name)

    def prefer_others(lifetime):
        """All but the twin's, which is then the only address to borrow."""
        for own in (own for own in near.ports if own != twin):
            address = [own.sessions[0].address, "dev", kernel_name(own.name)]
            change = ["ip", "address", "change", *address, "preferred_lft", lifetime]
            lab.sandbox.run(change, near.name)

    def keep_to_own_address(value):
        setting = f"/proc/sys/net/ipv6/conf/{kernel_name(port.name)}/use_oif_addrs_only"
        lab.sandbox.run(["sh", "-c", f"echo {value} > {setting}"], near.name)

    def warnings():
        findings = audit_configs(read_live(lab.target, [near.name])).findings
        return [found.message for found in findings if found.code == "host-setting"]

    def state():
        show = f"show bgp neighbors {session.peer_address} json"
        (own,) = json.loads(lab.sandbox.run(["vtysh", "-c", show], near.name)).values()
        return own

    def source_after_a_restart():
        """The twin starts last, as it would otherwise take its own address back."""
        stops = [f"neighbor {own.peer_address} shutdown" for own in (session, twins)]
        configure(near, *stops, f"no {stops[0]}")
        wait_for(lambda: state()["bgpState"] == "Established")
        configure(near, f"no {stops[1]}")
        return state()["hostLocal"]

    passive = [f"neighbor {own.source} passive" for own in (session, twins)]
    configure(far, *passive)
    prefer_others("0")
    assert source_after_a_restart() == session.source
    assert not warnings()

    keep_to_own_address(0)
    assert near.name in warnings()[0]
    assert source_after_a_restart() == twins.source
    wrong = verify(lab, 2, send=False).mismatches
    assert {own.router for own in wrong if own.kind == "next-hops"} >= {near.name, far.name}

    planned("tiny").export("sonic", tmp_path, only=[f"device:{near.name}"])
    sonic = (tmp_path / near.name / "frr.conf").read_text()
    bindings = re.findall(r"neighbor \S+ update-source \S+", sonic)
    assert len(bindings) == len(near.ports)
    configure(near, *bindings)
    assert source_after_a_restart() == session.source
    # FRR 10.3 keeps the crossed BFD session, and starts no BGP while that is down.
    crossed, group = f"neighbor {twins.source}", "SITE-hub"
    again = [f"{crossed} remote-as {near.asn}", f"{crossed} peer-group {group}"]
    configure(far, f"no {crossed}", *again)
    agree(lab)
    wait_for(lambda: state()["peerBfdInfo"]["status"] == "Up")

    keep_to_own_address(1)
    prefer_others("forever")
    configure(near, *(f"no {line}" for line in bindings))
    configure(far, *(f"no {line}" for line in passive))


def test_tiny_with_spread_wiring():
    with running(planned("tiny", "backbone.wiring=spread")) as lab:
        fail_in_turn(lab, TINY_ROWS if LONG else SOME_ROWS, "spread")


@pytest.mark.parametrize("name", ["campus", "prometheus"])
def test_shrunk_regions(name):
    with running(planned(name)) as lab:
        assert lab.notes[0].startswith("shrunk from")
        assert len(lab.design.network.sites) == len(study_of(planned(name)).network.sites)
        agree(lab, send=True)
        random_walk(lab, rounds(8, 25), name)


@pytest.mark.parametrize(
    "settings",
    [
        ("routing.weights=equal", "routing.aggregation=always"),
        ("routing.weights=bag-only", "backbone.topology=mesh", "backbone.wiring=spread"),
        ("routing.aggregation=none", "routing.across_spans=bottleneck", "bag.os=frr"),
    ],
    ids=" ".join,
)
def test_other_policies(settings):
    with running(planned("tiny", *settings, *(() if LONG else SLIM_TINY))) as lab:
        for fail, drain in TINY_ROWS if LONG else SOME_ROWS:
            go_to(lab, fail, drain)
            traffic = agree(lab, send=fail == pod_cut(1, 1))
            if traffic and "routing.aggregation=always" in settings:
                # A quarter of what is bound for b, which is a third of all.
                assert traffic.delivered / traffic.sent == pytest.approx(11 / 12, abs=0.02)


@pytest.mark.parametrize("system", ["eos", "fboss", "cumulus", "sonic", "frr"])
def test_each_platforms_gate_saves_a_lost_pod(system):
    plan = on_platform(system)
    with running(plan) as lab:
        go_to(lab, pod_cut(1, 1))
        traffic = agree(lab, send=True)
        assert traffic.delivered == traffic.sent
        assert lab.model().ring_gbps == plan.whatif(pod_cut(1, 1)).ring_as_built_gbps == 3200
        # One lost link of a bundle closes no gate, and gates open again.
        go_to(lab, ["cable:b-ftsw-1-1~b-stsw-1-1~1"])
        agree(lab)


def test_a_hop_that_carries_no_bandwidth_is_counted():
    """BGP++ ignores FRR's kind of community, and FRR 10.3 ignores BGP++'s."""
    plan = planned("tiny", "bag.os=frr", *SLIM_TINY)
    assert finding(plan, "weights-lost")
    with running(plan) as lab:
        random_walk(lab, rounds(6, 25), "counted")


def test_sums_that_would_overflow_are_rescaled(tmp_path):
    leaf_spine = {"kind": "leaf-spine", "gpu": "gb300", "leaves": 2, "gpus_per_leaf": 2}
    span = {"distance": "1km", "protection": "optical", "capacity": "16T"}
    region = {
        "version": 1,
        "name": "wide",
        "demand": {"ring": "1T"},
        "fabric_types": {"t": leaf_spine | {"spines": 2, "uplinks_per_spine": 12}},
        "bag": {"planes": 2, "per_plane": 1},
        "sites": {s: {"fabrics": {f"{s}1": {"type": "t", "distance": "9m"}}} for s in "hxy"},
        "backbone": {"spans": [span | {"between": ["h", site]} for site in "xy"]},
    }
    plan = superspine.plan(write_region(tmp_path, region))
    with running(plan, full_size=True) as lab:
        assert plan_scaling(lab.design.network, lab.target.policy).scales
        random_walk(lab, 8, "wide")


def loss_free_pps(weights):
    """The highest ring rate with no loss, with one BAG switch down and slow BAG links."""
    link_pps, frame_bytes, seconds = 100, 1062, 4
    with running(planned("tiny", f"routing.weights={weights}")) as lab:
        limit = f"root tbf rate {link_pps * frame_bytes * 8}bit burst 10000 limit 40000"
        ends = [end for link in lab.topology.links for end in link if "-bag-" in str(link)]
        script = [f"tc -netns {node} qdisc add dev {port} {limit}" for node, port in ends]
        lab.sandbox.run(["sh", "-e"], text="\n".join(script))
        lab.fail(["device:hub-bag-1-1"])
        agree(lab)
        hosts = live_hosts(lab)
        pairs = [(a, b) for at in range(3) for a in hosts[at] for b in hosts[(at + 1) % 3]]
        low, high = 2 * link_pps, 9 * link_pps
        for _ in range(6):
            ring_pps = (low + high) / 2
            each = round(3 * ring_pps * seconds / len(pairs))
            # A sender that stalled did not offer this rate, so its trial says nothing of it.
            for _ in range(3):
                result = send_flows(lab, pairs, each, 3 * ring_pps, frame_bytes - 62)
                if result["elapsed_s"] < 1.1 * seconds:
                    break
            else:
                pytest.fail(f"the sender cannot keep up {ring_pps:.0f} packets/s")
            low, high = (ring_pps, high) if min(result["delivered"]) == each else (low, ring_pps)
        return low


@pytest.mark.alone
def test_weights_carry_half_as_much_again_as_ecmp():
    weighted, equal = loss_free_pps("bandwidth"), loss_free_pps("equal")
    print(f"loss-free ring: {weighted:.0f} packets/s with weights, {equal:.0f} with ECMP")
    assert weighted / equal == pytest.approx(1.5, abs=0.25)


def processes_of(name):
    """Those in the process namespace of the lab's process 1."""

    def namespace(process):
        try:
            return os.readlink(f"/proc/{process.pid}/ns/pid")  # noqa: PTH115
        except OSError:
            return None

    everything = list(psutil.process_iter(["cmdline"]))
    own = [p for p in everything if f"/{name}/boot.json" in " ".join(p.info["cmdline"] or ())]
    spaces = {namespace(p) for p in own} - {namespace(psutil.Process()), None}
    return own + [p for p in everything if namespace(p) in spaces]


def all_ended(processes):
    deadline = time.monotonic() + 20
    while time.monotonic() < deadline:
        with suppress(psutil.NoSuchProcess):
            if not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in processes):
                return True
        time.sleep(0.1)
    return False


def test_the_commands(tmp_path):
    with lab_name() as name:
        lab = ["--name", name]
        links_before = psutil.net_if_addrs().keys()
        assert run("lab", "verify", *lab).returncode == 2
        # The lab must outlive the process that started it.
        started = json.loads(spawn("lab", "up", example("tiny"), *lab, "--json").stdout)
        assert (started["routers"], started["findings"]) == (48, [])
        assert run("lab", "up", example("tiny"), *lab).returncode == 2
        assert psutil.net_if_addrs().keys() == links_before

        planned("tiny").export("frr", tmp_path)
        loaded = spawn("lab", "exec", *lab, "far-bag-1-2", "--", "cat", "/etc/frr/frr.conf")
        assert loaded.stdout == (tmp_path / "far-bag-1-2.conf").read_text()
        on_a_host = run("lab", "exec", *lab, "a-rtsw-1-1-host", "--", "sh", "-c", "exit 7")
        assert on_a_host.returncode == 7

        failed = run_json("lab", "fail", "plane:hub/1", *lab)
        assert failed["ring_gbps"] == 3200
        assert run_json("lab", "verify", *lab)["traffic"]["links_compared"] == 288
        assert run("lab", "restore", "plane:hub/2", *lab).returncode == 2
        restored = run_json("lab", "restore", "site:hub", *lab)
        assert restored["failed"] == []
        agree(open_lab(name))

        wrong = ["configure", "route-map GATE permit 20", "set extcommunity bandwidth 24"]
        vtysh = [word for line in wrong for word in ("-c", line)]
        assert run("lab", "exec", *lab, "b-stsw-1-1", "--", "vtysh", *vtysh).returncode == 0

        def has_reached_a():
            mismatches = verify(open_lab(name), 0, send=False).mismatches
            return "a-ftsw-1-1" in {wrong.router for wrong in mismatches}

        wait_for(has_reached_a)
        verified = run_json("lab", "verify", "--wait", "3", *lab, code=1)
        assert "a-ftsw-1-1" in {wrong["router"] for wrong in verified["mismatches"]}

        processes = processes_of(name)
        assert len(processes) > 48 * 4
        ended = run_json("lab", "down", *lab)
        assert ended["was_up"]
        assert all_ended(processes)
    results = {
        "up": started,
        "fail": failed,
        "verify": verified,
        "restore": restored,
        "down": ended,
    }
    for command, result in results.items():
        assert_keys_kept(f"lab-{command}", result)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_start_leaves_nothing(number):
    with lab_name() as name:
        command = command_line("lab", "up", example("tiny"), "--name", name)
        with subprocess.Popen(command) as starter:
            while len(processes := processes_of(name)) < 30:
                assert starter.poll() is None
                time.sleep(0.1)
            starter.send_signal(number)
        assert all_ended(processes)
        assert not run_json("lab", "down", "--name", name)["was_up"]


def test_a_missing_program_exits_3_with_the_command_that_installs_it(tmp_path):
    result = run("lab", "up", example("tiny"), env={"SUPERSPINE_FRR": str(tmp_path)})
    assert result.returncode == 3
    assert "apt-get install frr" in result.stderr


@pytest.mark.parametrize(
    "settings",
    [
        (),
        ("fabric_types.old.prefixes=[10.10.0.0/16, 10.20.0.0/16, '2001:db8::/48']",),
        ("addressing.stack=ipv4", "routing.aggregation=none"),
    ],
    ids=["an IPv4 hall", "a dual-stack hall", "IPv4 alone"],
)
def test_an_existing_hall_runs_its_fragments(settings):
    with running(planned("brownfield/grown", *SLIM_HALLS, *settings)) as lab:
        traffic = agree(lab, send=True)
        assert traffic.delivered == traffic.sent
        random_walk(lab, rounds(5, 8), settings[0] if settings else "")


def restart(lab, router):
    """As at boot, FRR starts on empty tables and live links. Returns the kernel's IPv4 events."""
    stop = "kill -9 $(cat /run/frr/*.pid); sleep 1"
    forget = "; ".join(
        f"ip -{family} {what}"
        for family in (4, 6)
        for what in ("route flush proto bgp", "route flush type blackhole", "neigh flush nud all")
    )
    watch = "ip -4 -oneline -tshort monitor route neigh >/run/frr/events 2>&1 </dev/null &"
    start = start_script(lab.sandbox.programs.daemons)
    lab.sandbox.run(["sh", "-ec", f"{stop}; {forget}; {watch} {start}"], router)
    agree(lab)
    return lab.sandbox.run(["cat", "/run/frr/events"], router).splitlines()


def test_ipv4_next_hops_get_their_mac_soon_after_a_restart():
    with running(planned("brownfield/grown", *SLIM_HALLS)) as lab:
        for router in ("leased-bag-1-1", "colo-ctsw-2", "campus-bag-2-1"):
            resolved, used = {}, {}
            for event in restart(lab, router):
                when = datetime.fromisoformat(event[1 : event.index("]")])
                for port in re.findall(r"169.254.0.1 dev (\S+) lladdr", event):
                    resolved.setdefault(port, when)
                for port in re.findall(r"via 169.254.0.1 dev (\S+)", event):
                    used.setdefault(port, when)
            dark_s = max((resolved[port] - used[port]).total_seconds() for port in used)
            print(f"{router}: the last MAC came {dark_s:+.2f} s after its first route")
            # FRR's own interval gives up to 10 s.
            assert dark_s < 2
        assert not audit_configs(read_live(lab.target)).config_drift

        drop = ["ip", "-4", "neigh", "replace", "169.254.0.1", "dev", port, "nud", "failed"]
        lab.sandbox.run(drop, router)
        assert {wrong.router for wrong in verify(lab, 0, send=False).mismatches} == {router}


@pytest.mark.alone
@pytest.mark.spoils_lab
def test_the_procedure_adds_a_site_while_traffic_flows(lab):
    site = ["sites.new={fabrics: {d: {type: mini, distance: 9m}}}"]
    spans = [("east", "2km, protection: optical"), ("far", "100km"), ("new", "9km")]
    listed = ", ".join(f"{{between: [hub, {name}], distance: {rest}}}" for name, rest in spans)
    flags = ["--set", site[0], "--set", f"backbone.spans=[{listed}]"]
    with steady_traffic(lab) as tally:
        grown = run_json("lab", "grow", example("tiny"), "--name", lab.folder.name, *flags)
        assert (grown["steps"], grown["routers"], grown["findings"]) == (10, 64, [])
        assert_lossless(tally)
    assert_keys_kept("lab-grow", grown)
    traffic = agree(open_lab(lab.folder.name), send=True)
    assert traffic.delivered == traffic.sent
