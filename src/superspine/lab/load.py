"""The region's traffic on the lab's routers, with every link held to a small copy of its speed.

What each entry gets is found by trial, with no use of the model's loads: all grow together, one
stops where it begins to lose packets, and the rest go on.
"""

import shlex
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product

from superspine.analysis.fates import find_fates, sent_pairs
from superspine.base import progress
from superspine.base.findings import Finding, MachineError
from superspine.base.units import show_gbps
from superspine.lab.lab import Lab
from superspine.lab.verify import live_hosts, send_flows
from superspine.platforms.frr.topology import Host
from superspine.spec.traffic import Entry

TOLERANCE = 0.1
# With every entry at its need. One process must be able to send it evenly.
TOTAL_PPS = 3000
PAYLOAD_BYTES = 1400
FRAME_BYTES = PAYLOAD_BYTES + 62
# Enough to even out the hash. The part of a frame that is left over has room for BGP and BFD.
QUEUE_FRAMES = 40.9
BURST_FRAMES = 8
LINK_PACKETS = 1200
MOST_TRIAL_S = 10
MOST_LOSS = 0.003
HALVINGS = 6
CLEARLY_OVER = 1.05
MOST_LAG = 1.03
ATTEMPTS = 3


@dataclass(frozen=True)
class EntryLoad:
    needed_gbps: float
    predicted_gbps: float
    measured_gbps: float


@dataclass(frozen=True)
class Load:
    traffic: dict[str, EntryLoad]
    pps_per_gbps: float
    """The packets a second that stand for 1 Gb/s."""
    findings: tuple[Finding, ...]


def measure_load(lab: Lab) -> Load:
    if not shutil.which("tc", path=lab.sandbox.programs.path):
        raise MachineError("this needs tc. Install with: sudo apt-get install iproute2")
    routed = lab.model()
    hosts, streams = live_hosts(lab, routed), dict[Entry, list[list[tuple[Host, Host]]]]()
    for entry, pairs in sent_pairs(routed).items():
        streams[entry] = [_host_pairs(hosts[source], hosts[target]) for source, target in pairs]
    total_gbps = sum(entry.gbps * len(pairs) for entry, pairs in streams.items())
    pps_per_gbps = TOTAL_PPS / total_gbps if total_gbps else 0
    levels = {}
    if streams:
        with _limited(lab, pps_per_gbps):
            levels = _Trials(lab, streams, pps_per_gbps).levels()

    # A trial stops large entries a little early, and a small one can grow into that room.
    left_free_gbps = 2 * sum(entry.gbps for entry in streams) / 2**HALVINGS
    fates, loads, findings = find_fates(routed), {}, []
    for entry in routed.network.traffic.entries:
        predicted = fates[entry.name].delivered_as_built_gbps
        measured = round(levels.get(entry, 0) * entry.gbps, 3)
        loads[entry.name] = EntryLoad(entry.gbps, predicted, measured)
        # No one pattern is a hose's worst on every link, so it and those beside it may get more.
        too_much = measured > max(predicted * (1 + TOLERANCE), predicted + left_free_gbps)
        too_much &= all(own.kind != "hose" for own in streams)
        if too_much or measured < predicted * (1 - TOLERANCE):
            got, expected = show_gbps(measured), show_gbps(predicted)
            message = f"{entry.name} got {got}, and the model expects {expected}"
            findings.append(
                Finding("load-differs", "error", message, "Try `superspine lab verify`.")
            )
    return Load(loads, pps_per_gbps, tuple(findings))


def _host_pairs(sources: list[Host], targets: list[Host]) -> list[tuple[Host, Host]]:
    pairs = [(a, b) for a, b in product(sources, targets) if a.prefix.version == b.prefix.version]
    if not pairs:
        raise MachineError(f"{sources[0].name} and {targets[0].name} share no version of IP")
    return pairs


@contextmanager
def _limited(lab: Lab, pps_per_gbps: float) -> Iterator[None]:
    """Each direction of each routed cable. A DSF's cell links are not in the lab."""
    limits, removals = defaultdict(list), defaultdict(list)
    queue = f"burst {BURST_FRAMES * FRAME_BYTES} limit {round(QUEUE_FRAMES * FRAME_BYTES)}"
    for trunk in lab.design.network.trunks:
        rate_bps = round(trunk.gbps * pps_per_gbps * FRAME_BYTES * 8)
        for cable in range(trunk.cables.start, trunk.cables.stop) if trunk.is_routed else ():
            for node, port in lab.cable_ends(cable):
                limits[node].append(f"qdisc replace dev {port} root tbf rate {rate_bps}bit {queue}")
                removals[node].append(f"qdisc delete dev {port} root")

    def script(commands: dict[str, list[str]], ending: str = "") -> str:
        return "\n".join(
            f"printf '%s\\n' {shlex.join(lines)} | tc -netns {node} -force -batch - {ending}"
            for node, lines in commands.items()
        )

    try:
        lab.sandbox.run(["sh", "-e"], text=script(limits))
        yield
    finally:
        lab.sandbox.run(["sh"], text=script(removals, "|| true"))


class _Trials:
    def __init__(
        self, lab: Lab, streams: dict[Entry, list[list[tuple[Host, Host]]]], pps_per_gbps: float
    ) -> None:
        self.lab, self.streams, self.pps_per_gbps = lab, streams, pps_per_gbps
        slowest_gbps = min(trunk.gbps for trunk in lab.design.network.trunks if trunk.is_routed)
        self.trial_s = min(max(LINK_PACKETS / (slowest_gbps * pps_per_gbps), 1), MOST_TRIAL_S)

    def levels(self) -> dict[Entry, float]:
        """The share of its need that each entry can send with no loss."""
        stopped: dict[Entry, float] = {}
        low = 0.0
        while growing := [entry for entry in self.streams if entry not in stopped]:
            high = 1.0
            losing = self._losing(stopped, growing, high)
            if not losing:
                return stopped | dict.fromkeys(growing, 1.0)
            for _ in range(HALVINGS):
                middle = (low + high) / 2
                if now_losing := self._losing(stopped, growing, middle):
                    high, losing = middle, now_losing
                else:
                    low = middle
            # Where loss only just begins, an entry on the full link can escape it by chance.
            losing += self._losing(stopped, growing, high * CLEARLY_OVER)
            stopped |= dict.fromkeys(losing, low)
        return stopped

    def _losing(
        self, stopped: dict[Entry, float], growing: list[Entry], level: float
    ) -> list[Entry]:
        progress.report(f"Sending {level:.0%} of the need")
        packets: list[tuple[float, Entry, tuple[Host, Host]]] = []
        for entry, own in (stopped | dict.fromkeys(growing, level)).items():
            count = round(entry.gbps * own * self.pps_per_gbps * self.trial_s)
            for pairs, turn in product(self.streams[entry], range(count)):
                packets.append((turn / count, entry, pairs[turn % len(pairs)]))
        packets.sort(key=lambda packet: packet[0])

        sent, lost = dict.fromkeys(self.streams, 0), dict.fromkeys(self.streams, 0)
        arrived = self._send([pair for _, _, pair in packets])
        for (_, entry, _), count in zip(packets, arrived, strict=True):
            sent[entry] += 1
            lost[entry] += not count
        return [entry for entry in growing if lost[entry] > MOST_LOSS * sent[entry]]

    def _send(self, pairs: list[tuple[Host, Host]]) -> list[int]:
        for _ in range(ATTEMPTS):
            result = send_flows(self.lab, pairs, 1, len(pairs) / self.trial_s, PAYLOAD_BYTES)
            if result["elapsed_s"] < self.trial_s * MOST_LAG:
                return list(result["delivered"])
        raise MachineError("this machine is too busy to send the traffic evenly")
