"""What operations decide, and the files that they read."""

import asyncio
import json
import random
from unittest.mock import AsyncMock

import pytest
import random_regions
from helpers import EXAMPLES, example, planned, rounds, run, run_json, shared, shrinking, study_of
from offline import live_state
from routing.test_cases import pod_cut

from superspine import InputError
from superspine.ops.audit.cabling import audit_cabling
from superspine.ops.drains.safety import judge_drain, judge_undrain
from superspine.ops.rollout.journal import Header, Journal, Record
from superspine.ops.rollout.staging import Batch, plan_batches
from superspine.platforms.driver import Neighbour
from superspine.platforms.frr.drift import ConfigRules
from superspine.platforms.frr.driver import FrrDriver
from superspine.platforms.lldp import parse_neighbours

ONLY_PATH = {"drained": ["plane:hub/1"], "failed": ["link:hub-bag-2-*,far-bag-2-*"]}


@pytest.mark.parametrize(
    ("state", "wanted", "harm"),
    [
        ({}, ["plane:hub/1"], None),
        ({"drained": ["plane:hub/1"]}, ["plane:hub/1"], None),
        ({"drained": ["plane:hub/1"]}, ["plane:east/1"], None),
        ({"drained": ["plane:hub/1"]}, ["plane:east/2"], "cut off fabric b"),
        (ONLY_PATH, ["plane:hub/1"], "cut off fabric c"),
        (ONLY_PATH, ["device:hub-bag-1-1"], "with the drained hub-bag-1-2 switched off"),
        (ONLY_PATH, ["plane:far/1"], "cut off fabric c"),
        (ONLY_PATH, ["device:far-bag-2-1"], "cut off fabric c"),
        ({"drained": ["plane:hub/1"], "failed": ["device:hub-bag-2-1"]}, ["plane:hub/1"], "below"),
        ({"drained": ["device:a-rtsw-1-1"]}, ["device:a-rtsw-1-1"], "4 GPUs no other path"),
        ({"drained": ["device:a-rtsw-1-1"]}, ["plane:hub/1"], None),
        ({"silent": ["device:a-rtsw-1-1"]}, ["plane:hub/1"], None),
        ({"failed": ["device:hub-bag-2-1"]}, ["plane:hub/1"], "below the demand"),
        ({"failed": ["plane:hub/1", "device:hub-bag-2-1"]}, ["plane:hub/1"], None),
        ({"silent": ["device:hub-bag-2-1"]}, ["plane:hub/1"], "if the silent hub-bag-2-1"),
        ({"silent": ["device:hub-bag-1-1"]}, ["plane:east/1"], None),
        ({}, ["device:a-rtsw-1-1"], "4 GPUs no other path"),
        ({}, ["route:hub,far/1"], None),
        ({}, ["card:hub-bag-1-1/1", "link:hub-bag-1-2,a-stsw-*"], None),
        ({"failed": ["route:hub,far/2"]}, ["route:hub,far/1"], "cut off fabric c"),
        ({"drained": ["route:hub,far/2"]}, ["route:hub,far/1"], "the drained route:hub,far/2"),
        ({"drained": ["plane:hub/1"]}, ["link:hub-bag-2-1,east-bag-2-1"], "below the demand"),
        ({}, ["link:a-rtsw-1-1,a-ftsw-*"], "4 GPUs no other path"),
        ({"failed": pod_cut(1, 1)}, ["plane:east/2"], "blackhole"),
        ({"failed": pod_cut(1, 1)}, ["plane:east/1"], None),
    ],
)
def test_a_drain_is_judged_in_the_live_state(state, wanted, harm):
    live = live_state(planned("tiny", "routing.aggregation=always"), **state)
    verdict = judge_drain(live, live.target.scope(wanted))
    assert verdict.harm is None if harm is None else harm in verdict.harm


def test_an_undrain_may_restore_the_only_path_but_not_a_blackhole():
    plan = planned("tiny", "routing.aggregation=always")
    live = live_state(plan, **ONLY_PATH)
    assert judge_undrain(live, live.drained).harm is None
    live = live_state(plan, pod_cut(1, 1), drained=["plane:east/1"])
    assert "blackhole" in judge_undrain(live, live.drained).harm


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(rounds(2, 10)))
def test_what_is_judged_safe_can_be_switched_off_and_judged_again(seed):
    plan, rng, verdicts = planned("tiny"), random.Random(seed), set()
    devices, cables = plan.devices().to_dicts(), plan.cables().to_dicts()
    routers = [f"device:{own['name']}" for own in devices if own["role"] in ("bag", "stsw")]
    for _ in range(25):
        failed = random_regions.selectors(rng, devices, cables, rng.randint(0, 3))
        earlier, wanted = rng.sample(routers, rng.randint(0, 3)), rng.sample(routers, 2)
        earlier = [name for name in earlier if name not in wanted]
        first, again = (live_state(plan, failed, own) for own in (earlier, earlier + wanted))
        names = first.target.scope(wanted)
        safe = judge_drain(first, names).harm is None
        assert safe or judge_drain(again, names).harm, (failed, earlier, wanted)
        if safe:
            now, off = plan.whatif(failed, earlier), plan.whatif(failed + earlier + wanted)
            assert off.gpus_cut_off <= now.gpus_cut_off
            assert not off.blackholes
            assert (off.ring_gbps or 0) >= min(now.ring_gbps or 0, now.demand_gbps)
        verdicts.add(safe)
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", ["tiny", "campus"])
def test_batches_cover_each_router_once_and_whatif_agrees_that_each_is_safe(name):
    plan = planned(name)
    live = live_state(plan)
    batches = plan_batches([live], list(live.readings), None, 32)
    assert sorted(name for batch in batches for name in batch.routers) == sorted(live.readings)
    assert list(dict.fromkeys(b.stage for b in batches)) == ["canary", "plane", "site", "rest"]
    assert len(batches[0].routers) == 1
    for batch in (batch for batch in batches if batch.drained):
        result = plan.whatif(fail=[f"device:{name}" for name in batch.routers])
        assert (batch.harm is None) == (not result.findings)


def test_a_torn_journal_loses_only_its_last_line(tmp_path):
    path = tmp_path / "journal"
    header = Header(fingerprint="f", batches=[Batch("canary", ("r",), True, 1.0, None)])
    Journal.start(path, header).add(Record(event="passed", batch=0))
    whole = path.read_bytes()
    for length in range(len(whole)):
        path.write_bytes(whole[:length])
        if journal := Journal.read(path):
            assert not journal.records
            journal.add(Record(event="passed", batch=0))
            assert path.read_bytes() == whole
    for text, cause in [
        (whole.replace(b'"version":1', b'"version":2'), "format version 2"),
        (whole.replace(b'"batch":0', b'"batch":7'), "journal:2"),
        (b"my notes", "not a rollout's journal"),
    ]:
        path.write_bytes(text)
        with pytest.raises(InputError, match=cause):
            Journal.read(path)


def test_a_reload_keeps_the_operators_own_lines():
    target = live_state(planned("tiny")).target
    wanted = target.config("hub-bag-1-1")
    own = "log syslog\ninterface eth0\n ip address 192.0.2.1/24\nexit\n"
    rules = ConfigRules(target.routers["hub-bag-1-1"], "frr", ())
    assert not rules.drift(wanted, own + wanted)
    drained = wanted.replace(" bgp router-id", " bgp graceful-shutdown\n bgp router-id")
    loaded = rules.to_load(wanted, own + "ip route 0.0.0.0/0 eth0\n" + drained)
    assert own in loaded
    assert "0.0.0.0/0" not in loaded
    assert " bgp graceful-shutdown\n" in loaded
    assert not rules.drift(wanted, loaded)


@pytest.mark.parametrize("drained", [True, False])
def test_a_cable_drain_has_frr_answer_every_refresh_and_that_is_no_drift(drained):
    target = live_state(planned("tiny")).target
    router, wanted = target.routers["hub-bag-1-1"], target.config("hub-bag-1-1")
    driver = FrrDriver(None)
    driver.running_config, driver._apply = AsyncMock(return_value=wanted), AsyncMock()
    asyncio.run(driver.drain_ports(router, router.ports[:1], drained))
    line = f"router bgp {router.asn}\n no bgp suppress-duplicates\n"
    assert driver._apply.call_args.args[0].startswith(line)

    rules, running = (
        ConfigRules(router, "frr", ()),
        wanted.replace(f"router bgp {router.asn}\n", line),
    )
    assert not rules.drift(wanted, running)
    assert line in rules.to_load(wanted, running)
    assert line not in rules.to_load(wanted, wanted)


@pytest.mark.parametrize(
    ("file", "count"), [("1iface.json", 1), ("1iface.json0.json", 1), ("2ifaces.json", 2)]
)
def test_real_lldpd_output(file, count):
    text = shared(f"data/samples/lldpctl_{file}").read_text()
    expected = [
        Neighbour(f"swp{n}", "peer1", f"eth{n}", described=True) for n in range(1, count + 1)
    ]
    assert parse_neighbours(text, file) == expected
    with pytest.raises(InputError, match="cut short"):
        parse_neighbours(text[:400], file)


def plugs(plan):
    ends = plan.cables("all").select("a_device", "a_port", "b_device", "b_port").rows()
    return {x: y for row in ends for x, y in ((row[:2], row[2:]), (row[2:], row[:2]))}


def heard(plan, plugged):
    neighbours = {name: [] for name in plan.devices()["name"]}
    for (name, port), far in plugged.items():
        neighbours[name].append(Neighbour(port, *far))
    return neighbours


def swap(plugged, a, b):
    far_a, far_b = plugged.pop(a, None), plugged.pop(b, None)
    for port, far in ((a, far_b), (b, far_a)):
        if far:
            plugged[port], plugged[far] = far, port


@pytest.mark.slow
@shrinking(100)
def test_the_fixes_in_order_mend_any_miswiring(rng):
    plan = planned("tiny")
    right = plugs(plan)
    plugged, ports = dict(right), rng.sample(sorted(right), 6)
    swaps = 0
    for _ in range(rng.randint(1, 4)):
        a, b = rng.sample(ports, 2)
        if plugged[a] != b:
            swap(plugged, a, b)
            swaps += 1
    if rng.randrange(3) == 2:
        swap(plugged, ports[0], (ports[0][0], "Ethernet77/1"))
    result = audit_cabling(study_of(plan).network, heard(plan, plugged))
    assert result.cables_right == sum(plugged.get(end) == far for end, far in right.items()) // 2
    assert result.cables_right + len(result.miswires) == 144
    fixes = list(dict.fromkeys(miswire.fix for miswire in result.miswires))
    for fix in fixes:
        words = fix.split()
        swap(plugged, tuple(words[4:6]), tuple(words[7:9]))
    assert plugged == right
    assert len(fixes) <= swaps + 1


@pytest.mark.slow
def test_saved_eos_output_with_short_ports_and_long_hosts(tmp_path):
    plugged = plugs(planned("tiny"))
    own = {port: far for (name, port), far in plugged.items() if name == "hub-bag-1-1"}
    rows = [
        (port.replace("Ethernet", "Et"), f"{far[0].upper()}.example.com", far[1])
        for port, far in own.items()
    ]
    lost = rows.pop()
    rows.append(("Ma1", "console-server", "001c.7300.0001"))
    keys = ("port", "neighborDevice", "neighborPort")
    text = "Port  Neighbor Device ID  Neighbor Port ID  TTL\n---- ---- ---- ---\n"
    files = {
        "hub-bag-1-1.json": json.dumps(
            {"lldpNeighbors": [dict(zip(keys, r, strict=True)) for r in rows]}
        ),
        "hub-bag-1-1.example.com.txt": text + "".join(f"{' '.join(row)} 120\n" for row in rows),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
        result = run_json("audit", example("tiny"), "--lldp", tmp_path / name, code=1)
        assert result["cables_right"] == 7
        assert [(m["port"].replace("Ethernet", "Et"), m["seen"]) for m in result["miswires"]] == [
            (lost[0], None)
        ]
    (tmp_path / "hub-bag-1-2.txt").write_text("hello\n")
    (tmp_path / "nobody.json").write_text("{}")
    errors = run("audit", example("tiny"), "--lldp", tmp_path).stderr
    assert "hub-bag-1-2.txt:1: error: this is not LLDP output" in errors
    assert "nobody.json: error: no switch of the region has this name" in errors


@pytest.mark.slow
def test_inventory_errors_name_their_line(tmp_path):
    text = (EXAMPLES / "operations/inventory.yaml").read_text()
    text = text.replace("region.yaml", str(example("tiny")))
    path = tmp_path / "routers.yaml"
    for old, new, cause in [
        ("platform: frr", "platform: junos", "'junos' is not a choice"),
        ("device:*-bag-*", "plane:hub/7", "there is no plane '7'"),
        ("~/.ssh/known_hosts", "nowhere", "cannot use nowhere"),
    ]:
        path.write_text(text.replace(old, new))
        line = text[: text.index(old)].count("\n") + 1
        result = run("drain", "plane:hub/1", "--inventory", path)
        assert result.returncode == 2
        assert f"routers.yaml:{line}: error" in result.stderr
        assert cause in result.stderr
