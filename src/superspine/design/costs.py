"""What parts cost to buy, and to run over the years."""

from collections.abc import Mapping
from dataclasses import dataclass

from superspine.design.parts import Part
from superspine.spec.region import Costs, Region

HOURS_A_YEAR = 8760
FIBRE_BY_KM = "fibre pair km"


@dataclass(frozen=True)
class WholeCost:
    """Each sum is None if nothing in it has a price."""

    years: float | None
    parts: float | None
    energy: float | None
    leases: float | None
    total: float | None
    left_out: tuple[str, ...]
    """The parts and the running costs that have no price."""
    partial: bool


@dataclass(frozen=True)
class Tariff:
    prices: Mapping[str, float]
    costs: Costs

    @classmethod
    def of(cls, region: Region) -> "Tariff":
        return cls(region.prices, region.costs or Costs())

    @property
    def is_empty(self) -> bool:
        return not self.prices and self._watt is None and self._leased_km is None

    @property
    def _watt(self) -> float | None:
        if self.costs.years is None or self.costs.kwh is None:
            return None
        return self.costs.kwh / 1000 * HOURS_A_YEAR * self.costs.years

    @property
    def _leased_km(self) -> float | None:
        if self.costs.years is None or self.costs.fibre_km_month is None:
            return None
        return self.costs.fibre_km_month * 12 * self.costs.years

    def price(self, part: Part) -> float | None:
        """To buy one."""
        for name in (part.name, part.plain_name):
            if name in self.prices:
                return self.prices[name]
        leased = part.between_sites and self.costs.fibre_km_month is not None
        if part.kind == "fibre" and FIBRE_BY_KM in self.prices and not leased:
            return round(self.prices[FIBRE_BY_KM] * part.length_m / 1000, 6)
        return None

    def lease(self, part: Part) -> float | None:
        """Of one, over the years."""
        if not part.between_sites or self._leased_km is None:
            return None
        return self._leased_km * part.length_m / 1000

    def lacks(self, part: Part) -> bool:
        return self.price(part) is None and self.lease(part) is None

    def each(self, part: Part) -> float:
        """All that is known of one's cost over the years."""
        return (self.price(part) or 0) + (self.lease(part) or 0) + part.power_w * (self._watt or 0)

    def whole(self, parts: Mapping[Part, int]) -> WholeCost:
        bought = _sum([(self.price(part), count) for part, count in parts.items()])
        leases = _sum([(self.lease(part), count) for part, count in parts.items()])
        energy = _sum([(self._watt, sum(part.power_w * count for part, count in parts.items()))])
        total = _sum([(own, 1) for own in (bought, energy, leases)])
        left_out = sorted({part.name for part in parts if self.lacks(part)})
        if energy is None and (self.costs.years is not None or self.costs.kwh is not None):
            left_out.append("energy")
        has_spans = any(part.between_sites for part in parts)
        if leases is None and has_spans and self.costs.fibre_km_month is not None:
            left_out.append("leases")
        partial = bool(left_out) and not self.is_empty
        return WholeCost(self.costs.years, bought, energy, leases, total, tuple(left_out), partial)


def _sum(priced: list[tuple[float | None, float]]) -> float | None:
    known = [price * count for price, count in priced if price is not None]
    return round(sum(known), 2) if known else None
