"""What the search minimises, as a vector that adds up."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from superspine.base.arrays import Floats
from superspine.design.costs import Tariff
from superspine.design.parts import Part
from superspine.spec.inputs import Inputs

AMOUNT, POWER, FIRST_PRICE = range(3)
LEASE = "costs.fibre_km_month"


@dataclass(frozen=True)
class Gaps:
    """The names of a design's parts that only look free: others of their kinds have prices."""

    in_bag: frozenset[str] = frozenset()
    """Among the BAG switches and their cards."""
    elsewhere: frozenset[str] = frozenset()

    @property
    def count(self) -> int:
        """BAG's count as one, as a floor cannot know which model of a family it will be."""
        return bool(self.in_bag) + len(self.elsewhere)

    def __or__(self, other: "Gaps") -> "Gaps":
        return Gaps(self.in_bag | other.in_bag, self.elsewhere | other.elsewhere)

    def beyond(self, other: "Gaps") -> frozenset[str]:
        return (self.in_bag - other.in_bag) | (self.elsewhere - other.elsewhere)


@dataclass(frozen=True, eq=False)
class Quote:
    bill: Floats
    gaps: Gaps = Gaps()

    def __add__(self, other: "Quote") -> "Quote":
        return Quote(self.bill + other.bill, self.gaps | other.gaps)

    @property
    def rank(self) -> tuple[float, ...]:
        """A design with more gaps comes later, however cheap it looks."""
        return self.gaps.count, float(self.bill[AMOUNT]), float(self.bill[POWER])


class Pricer:
    """A *bill* has the amount, the power, and what the amount gains as each watched price gains 1.

    The amount is the total cost, or the power if the region has no prices.
    """

    def __init__(self, inputs: Inputs) -> None:
        self.tariff = tariff = Tariff.of(inputs.region)
        self.watched: dict[str, float] = {}
        """The prices of optics and of fibre, by their paths in the file."""
        self._raised: list[Tariff] = []
        for name, price in tariff.prices.items():
            if kind_of_price(name, inputs) in ("optic", "fibre"):
                self.watched[f"prices.{name}"] = price
                self._raised.append(replace(tariff, prices={**tariff.prices, name: price + 1}))
        if (lease := tariff.costs.fibre_km_month) is not None:
            self.watched[LEASE] = lease
            costs = tariff.costs.model_copy(update={"fibre_km_month": lease + 1})
            self._raised.append(replace(tariff, costs=costs))
        self._priced_kinds = {kind_of_price(name, inputs) for name in tariff.prices}
        if "switch" in self._priced_kinds:
            self._priced_kinds.add("chassis")
        self._each: dict[Part, Floats] = {}

    def quote(self, parts: Mapping[Part, int], bag_hardware: Mapping[Part, int]) -> Quote:
        """`parts` are all the others."""
        gaps = Gaps(self._looking_free(bag_hardware), self._looking_free(parts))
        return Quote(self._bill(parts) + self._bill(bag_hardware), gaps)

    @property
    def nothing(self) -> Quote:
        return self.quote({}, {})

    def _bill(self, parts: Mapping[Part, int]) -> Floats:
        bill = np.zeros(FIRST_PRICE + len(self.watched))
        for part, count in parts.items():
            if part not in self._each:
                each = self.tariff.each(part)
                gains = [round(raised.each(part) - each, 6) for raised in self._raised]
                amount = part.power_w if self.tariff.is_empty else each
                self._each[part] = np.array([amount, part.power_w, *gains])
            bill += count * self._each[part]
        return bill

    def _looking_free(self, parts: Iterable[Part]) -> frozenset[str]:
        alike = [part for part in parts if part.kind in self._priced_kinds]
        return frozenset(part.name for part in alike if self.tariff.lacks(part))


def kind_of_price(name: str, inputs: Inputs) -> str | None:
    """The kind of part that a key of `prices` is for. Line systems are no choice of the search."""
    if name in inputs.catalog.switches:
        return "switch"
    if name.startswith("fibre pair "):
        return "fibre"
    return {"card": "card", "optic": "optic"}.get(name.rpartition(" ")[2])
