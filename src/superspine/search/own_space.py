"""The space that the search chooses for itself: each layout, at each margin of its links."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from superspine.network.traffic import SpanNeeds, Traffic, uplink_needs_gbps
from superspine.search.bills import Pricer, Quote
from superspine.search.floors import BagLayer, Floors, Links
from superspine.search.ladders import Level, Rung, SpanLadder, UplinkLadder
from superspine.search.layouts import Layout, Topology, encrypts, layouts_of
from superspine.search.space import Candidate, Settings
from superspine.spec.inputs import Inputs

MARGINS = (1, 1.1, 1.25, 1.5, 2)
# None is the file's own count. The last is the likeliest to pass.
SPAN_LEVELS = (None, *map(Level, MARGINS))
UPLINK_LEVELS = (*SPAN_LEVELS, *(Level(margin, even_on_tops=True) for margin in (1, 1.5, 2)))
RICH_LEVELS = tuple(Level(margin, even_on_tops=True) for margin in (3, 4, 6, 8))
# With these warnings the model's figures may not be the hardware's.
DOUBTS = frozenset(("table-size", "wrong-hardware", "not-checked"))

Ends = dict[str, tuple[Links, ...]]


@dataclass(frozen=True, eq=False)
class _Rungs:
    """One for each of some ladders, added up."""

    rungs: tuple[Rung, ...]
    settings: Settings
    floor: Quote
    ends: Ends


class OwnSpace:
    def __init__(self, inputs: Inputs, pricer: Pricer, tolerated: frozenset[str]) -> None:
        """`tolerated` has the codes of warnings that the file's own design has too."""
        self.inputs, self.region, self.pricer = inputs, inputs.region, pricer
        self.floors, self.doubts = Floors(inputs, pricer), DOUBTS - tolerated
        self.uplinks = self._uplink_ladders()
        self._bags = {site: self.region.bag_at(site) for site in self.region.sites}
        self._spans: dict[Topology, list[SpanLadder]] = {}
        self._layers: dict[tuple[BagLayer, tuple[Links, ...]], Quote | None] = {}
        self._made: dict[Settings, tuple[Candidate, Layout, _Rungs, _Rungs]] = {}

        links_at = Counter(dict.fromkeys(self.region.sites, 0))
        written = Topology((), tuple(range(len(self.region.backbone.spans))))
        for site, links in (own for ladder in self._ladders(written) for own in ladder.needs()):
            links_at[site] += links
        each = [list(self._of_layout(layout)) for layout in layouts_of(inputs, links_at)]
        enough = [
            candidate
            for candidate, _, uplinks, _ in self._made.values()
            if not any(rung.is_short for rung in uplinks.rungs)
        ]
        # The file's own design is always among them.
        own_design = [] if () in self._made else [Candidate((), pricer.nothing, ())]
        self.candidates: Sequence[Candidate] = own_design + enough
        self.roomy: Sequence[Candidate] = list(dict.fromkeys(own[-1] for own in each if own))

    def _uplink_ladders(self) -> list[UplinkLadder]:
        types = [f.type for site in self.region.sites.values() for f in site.fabrics.values()]
        needs_gbps: dict[str, float] = defaultdict(float)
        each_gbps = uplink_needs_gbps(self.region, Traffic(self.inputs.traffic))
        for name, gbps in zip(types, each_gbps, strict=True):
            needs_gbps[name] = max(needs_gbps[name], gbps)
        return [UplinkLadder(self.floors, name, gbps) for name, gbps in needs_gbps.items()]

    def _span_ladders(self, topology: Topology) -> list[SpanLadder]:
        if topology not in self._spans:
            spans = {at: self.region.backbone.spans[at] for at in topology.spans}
            backbone = self.region.backbone.model_copy(update={"spans": tuple(spans.values())})
            needs = SpanNeeds(
                self.region.model_copy(update={"backbone": backbone}), self.inputs.traffic
            )
            self._spans[topology] = [
                SpanLadder(self.floors, at, needs.gbps(*span.between)) for at, span in spans.items()
            ]
        return self._spans[topology]

    def _ladders(self, topology: Topology) -> list[UplinkLadder | SpanLadder]:
        return [*self.uplinks, *self._span_ladders(topology)]

    def _added(self, rungs: Sequence[Rung]) -> _Rungs:
        counts: dict[str, Counter[tuple[str, int]]] = {site: Counter() for site in self._bags}
        for site, links in (end for rung in rungs for end in rung.ends):
            counts[site][links.optic, links.gbps] += links.number
        ends = {
            site: tuple(Links(*kind, n) for kind, n in own.items()) for site, own in counts.items()
        }
        settings = tuple(text for rung in rungs for text in rung.settings)
        floor = sum((rung.floor for rung in rungs), self.pricer.nothing)
        return _Rungs(tuple(rungs), settings, floor, ends)

    def _of_layout(self, layout: Layout, more: Sequence[Level] = ()) -> Iterator[Candidate]:
        choices = []
        spans = self._span_ladders(layout.topology)
        for ladders, levels in ((self.uplinks, UPLINK_LEVELS), (spans, SPAN_LEVELS)):
            rows = [[ladder.at(layout, level) for ladder in ladders] for level in (*levels, *more)]
            distinct = {tuple(rung.settings for rung in row): row for row in rows}
            choices.append([self._added(row) for row in distinct.values()])
        layers = self._bag_layers(layout)
        for uplinks, links in product(*choices):
            if candidate := self._candidate(layout, layers, uplinks, links):
                yield candidate

    def _bag_layers(self, layout: Layout) -> list[BagLayer]:
        spans = self.region.backbone.spans
        encrypted = [spans[at] for at in layout.topology.spans if encrypts(self.region, at)]
        encrypting = {site for span in encrypted for site in span.between}
        return [
            BagLayer(
                site,
                layout.chassis or bag.chassis,
                None if layout.chassis else bag.card_type,
                layout.grids[site].count,
                site in encrypting,
            )
            for site, bag in self._bags.items()
        ]

    def _candidate(
        self, layout: Layout, layers: list[BagLayer], uplinks: _Rungs, spans: _Rungs
    ) -> Candidate | None:
        """None if the links cannot fit in the switches."""
        settings = layout.settings + uplinks.settings + spans.settings
        if settings not in self._made:
            floor = uplinks.floor + spans.floor
            for layer in layers:
                key = (layer, uplinks.ends[layer.site] + spans.ends[layer.site])
                if key not in self._layers:
                    self._layers[key] = self.floors.bag_layer(*key)
                if (least := self._layers[key]) is None:
                    return None
                floor += least
            candidate = Candidate(settings, floor, layout.family)
            self._made[settings] = candidate, layout, uplinks, spans
        return self._made[settings][0]

    def leaner(self, candidate: Candidate) -> Sequence[Candidate]:
        if candidate.settings not in self._made:
            return []
        _, layout, uplinks, spans = self._made[candidate.settings]
        rungs, layers = [*uplinks.rungs, *spans.rungs], self._bag_layers(layout)
        found = []
        for at, ladder in enumerate(self._ladders(layout.topology)):
            others = [ladder.at(layout, level) for level in UPLINK_LEVELS]
            for rung in (*others, *ladder.one_less(layout, rungs[at])):
                if rung.links < rungs[at].links and not rung.is_short:
                    new, split = [*rungs[:at], rung, *rungs[at + 1 :]], len(self.uplinks)
                    parts = self._added(new[:split]), self._added(new[split:])
                    found.append(self._candidate(layout, layers, *parts))
        return [own for own in dict.fromkeys(found) if own]

    def kindred(self, candidate: Candidate) -> Sequence[Candidate]:
        made = self._made.get(candidate.settings)
        return list(self._of_layout(made[1], RICH_LEVELS)) if made else []
