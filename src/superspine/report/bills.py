"""The bill of materials as the report lists it: at each site, and in all."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from superspine.design.costs import Tariff
from superspine.design.design import Design
from superspine.design.parts import Part


@dataclass(frozen=True)
class Line:
    name: str
    kind: str
    quantity: int
    each_w: float
    unit_price: float | None
    is_leased: bool

    @property
    def power_w(self) -> float:
        return self.each_w * self.quantity

    @property
    def cost(self) -> float | None:
        return None if self.unit_price is None else self.unit_price * self.quantity


@dataclass(frozen=True)
class Bill:
    title: str
    lines: list[Line]

    def quantity(self, kind: str) -> int:
        return sum(line.quantity for line in self.lines if line.kind == kind)

    @property
    def power_w(self) -> float:
        return sum(line.power_w for line in self.lines)

    @property
    def cost(self) -> float | None:
        costs = [line.cost for line in self.lines if line.cost is not None]
        return sum(costs) if costs else None

    @property
    def is_partial(self) -> bool:
        return any(line.cost is None and not line.is_leased for line in self.lines)


def bills_by_site(design: Design) -> list[Bill]:
    """Each site's, and then what lies along each span."""
    titles = {site.name: f"At {site.name}" for site in design.network.sites}
    parts: dict[str, dict[Part, int]] = defaultdict(dict)
    for part, count in design.parts.items():
        parts[part.site][part] = count
    for span in design.network.spans:
        titles[span.name] = f"Between {' and '.join(span.spec.between)}"
    return [_bill(title, parts[place], design.tariff) for place, title in titles.items()]


def whole_bill(design: Design) -> Bill:
    return _bill("In all", design.parts, design.tariff)


def _bill(title: str, parts: Mapping[Part, int], tariff: Tariff) -> Bill:
    counts: Counter[tuple[str, str, float, float | None, bool]] = Counter()
    for part, count in parts.items():
        is_leased = tariff.lease(part) is not None
        counts[part.name, part.kind, part.power_w, tariff.price(part), is_leased] += count
    lines = [
        Line(name, kind, count, each_w, price, is_leased)
        for (name, kind, each_w, price, is_leased), count in counts.items()
    ]
    return Bill(title, sorted(lines, key=lambda line: (line.kind, line.name)))
