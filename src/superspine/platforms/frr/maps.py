"""The route maps with which FRR gates, divides and limits what it advertises.

FRR can neither compare nor divide a link bandwidth. It can match the community's text, so
comparisons are regular expressions over bytes per second, and division is a table of bands.
"""

from superspine.base.arrays import ceil_div
from superspine.routing.peers import Peering, Prefixes, Send
from superspine.routing.policy import MBPS, Gate
from superspine.routing.scaling import Scale

IP = {4: "ip", 6: "ipv6"}
SET = "set extcommunity bandwidth"
SET_BANDWIDTH = {
    "sum": f"{SET} cumulative",
    "paths": f"{SET} num-multipaths",
    "none": "set extcommunity none",
}
# FRR has no dynamic prefix list. In the lab, a watcher keeps these lists as EOS would.
LIVE = "LIVE-"

Entry = list[str]


def at_least(number: int) -> str:
    """A regular expression for whole numbers from `number` up."""
    digits = str(number)
    options = [f"[0-9]{{{len(digits) + 1},}}", digits]
    for at, digit in enumerate(digits):
        if digit != "9":
            rest = len(digits) - at - 1
            options.append(f"{digits[:at]}[{int(digit) + 1}-9]" + f"[0-9]{{{rest}}}" * bool(rest))
    return f"({'|'.join(options)})"


def matching(prefixes: Prefixes, stem: str = "") -> str:
    return f"match {IP[prefixes.block.version]} address prefix-list {stem}{prefixes.name}"


class RouteMaps:
    def __init__(self, peering: Peering, asn: int) -> None:
        self.peering, self.asn = peering, asn
        self.lists: list[str] = []
        self._maps: dict[str, dict[int, Entry]] = {}

    def add(self, name: str, entries: list[Entry], first: int = 10) -> str:
        """Its entries all permit, and are numbered in tens."""
        self._maps[name] = {first + 10 * at: entry for at, entry in enumerate(entries)}
        return name

    def text(self) -> str:
        lines = [*dict.fromkeys(self.lists), "!"]
        for name, entries in self._maps.items():
            for number, entry in entries.items():
                lines += [f"route-map {name} permit {number}", *(f" {line}" for line in entry)]
                lines.append("exit")
            lines.append("!")
        return "\n".join(lines)

    def actions(self, send: Send) -> Entry:
        """What follows the match in its outbound entry. Any map that this calls is added."""
        if send.slower:
            return [f"call {self._slower(send, send.slower)}"]
        if send.bottleneck:
            return [f"call {self._bottleneck(*send.bottleneck, send.uplink_bytes // MBPS)}"]
        if send.gate and send.gate.counts_paths:
            return [f"call {self._counting_gate(send.gate, self._bandwidth(send))}"]
        if send.gate:
            return [f"call {self._presence_gate(send, self._bandwidth(send))}"]
        return self._bandwidth(send)

    def _reaches(self, mbps: int) -> str:
        """The match for that bandwidth or more. The margin absorbs float32."""
        name = f"AT-LEAST-{mbps}"
        pattern = f"LB:[0-9]+:{at_least(mbps * MBPS - MBPS // 2)}_"
        self.lists.append(f"bgp extcommunity-list expanded {name} seq 5 permit {pattern}")
        return f"match extcommunity {name}"

    def _unscaled(self, send: Send) -> Entry:
        if send.bandwidth == "uplink":
            return [f"{SET} {send.uplink_bytes // MBPS}"]
        # FRR passes a transitive sum on unasked, but a gate has overwritten it with a count.
        unasked = not (send.gate or self.peering.hears_non_transitive)
        if send.bandwidth == "origin" or (send.bandwidth == "sum" and unasked):
            return []
        return [SET_BANDWIDTH[send.bandwidth]]

    def _bandwidth(self, send: Send) -> Entry:
        if not send.scales:
            return self._unscaled(send)
        if send.scales[0][0] is None:
            return [f"call {self._scale(send, send.scales[0][1])}"]
        entries = []
        for asn, scale in send.scales:
            self.lists.append(f"bgp as-path access-list FROM-AS{asn} seq 5 permit ^{asn}_")
            entries.append([f"match as-path FROM-AS{asn}", f"call {self._scale(send, scale)}"])
        return [f"call {self.add('RESCALE', [*entries, self._unscaled(send)])}"]

    def _scale(self, send: Send, scale: Scale) -> str:
        entries = [[SET_BANDWIDTH[send.bandwidth], "on-match next"], *self._bands(scale)]
        what = "DIVIDE-PATHS" if send.bandwidth == "paths" else "DIVIDE"
        return self.add(f"{what}-{scale.divisor}-TO-{scale.most}", entries)

    def _bands(self, scale: Scale) -> list[Entry]:
        bands = reversed(scale.bands[1:])
        return [*([self._reaches(least), f"{SET} {value}"] for least, value in bands), [f"{SET} 1"]]

    def _slower(self, send: Send, scale: Scale) -> str:
        """What the fastest link would be sent, and then a share of that."""
        first = self._bandwidth(send) or [SET_BANDWIDTH["sum"]]
        share = self.add(f"SLOWER-{scale.divisor}-TO-{scale.most}", self._bands(scale))
        entries = [[*first, "on-match next"], [f"call {share}"]]
        return self.add(f"{share}-{send.prefixes.name}", entries)

    def _prepend(self, times: int) -> Entry:
        return ["set as-path prepend" + f" {self.asn}" * times] if times else []

    def _counting_gate(self, gate: Gate, bandwidth: Entry) -> str:
        entries = [[SET_BANDWIDTH["paths"], "on-match next"]]
        for prepends in range(gate.grades):
            enough = self._reaches(gate.most_paths(prepends + 1) + 1)
            entries.append([enough, *self._prepend(prepends), *bandwidth])
        return self.add("GATE", [*entries, self._prepend(gate.grades) + bandwidth])

    def _presence_gate(self, send: Send, bandwidth: Entry) -> str:
        """Each child that is there skips a prepend, and the first that is not ends the map."""
        version, entries = send.prefixes.block.version, list[Entry]()
        for child in send.children:
            self.lists.append(f"{IP[version]} prefix-list {LIVE}{child.name} seq 5 deny any")
            entries.append([matching(child, LIVE), f"on-match goto {10 * (len(entries) + 3)}"])
            entries.append(self._prepend(1) + bandwidth)
        return self.add(f"GATE-{version}", [*entries, bandwidth])

    def _bottleneck(self, link_worth: int, uplinks: int, uplink_mbps: int) -> str:
        """The lesser of the best path's value and the count of paths, by two rounds of bands."""
        # Where BAG counts a fabric's uplinks, each is worth less.
        unit = "" if uplink_mbps > 1 else "-COUNTED"
        by_cap = []
        for cap in range(1, uplinks + 1):
            entries = [[SET_BANDWIDTH["paths"], "on-match next"]]
            for paths in range(ceil_div(cap, link_worth), 0, -1):
                worth_mbps = min(paths * link_worth, cap) * uplink_mbps
                entries.append([self._reaches(paths), f"{SET} {worth_mbps}"])
            by_cap.append(self.add(f"LINKS-{link_worth}-UP-TO-{cap}{unit}", entries))
        entries = [
            [self._reaches(cap * uplink_mbps), f"call {by_cap[cap - 1]}"]
            for cap in range(uplinks, 0, -1)
        ]
        return self.add(f"BOTTLENECK-{link_worth}-{uplinks}{unit}", entries)
