"""A scenario's flows and patterns as one list of messages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations, product

from superspine.base.findings import suggest
from superspine.packets.wiring import Wiring
from superspine.spec.origin import KeyPath, Origin
from superspine.spec.scenario import Flow, Pattern, Scenario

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
    def __init__(self, scenario: Scenario, origin: Origin, wiring: Wiring) -> None:
        self.origin, self.count = origin, len(wiring.hosts)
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
