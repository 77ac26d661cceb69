"""The least that each piece of a design can cost, worked out without building it.

Cages are taken to be shared as fully as they could be, and line systems are left out.
"""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from superspine.base.arrays import ceil_div
from superspine.design.cards import choose_card
from superspine.design.optics import choose_optic, fibre_pairs
from superspine.design.parts import Part, card_part, fibre_part, module_part, switch_part
from superspine.design.ports import inner_cages
from superspine.network.cages import cards_for, links_per_cage
from superspine.network.shape import Shape
from superspine.search.bills import Pricer, Quote
from superspine.spec.inputs import Inputs


class Links(NamedTuple):
    """Like links that end on one row of switches."""

    optic: str
    gbps: int
    number: int


@dataclass(frozen=True)
class BagLayer:
    site: str
    chassis: str
    card_type: str | None
    switches: int
    encrypts: bool


class Floors:
    def __init__(self, inputs: Inputs, pricer: Pricer) -> None:
        self.inputs, self.catalog, self.pricer = inputs, inputs.catalog, pricer
        self._bags = {site: inputs.region.bag_at(site) for site in inputs.region.sites}

    def _modules(self, model: str, links: Links, switches: int = 1) -> Counter[Part]:
        """For that many switches, each with those links."""
        optic = self.catalog.optics[links.optic]
        lanes = max(links_per_cage(self.catalog.switches[model], optic, links.gbps), 1)
        module = module_part("", links.optic, optic, links.gbps, lanes)
        return Counter({module: switches * ceil_div(links.number, lanes)})

    def fibre(self, links: Links, length_m: float, span: str = "") -> Counter[Part]:
        pairs = fibre_pairs(self.catalog.optics[links.optic], links.number, links.gbps)
        return Counter({fibre_part(span, length_m, between_sites=bool(span)): pairs})

    def _hardware(
        self, model: str, cards: int, card_type: str | None = None, encrypts: bool = False
    ) -> dict[Part, int]:
        """One switch."""
        switch = self.catalog.switches[model]
        parts = {switch_part("", model, switch): 1}
        if cards and (card := choose_card(switch, model, card_type, encrypts)):
            parts[card_part("", model, switch, card)] = cards
        return parts

    def _inner_optic(self, shape: Shape) -> str:
        return choose_optic(self.inputs, shape.inner_length_m, ("fabric_types",))

    def free_cages(self, shape: Shape) -> int:
        """On each top switch of a fabric that we design."""
        optic = self.catalog.optics[self._inner_optic(shape)]
        inner = inner_cages(shape, shape.tops, self.catalog, optic)
        return self.catalog.switches[shape.tops.model].max_cages - inner

    def fabric(self, shape: Shape, uplinks: Links, distance_m: float) -> Quote:
        """All of it, and its uplinks but for their optics in the BAG switches."""
        parts = self.fibre(uplinks, distance_m) + self._modules(shape.tops.model, uplinks)
        if shape.opaque:
            return self.pricer.quote(parts, {})
        name = self._inner_optic(shape)
        for row in shape.rows:
            cages = inner_cages(shape, row, self.catalog, self.catalog.optics[name])
            cards = cards_for(self.catalog.switches[row.model], cages)
            parts.update({p: n * row.count for p, n in self._hardware(row.model, cards).items()})
        for tier in shape.tiers:
            for row, fan in ((tier.lower, tier.fan_up), (tier.upper, tier.fan_down)):
                parts += self._modules(
                    row.model, Links(name, tier.gbps, fan * tier.links), row.count
                )
            parts += self.fibre(
                Links(name, tier.gbps, tier.bundles * tier.links), shape.inner_length_m
            )
        return self.pricer.quote(parts, {})

    def bag_layer(self, layer: BagLayer, ends: tuple[Links, ...]) -> Quote | None:
        """With the best model that could hold those links, if any can."""
        reserve, locked = self._bags[layer.site].reserve, self.inputs.lock.sites.get(layer.site)
        options = []
        for model in self.catalog.chassis_choices(layer.chassis):
            switch, parts = self.catalog.switches[model], Counter[Part]()
            for links in ends:
                parts.update(self._modules(model, links))
            used = ceil_div(parts.total(), layer.switches)
            fitted = used + reserve.backbone + reserve.storage
            growth = 0 if locked else math.ceil(round(used * reserve.growth, 9))
            if fitted + growth > switch.max_cages or any(e.gbps > switch.cage_gbps for e in ends):
                continue
            cards = max(cards_for(switch, fitted), min(locked.cards, switch.slots) if locked else 0)
            hardware = self._hardware(model, cards, layer.card_type, layer.encrypts)
            in_all = {part: count * layer.switches for part, count in hardware.items()}
            options.append(self.pricer.quote(parts, in_all))
        return min(options, key=lambda option: option.rank, default=None)
