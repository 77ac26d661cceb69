"""How often each kind of thing fails, and how long it takes to repair."""

from dataclasses import dataclass, replace

import numpy as np

from superspine.analysis.failures.classes import Classes
from superspine.base.arrays import Floats
from superspine.network.network import Network
from superspine.spec.region import FAILURE_KINDS, Rate

HOUR_S = 3600
MONTH_S = 730.5 * HOUR_S
YEAR_S = 12 * MONTH_S


@dataclass(frozen=True)
class KindRate:
    mtbf_s: float
    repair_s: float
    source: str
    per_m: float | None = None
    """The length that `mtbf_s` is for. None for each one, however long."""

    def open_share(self, length_m: float = 0) -> float:
        """How many faults one such thing has open at an average moment."""
        return (length_m / self.per_m if self.per_m else 1) * self.repair_s / self.mtbf_s


ASSUMED_REPAIR = "; repair time assumed"
_HPN = "Alibaba's HPN paper: {} a month"
_ECOC = "the low end of Meta's ECOC 2025 range for pluggables, second-hand"
DEFAULT_RATES = {
    "cable": KindRate(MONTH_S / 0.00057, 24 * HOUR_S, _HPN.format("0.057% of NIC links")),
    "cage": KindRate(500_000 * HOUR_S, 24 * HOUR_S, _ECOC),
    "device": KindRate(MONTH_S / 0.00051, 24 * HOUR_S, _HPN.format("0.051% of rack switches")),
    "card": KindRate(MONTH_S / 0.00051, 24 * HOUR_S, "assumed: as a switch"),
    "route": KindRate(500 * YEAR_S, 12 * HOUR_S, "assumed: two cuts a year in 1,000 km", 1000),
    "hall": KindRate(50 * YEAR_S, 24 * HOUR_S, "assumed"),
    "power": KindRate(20 * YEAR_S, 4 * HOUR_S, "assumed"),
    "risk": KindRate(10 * YEAR_S, 12 * HOUR_S, "assumed"),
}
# The sources of these give a rate, and say nothing of repairs.
SOURCED = ("cable", "cage", "device")


def failure_rates(network: Network) -> dict[str, KindRate]:
    rates: dict[str, KindRate] = {}
    for kind in FAILURE_KINDS:
        own, default = network.region.availability.rates.get(kind, Rate()), DEFAULT_RATES.get(kind)
        if kind == "duct":
            default = rates["route"] if rates["route"].per_m else DEFAULT_RATES["route"]
        if own.mtbf_s:
            repair_s = own.repair_s or (default.repair_s if default else 24 * HOUR_S)
            source = "the region file" + ("" if own.repair_s else ASSUMED_REPAIR)
            rates[kind] = KindRate(own.mtbf_s, repair_s, source, own.per_m)
        elif default and own.repair_s:
            rates[kind] = replace(
                default, repair_s=own.repair_s, source=f"{default.source}; your repair time"
            )
        elif default:
            rates[kind] = replace(
                default, source=default.source + ASSUMED_REPAIR * (kind in SOURCED)
            )
    return rates


def failures_per_s(classes: Classes, rates: dict[str, KindRate]) -> Floats:
    """For each scenario, over all that it stands for. A kind with no rate never fails."""
    scenarios, per_s = classes.scenarios, np.zeros(len(classes.scenarios))
    for name, rate in rates.items():
        own = scenarios.kind == FAILURE_KINDS.index(name)
        amount = classes.length_m[own] / rate.per_m if rate.per_m else scenarios.count[own]
        per_s[own] = amount / rate.mtbf_s
    return per_s
