"""How much each span has to spare: of its capacity, healthy and after a failure, and of light."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from superspine.analysis.checks.optics import grey_margin_db
from superspine.analysis.checks.osnr import osnr_margin_db
from superspine.analysis.failures.singles import KindResult
from superspine.analysis.study import Study
from superspine.analysis.whatif import Case
from superspine.design.design import Design
from superspine.network.network import Span
from superspine.routing.engine import Routed

# A mesh has hundreds of routes, so only those of the fullest spans are cut.
MOST_SPANS_CUT = 12


@dataclass(frozen=True)
class Load:
    share: float
    """Of the span's fullest link, with the traffic at its need. Infinite if it has no way."""
    failure: str = ""

    @property
    def margin(self) -> float | None:
        """How far the traffic can grow before that link is full. None if nothing crosses."""
        return 1 / self.share - 1 if self.share else None

    @property
    def is_cut(self) -> bool:
        return math.isinf(self.share)


@dataclass(frozen=True)
class OpticalMargin:
    span: str
    route: str
    margin_db: float
    is_coherent: bool


@dataclass(frozen=True)
class SpanMargin:
    name: str
    healthy: Load
    failed: Load | None
    """The worst of the required failures that were routed, if any was."""
    optical: OpticalMargin | None
    """Of the worst route that could be checked."""
    unchecked_routes: list[str]


@dataclass(frozen=True)
class Margins:
    spans: list[SpanMargin]
    """The tightest is first."""
    failures_routed: int
    least_margin: float | None
    """Of any link, under every required failure: the bound on those that were not routed."""

    @property
    def thinnest(self) -> OpticalMargin | None:
        known = [span.optical for span in self.spans if span.optical]
        return min(known, key=lambda own: own.margin_db, default=None)


def span_margins(study: Study) -> Margins:
    spans, survive = study.network.spans, study.network.region.demand.survive
    failures = study.resilience.failures if study.resilience else {}
    required: dict[str, KindResult] = {
        kind: own for kind, own in failures.items() if kind in survive and own.scenarios
    }
    healthy = {span: Load(_fullest(study.routed, span)) for span in spans}

    failed: dict[Span, list[Load]] = {span: [] for span in spans}
    selectors = list(dict.fromkeys(_failures_to_route(required, healthy))) if spans else []
    for selector in selectors:
        routed = Case((selector,)).route(study.routed)
        for span in spans:
            is_cut = selector in span.route_selectors and routed.carried.scale == 0
            failed[span].append(Load(math.inf if is_cut else _fullest(routed, span), selector))

    margins = [_margin(study.design, span, healthy[span], failed[span]) for span in spans]
    margins.sort(key=lambda own: (-(own.failed or own.healthy).share, -own.healthy.share))
    scales = [own.worst_traffic_scale_as_built or 0 for own in required.values()]
    return Margins(margins, len(selectors), min(scales) - 1 if scales else None)


def _fullest(routed: Routed, span: Span) -> float:
    peaks = routed.carried.direction_peaks
    return max(peaks.get((trunk, end), 0) for trunk in span.trunks for end in (0, 1))


def _failures_to_route(
    required: Mapping[str, KindResult], healthy: Mapping[Span, Load]
) -> Iterator[str]:
    for result in required.values():
        if result.worst_traffic_as_built:
            yield result.worst_traffic_as_built
    if "route" in required:
        fullest = sorted(healthy, key=lambda span: -healthy[span].share)
        for span in fullest[:MOST_SPANS_CUT]:
            yield from span.route_selectors


def _margin(design: Design, span: Span, healthy: Load, failed: list[Load]) -> SpanMargin:
    name = " to ".join(span.spec.between)
    known, unchecked = [], []
    for route in span.routes:
        is_coherent = design.network.catalog.optics[route.trunk.optic].is_coherent
        if is_coherent:
            margin_db = osnr_margin_db(design, span, route)
        else:
            margin_db = grey_margin_db(design.network, span, route)
        if margin_db is None:
            unchecked.append(route.name)
        else:
            known.append(OpticalMargin(name, route.name, margin_db, is_coherent))
    worst = max(failed, key=lambda load: load.share, default=None)
    optical = min(known, key=lambda own: own.margin_db, default=None)
    return SpanMargin(name, healthy, worst, optical, unchecked)
