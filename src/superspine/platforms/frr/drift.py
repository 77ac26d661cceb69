"""FRR configs compared by meaning: order, comments and unprinted defaults do not count."""

import re
from collections.abc import Sequence

from superspine.platforms.frr import config as frr
from superspine.platforms.frr import drains
from superspine.platforms.lines import Drift, Line, as_rows, indented_lines, innermost
from superspine.platforms.routers import Router

# FRR does not print a default, and which values are defaults depends on its version and build.
_MAY_BE_UNPRINTED = {
    "detect-multiplier 3",
    "receive-interval 300",
    "transmit-interval 300",
    "maximum-paths 256",
    "no bgp network import-check",
}
# Housekeeping, which the export leaves to the operator.
_NOT_ROUTING = re.compile(
    r"(no )?(frr version|hostname|domainname|log|debug|service|agentx|fpm|line vty|banner"
    r"|(enable )?password|username|ip(v6)? (forwarding|nht)"
    r"|((router bgp \S+|ip(v6)? route .*) )?vrf)( |$)"
)


class ConfigRules:
    """Which of a router's lines are the design's."""

    def __init__(self, router: Router, system: str, keep: Sequence[str]) -> None:
        self.router = router
        self.keep = tuple(" ".join(start.split()) for start in keep)
        self.interfaces = set(frr.interfaces(router, system))

    def _foreign(self, line: Line) -> bool:
        words = line[0].split()
        if words[0] == "interface" and len(words) > 1:
            return words[1] not in self.interfaces
        return bool(_NOT_ROUTING.match(line[0])) or line[0].startswith(self.keep)

    def own(self, config: str) -> dict[Line, None]:
        lines = (line for line, _ in indented_lines(config))
        return dict.fromkeys(n for n in lines if not self._foreign(n) and not drains.is_held(n))

    def drift(self, wanted: str, running: str) -> Drift:
        """On a switch that another tool owns, only our fragment is looked for."""
        want, have = self.own(wanted), self.own(running)
        missing = [line for line in want if line not in have and not _unprinted(line, have)]
        allowed = {*_MAY_BE_UNPRINTED, drains.RESEND_LINE}
        extra = [line for line in have if line not in want and line[-1] not in allowed]
        return Drift(innermost(missing), [] if self.router.peering.add_on else innermost(extra))

    def to_load(self, wanted: str, running: str) -> str:
        """With the drains and the operator's own lines, which a reload would remove."""
        rows = [row for line, row in indented_lines(running) if self._foreign(line)]
        shut = {f"interface {name}" for name in drains.shut_interfaces(running)}
        kept = [drains.DRAIN_LINE] if drains.is_drained(running) else []
        if f" {drains.RESEND_LINE}\n" in running and drains.RESEND_LINE not in wanted:
            kept.append(drains.RESEND_LINE)
        for line, row in indented_lines(wanted):
            if self._foreign(line) or drains.is_held(line):
                continue
            rows.append(row)
            if re.fullmatch(r"router bgp \S+", row.strip()):
                rows += [f" {own}" for own in kept]
            elif row.strip() in shut:
                rows.append(" shutdown")
        held = drains.peer_drains(wanted, drains.drained_peers(running), running)
        rows += as_rows(innermost(held))
        # FRR reads this line before all others, or not at all.
        rows.sort(key=lambda row: not row.startswith("frr "))
        return "\n".join(rows) + "\n"


def _unprinted(line: Line, have: dict[Line, None]) -> bool:
    if re.fullmatch(r"no neighbor \S+ activate", line[-1]):
        return (*line[:-1], line[-1].removeprefix("no ")) not in have
    return line[-1] in _MAY_BE_UNPRINTED
