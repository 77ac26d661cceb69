"""A switch's peering as FRR's prefix lists and route maps.

FRR can neither compare nor divide a link bandwidth. It can match the community's text, so
comparisons are regular expressions over bytes per second, and division is a table of bands.
"""

from functools import lru_cache

from superspine.design.arrays import ceil_div
from superspine.export.peering import PeerGroup, Peering, Prefixes, Send, prefix_lists
from superspine.routing.arithmetic import Scale
from superspine.routing.platforms import FRR_UPLINK_UNITS
from superspine.routing.policy import Gate

BYTES_PER_UNIT = 125_000
ORIGIN_MAP = "ORIGINATE"
SET_BANDWIDTH = {
    "sum": "set extcommunity bandwidth cumulative",
    "uplink": f"set extcommunity bandwidth {FRR_UPLINK_UNITS}",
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
    writer = _Writer(asn)
    for prefixes in prefix_lists(peering):
        writer.prefix_list(prefixes)
    writer.lists.append("bgp community-list standard GSHUT seq 5 permit graceful-shutdown")
    if peering.originates and peering.weighted:
        writer.maps[ORIGIN_MAP] = [["set extcommunity bandwidth 1"]]
    for group in peering.groups:
        writer.inbound(group)
        writer.maps[f"{group.name}-OUT"] = [writer.send(send) for send in group.sends]
    return writer.text()


def _matching(prefixes: Prefixes) -> str:
    return f"match ipv6 address prefix-list {prefixes.name}"


class _Writer:
    def __init__(self, asn: int) -> None:
        self.asn = asn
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
        head = f"ipv6 prefix-list {prefixes.name}"
        if prefixes.without is not None:
            self.lists.append(f"{head} seq 5 deny {prefixes.without} le 128")
        lengths = f" ge {prefixes.length} le {prefixes.length}"
        exact = prefixes.length == prefixes.block.prefixlen
        self.lists.append(f"{head} seq 10 permit {prefixes.block}{'' if exact else lengths}")

    def inbound(self, group: PeerGroup) -> None:
        drained = ["match community GSHUT", "set local-preference 0", "on-match next"]
        accepted = [[_matching(prefixes), "call DRAINED"] for prefixes in group.accepts]
        self.maps["DRAINED"] = [drained, []]
        self.maps[f"{group.name}-IN"] = accepted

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
            return (
                [] if send.bandwidth == "sum" and not send.gate else [SET_BANDWIDTH[send.bandwidth]]
            )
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
            entry = [self._reaches(gate.most_paths(prepends + 1) + 1)] * (prepends < gate.grades)
            if prepends:
                entry.append("set as-path prepend" + f" {self.asn}" * prepends)
            entries.append(entry + bandwidth)
        self.maps["GATE"] = entries
        return "GATE"

    def _bottleneck(self, link_worth: int, uplinks: int) -> str:
        """The lesser of the best path's value and the count of paths, by two rounds of bands."""

        def advertise(count: int) -> str:
            return f"set extcommunity bandwidth {count * FRR_UPLINK_UNITS}"

        for cap in range(1, uplinks + 1):
            entries = [[SET_BANDWIDTH["paths"], "on-match next"]]
            for paths in range(ceil_div(cap, link_worth), 0, -1):
                entries.append([self._reaches(paths), advertise(min(paths * link_worth, cap))])
            self.maps[f"LINKS-{link_worth}-UP-TO-{cap}"] = entries
        name = f"BOTTLENECK-{link_worth}-{uplinks}"
        self.maps[name] = [
            [self._reaches(cap * FRR_UPLINK_UNITS), f"call LINKS-{link_worth}-UP-TO-{cap}"]
            for cap in range(uplinks, 0, -1)
        ]
        return name
