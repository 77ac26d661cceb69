"""A switch's peering as FRR's prefix lists and route maps.

FRR can neither compare nor divide a link bandwidth. It can match the community's text, so
comparisons are regular expressions over bytes per second, and division is a table of bands.
"""

from functools import lru_cache

from superspine.base.arrays import ceil_div
from superspine.routing.arithmetic import UPLINK_UNITS, Scale
from superspine.routing.peering import ADD_ON, PeerGroup, Peering, Prefixes, Send, prefix_lists
from superspine.routing.policy import Gate

BYTES_PER_UNIT = 125_000
IP = {4: "ip", 6: "ipv6"}
LAST_SEQUENCE = 100_000
ORIGIN_MAP = "ORIGINATE"
SET_BANDWIDTH = {
    "sum": "set extcommunity bandwidth cumulative",
    "uplink": f"set extcommunity bandwidth {UPLINK_UNITS}",
    "paths": "set extcommunity bandwidth num-multipaths",
    "none": "set extcommunity none",
}


def at_least(number: int) -> str:
    """A regular expression for whole numbers from `number` up."""
    digits = str(number)
    options = [f"[0-9]{{{len(digits) + 1},}}", digits]
    for at, digit in enumerate(digits):
        if digit != "9":
            rest = len(digits) - at - 1
            options.append(f"{digits[:at]}[{int(digit) + 1}-9]" + f"[0-9]{{{rest}}}" * bool(rest))
    return f"({'|'.join(options)})"


@lru_cache(maxsize=256)
def policy_text(peering: Peering, asn: int) -> str:
    writer = _Writer(asn, f"{ADD_ON}-" * peering.add_on)
    for prefixes in prefix_lists(peering):
        writer.prefix_list(prefixes)
    if peering.originates and peering.weighted:
        writer.maps[ORIGIN_MAP] = [["set extcommunity bandwidth 1"]]
    for group in peering.groups:
        writer.inbound(group)
        writer.maps[f"{group.name}-OUT"] = [writer.send(send) for send in group.sends]
    return writer.text()


def _matching(prefixes: Prefixes) -> str:
    return f"match {IP[prefixes.block.version]} address prefix-list {prefixes.name}"


class _Writer:
    def __init__(self, asn: int, stem: str) -> None:
        self.asn, self.stem = asn, stem
        self.lists: list[str] = []
        self.maps: dict[str, list[list[str]]] = {}
        """Each route map's entries, which all permit. Entry n gets sequence number 10 n."""

    def text(self) -> str:
        lines = [*dict.fromkeys(self.lists), "!"]
        for name, entries in self.maps.items():
            for number, entry in enumerate(entries, 1):
                lines += [f"route-map {name} permit {10 * number}", *(f" {line}" for line in entry)]
                lines.append("exit")
            lines.append("!")
        return "\n".join(lines)

    def prefix_list(self, prefixes: Prefixes) -> None:
        block = prefixes.block
        rules = [f"deny {excepted} le {block.max_prefixlen}" for excepted in prefixes.without]
        if prefixes.length is None:
            rules.append(f"permit {block} ge {block.prefixlen + 1}")
        elif prefixes.length == block.prefixlen:
            rules.append(f"permit {block}")
        else:
            rules.append(f"permit {block} ge {prefixes.length} le {prefixes.length}")
        # The permit keeps its number, so that a reload adds an exception without a gap in service.
        numbers = [*range(5, 5 * len(rules), 5), LAST_SEQUENCE]
        for number, rule in zip(numbers, rules, strict=True):
            self.lists.append(
                f"{IP[block.version]} prefix-list {prefixes.name} seq {number} {rule}"
            )

    def inbound(self, group: PeerGroup) -> None:
        shutdown, drained = f"{self.stem}GSHUT", f"{self.stem}DRAINED"
        self.lists.append(f"bgp community-list standard {shutdown} seq 5 permit graceful-shutdown")
        self.maps[drained] = [[f"match community {shutdown}", "set local-preference 0"], []]
        self.maps[f"{group.name}-IN"] = [[_matching(p), f"call {drained}"] for p in group.accepts]

    def _reaches(self, units: int) -> str:
        """The match for a bandwidth of so many units or more. The margin absorbs float32."""
        name = f"AT-LEAST-{units}"
        pattern = f"LB:[0-9]+:{at_least(units * BYTES_PER_UNIT - BYTES_PER_UNIT // 2)}_"
        self.lists.append(f"bgp extcommunity-list expanded {name} seq 5 permit {pattern}")
        return f"match extcommunity {name}"

    def send(self, send: Send) -> list[str]:
        entry = [_matching(send.prefixes)]
        if send.bottleneck:
            return [*entry, f"call {self._bottleneck(*send.bottleneck)}"]
        if send.gate:
            return [*entry, f"call {self._gate(send.gate, self._bandwidth(send))}"]
        return entry + self._bandwidth(send)

    def _bandwidth(self, send: Send) -> list[str]:
        if not send.scales:
            # FRR sends the sum unasked, but a gate has overwritten it with a count.
            unasked = send.bandwidth == "sum" and not send.gate
            return [] if unasked else [SET_BANDWIDTH[send.bandwidth]]
        if send.scales[0][0] is None:
            return [f"call {self._scale(send.scales[0][1])}"]
        entries = []
        for asn, scale in send.scales:
            self.lists.append(f"bgp as-path access-list FROM-AS{asn} seq 5 permit ^{asn}_")
            entries.append([f"match as-path FROM-AS{asn}", f"call {self._scale(scale)}"])
        self.maps["RESCALE"] = [*entries, []]
        return ["call RESCALE"]

    def _scale(self, scale: Scale) -> str:
        name = f"DIVIDE-{scale.divisor}-TO-{scale.most}"
        entries = [[SET_BANDWIDTH["sum"], "on-match next"]]
        for least, value in reversed(scale.bands[1:]):
            entries.append([self._reaches(least), f"set extcommunity bandwidth {value}"])
        self.maps[name] = [*entries, ["set extcommunity bandwidth 1"]]
        return name

    def _gate(self, gate: Gate, bandwidth: list[str]) -> str:
        entries = [[SET_BANDWIDTH["paths"], "on-match next"]]
        for prepends in range(gate.grades + 1):
            entry = []
            if prepends < gate.grades:
                entry.append(self._reaches(gate.most_paths(prepends + 1) + 1))
            if prepends:
                entry.append("set as-path prepend" + f" {self.asn}" * prepends)
            entries.append(entry + bandwidth)
        self.maps["GATE"] = entries
        return "GATE"

    def _bottleneck(self, link_worth: int, uplinks: int) -> str:
        """The lesser of the best path's value and the count of paths, by two rounds of bands."""

        def advertise(count: int) -> str:
            return f"set extcommunity bandwidth {count * UPLINK_UNITS}"

        for cap in range(1, uplinks + 1):
            entries = [[SET_BANDWIDTH["paths"], "on-match next"]]
            for paths in range(ceil_div(cap, link_worth), 0, -1):
                entries.append([self._reaches(paths), advertise(min(paths * link_worth, cap))])
            self.maps[f"LINKS-{link_worth}-UP-TO-{cap}"] = entries
        name = f"BOTTLENECK-{link_worth}-{uplinks}"
        self.maps[name] = [
            [self._reaches(cap * UPLINK_UNITS), f"call LINKS-{link_worth}-UP-TO-{cap}"]
            for cap in range(uplinks, 0, -1)
        ]
        return name
