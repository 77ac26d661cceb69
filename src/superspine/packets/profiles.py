"""Each buffer profile of a design, put to its worst cases packet by packet."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from superspine.base.findings import Finding
from superspine.design.design import Design
from superspine.design.profiles import MTU_BYTES, Profile
from superspine.packets.results import PacketRun
from superspine.packets.setup import Setup
from superspine.packets.sweep import run_all
from superspine.packets.traffic import Message
from superspine.packets.wiring import Switch, Wiring
from superspine.spec.origin import Origin
from superspine.spec.scenario import Scenario

# The receiver's speed, as a share of the link's: all but stopped, and a little too slow.
BLOCKED = 0.0001
BEHIND = 0.75
LEAST_THROUGHPUT = 0.99
HEADER_BYTES = 64


@dataclass(frozen=True)
class ProfileTrial:
    chip: str
    profile: str
    drops: int
    drops_with_half_a_round_trip: int
    throughput: float
    """The share of the time that the bottleneck was kept busy."""
    throughput_with_low_xon: float


def _setup(profile: Profile, delay_s: float, share: float, size_bytes: int, **pfc: str) -> Setup:
    """One sender across the link, and a slower way out of the switch."""
    wiring = Wiring()
    switch = wiring.add_switch(Switch("switch", (0, 0)))
    wiring.add_host("sender", "", switch, profile.gbps, delay_s, profile)
    wiring.add_host("receiver", "", switch, profile.gbps * share, 0, profile)
    scenario = Scenario.model_validate({"version": "1", "pfc": pfc, "timeout": "1h"})
    messages = [Message(0, 1, size_bytes, 0, False, 0)]
    return Setup(scenario, Origin(""), wiring, messages, MTU_BYTES - HEADER_BYTES)


def _throughput(setup: Setup, result: PacketRun) -> float:
    sending, _, _, receiving = setup.wiring.links
    packets = setup.packets(setup.messages[0])
    busy_s = (setup.messages[0].size_bytes + packets * HEADER_BYTES) * 8e-9 / receiving.gbps
    return round(busy_s / ((result.last_finish_us or math.inf) / 1e6 - 2 * sending.delay_s), 4)


def try_profiles(design: Design, scheduler: str | None) -> tuple[list[ProfileTrial], list[Finding]]:
    network = design.network
    paths = {ports.profile: ports.trunk.path for ports in reversed(design.buffers.port_sets)}
    profiles, setups = sorted(paths), []
    for profile in profiles:
        delay_s = profile.length_m * network.catalog.fibre.delay_ns_per_m / 1e9
        burst_bytes, long_bytes = 3 * profile.xoff_bytes, max(16 * profile.xoff_bytes, 20_000_000)
        setups += [
            _setup(profile, delay_s, BLOCKED, burst_bytes),
            _setup(profile, delay_s, BLOCKED, burst_bytes, headroom="0.5 rtt"),
            _setup(profile, delay_s, BEHIND, long_bytes),
            _setup(profile, delay_s, BEHIND, long_bytes, xon="0.1 rtt"),
        ]
    results = run_all(setups, scheduler)
    trials, findings = [], []
    for at, profile in zip(range(0, len(setups), 4), profiles, strict=True):
        drops = results[at].drops + results[at + 2].drops, results[at + 1].drops
        rates = [_throughput(setups[n], results[n]) for n in (at + 2, at + 3)]
        trials.append(ProfileTrial(profile.chip, profile.name, *drops, *rates))
        for code, message, hint in _faults(trials[-1]):
            findings.append(network.origin.finding(paths[profile], code, message, hint))
    return trials, findings


def _faults(trial: ProfileTrial) -> Iterator[tuple[str, str, str]]:
    name = f"profile {trial.profile} on {trial.chip}"
    if trial.drops:
        hint = "Check the chip's headroom figures under `catalog`."
        message = f"{name} dropped {trial.drops:,} packets in a simulated incast"
        yield "simulated-drops", message, hint
    elif trial.throughput < LEAST_THROUGHPUT:
        message = f"{name} kept a simulated bottleneck only {trial.throughput:.0%} busy"
        yield "simulated-stall", message, "Its XON is below what the link holds."
