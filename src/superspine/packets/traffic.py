"""A scenario's flows and patterns as one list of messages."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product
from typing import TYPE_CHECKING

from superspine.base.findings import Finding, listed, suggest
from superspine.packets.wiring import Wiring
from superspine.spec.origin import KeyPath, Origin
from superspine.spec.scenario import Flow, Pattern, Scenario

if TYPE_CHECKING:
    from superspine.routing.engine import Routed

MOST_FLOWS = 1_000_000


@dataclass
class Message:
    src: int
    dst: int
    size_bytes: int
    start_s: float
    lossy: bool
    connection: int
    """Messages of one connection hash alike."""
    pattern: int | None = None
    waits: int = 0
    after_sent: int = -1
    after_received: int = -1
    """The messages that wait for this one's last ACK, and for its last packet."""


class Traffic:
    def __init__(
        self, scenario: Scenario, origin: Origin, wiring: Wiring, routed: "Routed | None"
    ) -> None:
        """`routed` is the region that the wiring is a slice of."""
        self.origin, self.count, self.routed = origin, len(wiring.hosts), routed
        self.findings: list[Finding] = []
        self.messages: list[Message] = []
        self.groups: dict[str, list[int]] = {}
        for number, host in enumerate(wiring.hosts):
            self.groups.setdefault(host.group.lower(), []).append(number)
        self.groups.setdefault("all", list(range(self.count)))
        for at, flow in enumerate(scenario.flows):
            path = ("flows", at)
            ends = self._hosts(flow.src, (*path, "src")), self._hosts(flow.dst, (*path, "dst"))
            self._make_room(len(ends[0]) * len(ends[1]), path)
            self._add(list(product(*ends)), flow.size_bytes, flow, None, path)
        for at, pattern in enumerate(scenario.traffic):
            self._add_pattern(at, pattern)
        if not self.messages:
            message = "there is no traffic"
            raise origin.refusal((), "missing-key", message, "Add `flows` or `traffic`.")

    def _hosts(self, names: Sequence[str], path: KeyPath) -> list[int]:
        hosts = []
        for name in names:
            match = re.fullmatch(r"(?:(.+)/)?([0-9]{1,9})(?:-([0-9]{1,9}))?", name.strip().lower())
            group = self.groups.get(match[1] or "all" if match else name.strip().lower())
            if group is None:
                hint = suggest(name.partition("/")[0], self.groups)
                raise self.origin.refusal(path, "unknown-name", f"{name!r} names no host", hint)
            if match:
                base = 1 if match[1] else 0
                first, last = int(match[2]) - base, int(match[3] or match[2]) - base
                if not 0 <= first <= last < len(group):
                    hint = f"They run from {base} to {len(group) - 1 + base}."
                    raise self.origin.refusal(path, "bad-value", f"there is no host {name}", hint)
                group = group[first : last + 1]
            hosts += group
        return list(dict.fromkeys(hosts))

    def _make_room(self, more: int, path: KeyPath) -> None:
        if (total := len(self.messages) + more) > MOST_FLOWS:
            message = f"this makes {total:,} flows, and the limit is {MOST_FLOWS:,}"
            raise self.origin.refusal(path, "limit", message, "Use fewer hosts.")

    def _add(
        self,
        pairs: Sequence[tuple[int, int]],
        size_bytes: int,
        spec: Flow | Pattern,
        pattern: int | None,
        path: KeyPath,
    ) -> None:
        pairs = [(src, dst) for src, dst in pairs if src != dst]
        if not pairs:
            message = "this needs two different hosts"
            raise self.origin.refusal(path, "bad-value", message, "Name another.")
        for src, dst in pairs:
            lossy, connection = spec.queue == "lossy", len(self.messages)
            self.messages.append(
                Message(src, dst, size_bytes, spec.start_s, lossy, connection, pattern)
            )

    def _add_demand(self, at: int, spec: Pattern, hosts: list[int]) -> None:
        """Each entry sends in proportion to its rate, evenly over the hosts at both ends."""
        path = ("traffic", at)
        if self.routed is None:
            message = "`demand` needs a region"
            raise self.origin.refusal(path, "bad-value", message, "Give `region`, or another kind.")
        from superspine.analysis.fates import sent_pairs

        network, sent = self.routed.network, sent_pairs(self.routed)
        fastest_gbps = max(entry.gbps for entry in network.traffic.entries)
        in_fabric = [
            [host for host in self.groups.get(fabric.name.lower(), []) if host in hosts]
            for fabric in network.fabrics
        ]
        entries = network.traffic.entries
        left_out = [entry.name for entry in entries if entry.pairs() and entry not in sent]
        for entry, edges in sent.items():
            for source, target in edges:
                pairs = list(product(in_fabric[source], in_fabric[target]))
                if not pairs:
                    ends = " to ".join(network.fabric_names((source, target)))
                    left_out.append(f"{entry.name} from {ends}")
                    continue
                self._make_room(len(pairs), path)
                size_bytes = math.ceil(spec.size_bytes * entry.gbps / fastest_gbps / len(pairs))
                self._add(pairs, size_bytes, spec, at, path)
        if left_out:
            message = f"some of the region's traffic is left out: {listed(left_out)}"
            hint = "Its fabrics are cut off, or have no host here. An existing fabric never has."
            self.findings.append(self.origin.finding(path, "left-out", message, hint, "warning"))

    def _add_pattern(self, at: int, spec: Pattern) -> None:
        path = ("traffic", at)
        hosts = self._hosts(spec.hosts, (*path, "hosts"))
        if (spec.kind == "incast") != (spec.to is not None):
            message = "an incast needs `to`, and nothing else takes it"
            raise self.origin.refusal(path, "bad-value", message, "Write it like `to: 0`.")
        if spec.to is not None:
            receivers = self._hosts([spec.to], (*path, "to"))
            self._make_room(len(hosts) * len(receivers), path)
            self._add(list(product(hosts, receivers)), spec.size_bytes, spec, at, path)
            return
        if spec.kind == "demand":
            self._add_demand(at, spec, hosts)
            return
        count = len(hosts)
        part_bytes = -(-spec.size_bytes // max(count, 1))
        if spec.kind == "all-to-all":
            self._make_room(count * (count - 1), path)
            self._add(list(permutations(hosts, 2)), part_bytes, spec, at, path)
            return
        self._make_room(2 * count * (count - 1), path)
        first, ring = len(self.messages), list(zip(hosts, hosts[1:] + hosts[:1], strict=True))
        self._add(ring * max(2 * (count - 1), 1), part_bytes, spec, at, path)
        # A host starts a step once its last was acknowledged, and its neighbour's has arrived.
        for number in range(first + count, len(self.messages)):
            step, rank = divmod(number - first, count)
            self.messages[number].waits, self.messages[number].connection = 2, first + rank
            self.messages[number - count].after_sent = number
            self.messages[first + (step - 1) * count + (rank - 1) % count].after_received = number
