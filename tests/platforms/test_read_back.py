"""The exported configs, run by slow_bgp.py, give the engine's routes."""

import json
import shutil
from functools import cache

import pytest
import random_regions
from helpers import (
    named_tables,
    on_platform,
    rounds,
    shares,
    shrinking,
    study_of,
    write_region,
)
from hypothesis import reject
from readers import READERS, read_configs
from routing.test_cases import pod_cut
from slow_bgp import ConfiguredBgp

import superspine
from superspine.network.selectors import select
from superspine.routing.engine import Engine


def both_ways(plan, configs, fail=(), drain=()):
    """The shares by the configs and by the engine, and the routers that ran the configs."""
    study = study_of(plan)
    network = study.network
    failed, drained = select(network, fail).cables, select(network, drain).cables
    ids = [{network.cable_id(cable) for cable in part} for part in (failed, drained)]
    slow = ConfiguredBgp(plan, configs, *ids)
    # A config says how to divide a sum, but not how the switch rounds its weights.
    routed = Engine(network, effects=["ceiling"]).healthy.after(failed, drained)
    modelled = shares(named_tables(study, routed))
    # No config has a DSF's core, nor the links to it.
    written = {k: share for k, share in modelled.items() if k[0] in configs and "core:" not in k[2]}
    return shares(slow.all_tables()), written, slow


@pytest.mark.slow
@shrinking(rounds(30, 200))
def test_mixed_regions_run_as_the_engine_says(rng, tmp_path):
    try:
        plan = superspine.plan(write_region(tmp_path, random_regions.mixed_region(rng)))
    except superspine.InputError as error:
        # A mesh can fill a fixed switch.
        assert {found.code for found in error.findings} == {"too-few-ports"}
        reject()
    plan.export(None, tmp_path / "out")
    configs = read_configs(plan, tmp_path / "out")
    devices, cables = plan.devices().to_dicts(), plan.cables("all").to_dicts()
    routed_devices = [d for d in devices if "dsw" not in d["role"]]
    routed_cables = [c for c in cables if c["a_address"]]
    for failures, drains in ((0, 0), (7, 0), (3, 2)):
        fail = random_regions.selectors(rng, devices, cables, failures)
        drain = random_regions.selectors(rng, routed_devices, routed_cables, drains)
        read, modelled, _ = both_ways(plan, configs, fail, drain)
        assert read == pytest.approx(modelled)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def folder_of(system):
        folder = tmp_path_factory.mktemp(system)
        on_platform(system).export(None, folder)
        return folder

    return folder_of


@pytest.mark.parametrize("system", READERS)
def test_top_switches_that_lost_a_pod_draw_no_traffic(system, exported):
    plan = on_platform(system)
    read, modelled, slow = both_ways(plan, read_configs(plan, exported(system)), pod_cut(1, 1))
    result = plan.whatif(pod_cut(1, 1))
    assert read == pytest.approx(modelled)
    assert slow.ring_gbps() == pytest.approx(3200)
    assert (result.ring_gbps, result.ring_as_built_gbps, result.blackholes) == (3200, 3200, ())


SCENARIOS = [
    ((), ()),
    (pod_cut(1, 1), ()),
    (["cable:b-stsw-1-1~east-bag-1-1~1", "device:b-stsw-2-2"], ()),
    ((), ["link:b-stsw-1-1,east-bag-1-1", "link:b-ftsw-2-1,b-stsw-1-1"]),
]
# The platform, the switch, the line before, and the line that goes.
POLICY_LINES = [
    ("eos", "b-stsw-1-1", "UP-OUT permit 20", "set as-path prepend"),
    ("eos", "b-stsw-1-1", "UP-OUT permit 10", "match ipv6 address dynamic"),
    ("eos", "b-stsw-1-1", "UP-OUT permit 30", "continue"),
    ("eos", "b-stsw-1-1", "HAS-POD-1 permit", "match ipv6"),
    ("eos", "b-stsw-1-1", "UP-OUT permit 50", "set extcommunity lbw"),
    ("eos", "b-stsw-1-1", "", "bgp advertise-inactive"),
    ("eos", "b-stsw-1-1", "", "neighbor UP send-community"),
    ("eos", "b-stsw-1-1", "", "ipv6 route"),
    ("eos", "b-stsw-1-1", "route-map DRAIN permit", "set community"),
    ("eos", "east-bag-1-1", "FABRIC-b-IN permit 30", "set local-preference"),
    ("eos", "east-bag-1-1", "", "neighbor SITE-hub send-community"),
    ("eos", "east-bag-1-1", "", "maximum-paths"),
    ("eos", "a-stsw-1-1", "", "ucmp mode 1"),
    ("cumulus", "b-stsw-1-1", "GATE permit 30", "set as-path prepend"),
    ("cumulus", "b-stsw-1-1", "GATE permit 10", "set extcommunity bandwidth num-multipaths"),
    ("cumulus", "b-stsw-1-1", "", "call GATE"),
    ("cumulus", "b-stsw-1-1", "", "ext-community-bw: 8"),
    ("cumulus", "b-rtsw-1-1", "", "route-map: UP-OUT"),
    ("cumulus", "east-bag-1-1", "FABRIC-b-IN:", "local-preference: 0"),
    ("cumulus", "east-bag-1-1", "", "community-list: GSHUT"),
    ("sonic", "b-stsw-1-1", "GATE permit 30", "set as-path prepend"),
    ("frr", "b-stsw-1-1", "GATE permit 20", "match extcommunity"),
    ("frr", "b-ftsw-1-1", "", "multipath-relax"),
]
# The switch, the file, and the key that goes wherever it stands.
BGPPP_KEYS = [
    ("b-stsw-1-1", "bgp.json", "cps_policy_file"),
    ("b-stsw-1-1", "rib_policy.json", "bgp_native_path_selection_min_nexthop"),
    ("b-stsw-1-1", "rib_policy.json", "drain_on_min_nexthop_violation"),
    ("b-stsw-1-1", "bgp.json", "egress_policy_name"),
    ("b-stsw-1-1", "bgp.json", "advertise_link_bandwidth"),
    ("east-bag-1-1", "bgp.json", "ingress_policy_name"),
    ("east-bag-1-1", "bgp.json", "receive_link_bandwidth"),
    ("a-stsw-1-1", "bgp.json", "compute_ucmp_from_link_bandwidth_community"),
]


def agrees(system, folder):
    plan = on_platform(system)
    configs = read_configs(plan, folder)
    runs = (both_ways(plan, configs, fail, drain) for fail, drain in SCENARIOS)
    return all(read == pytest.approx(modelled) for read, modelled, _ in runs)


@pytest.mark.parametrize("system", READERS)
def test_whole_exports_agree_in_those_scenarios(system, exported):
    assert agrees(system, exported(system))


@pytest.mark.slow
@pytest.mark.parametrize(("system", "switch", "after", "gone"), POLICY_LINES)
def test_a_deleted_line_is_noticed(system, switch, after, gone, exported, tmp_path):
    folder = shutil.copytree(exported(system), tmp_path / "out")
    path = folder / READERS[system][0].format(switch)
    lines = path.read_text().splitlines(keepends=True)
    start = next(at for at, line in enumerate(lines) if after in line)
    del lines[next(at for at in range(start, len(lines)) if gone in lines[at])]
    path.write_text("".join(lines))
    assert not agrees(system, folder)


@pytest.mark.slow
@pytest.mark.parametrize(("switch", "name", "gone"), BGPPP_KEYS)
def test_a_deleted_key_is_noticed(switch, name, gone, exported, tmp_path):
    def without(pairs):
        return {key: value for key, value in pairs if key != gone}

    path = shutil.copytree(exported("fboss"), tmp_path / "out") / switch / name
    path.write_text(json.dumps(json.loads(path.read_text(), object_pairs_hook=without)))
    assert not agrees("fboss", tmp_path / "out")
