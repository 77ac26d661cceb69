"""How links of different speeds come to share traffic in proportion.

BGP gives each path the bandwidth that it hears, whatever the link's own speed. So the sender
advertises less on a slower link.
"""

from dataclasses import dataclass
from typing import Literal

from superspine.network.network import Network, Span
from superspine.spec.catalog.platforms import Platform


@dataclass(frozen=True)
class SpeedRule:
    """For the paths over one span."""

    form: Literal["alike", "divided", "fixed"] = "alike"
    """Whether the sum is sent on every link, or divided on a slower one, or replaced by a fixed
    value for each speed."""
    slowest_gbps: int = 0
    fastest_gbps: int = 0

    def divisor(self, gbps: int) -> int:
        return self.fastest_gbps // gbps if self.form == "divided" else 1

    def fixed_units(self, gbps: int) -> int:
        """0 where a sum is sent."""
        return gbps // self.slowest_gbps if self.form == "fixed" else 0


def rivals(network: Network, span: Span) -> tuple[Span, ...]:
    """The spans whose paths can be in one group with this one's."""
    return network.spans if network.has_loop else (span,)


def speeds_met(network: Network, span: Span) -> set[int]:
    return {trunk.gbps for own in rivals(network, span) for trunk in own.trunks}


def speed_rules(network: Network, bags: list[Platform], weighted: bool) -> tuple[SpeedRule, ...]:
    """`weighted` is whether link bandwidth crosses the spans."""
    rules = []
    for span in network.spans:
        speeds = speeds_met(network, span)
        if len(speeds) == 1 or not weighted:
            rules.append(SpeedRule())
            continue
        divides = all(bags[site].rescales for own in rivals(network, span) for site in own.sites)
        rules.append(SpeedRule("divided" if divides else "fixed", min(speeds), max(speeds)))
    return tuple(rules)
