"""Every single failure, summed up by kind."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from superspine.analysis.failures.classes import Classes, Classifier
from superspine.analysis.failures.outcomes import Outcomes
from superspine.base.arrays import Ints
from superspine.base.results import NOT_IN_JSON
from superspine.routing.bound import Bound, find_bound
from superspine.spec.region import FAILURE_KINDS


@dataclass(frozen=True)
class KindResult:
    scenarios: int = 0
    classes: int = 0
    worst_traffic: str | None = None
    worst_traffic_scale: float | None = None
    """With exact weights."""
    worst_traffic_as_built: str | None = None
    worst_traffic_scale_as_built: float | None = None
    worst: str | None = None
    worst_ring_gbps: float | None = None
    """For one ring of all the fabrics, with exact weights."""
    worst_as_built: str | None = None
    worst_ring_as_built_gbps: float | None = None
    worst_bound_gbps: float | None = None
    """The bound in the `worst` scenario."""
    ring_over_bound: float | None = None
    short: int = 0
    """Scenarios in which the traffic as built is below its need, or loses a fabric."""
    first_short: str | None = None
    blackholes: int = 0
    cutting_off: int = 0
    """Scenarios that cut off a whole fabric."""
    gpus_cut_off: int = 0
    """The most in any one scenario."""
    least_scale_left: float = field(default=0, metadata=NOT_IN_JSON)
    """As built, among the fabrics that stay joined."""


@dataclass(frozen=True, eq=False)
class Sweep:
    """Classes with their outcomes, as built."""

    classifier: Classifier
    classes: Classes
    outcomes: Outcomes

    def selector(self, at: int) -> str:
        return self.classifier.selector(self.classes.scenarios, at)

    def of_kind(self, kind: int) -> Ints:
        return np.flatnonzero(self.classes.scenarios.kind == kind)

    @cached_property
    def worst_subjects(self) -> dict[int, int]:
        """By kind."""
        scenarios = self.classes.scenarios
        kinds = np.unique(scenarios.kind).tolist()
        return {kind: scenarios.subject[self.outcomes.worst(self.of_kind(kind))] for kind in kinds}

    def by_kind(self, healthy: Bound, exact: Outcomes) -> dict[str, KindResult]:
        results: dict[str, KindResult] = {
            name: self._kind(kind, healthy, exact) for kind, name in enumerate(FAILURE_KINDS)
        }
        for declared in ("risk", "duct"):
            if not results[declared].scenarios:
                del results[declared]
        return results

    def _kind(self, kind: int, healthy: Bound, exact: Outcomes) -> KindResult:
        among, outcomes = self.of_kind(kind), self.outcomes
        if not len(among):
            return KindResult()
        count, short = self.classes.scenarios.count, among[~outcomes.holds[among]]
        worst, worst_as_built = exact.worst_ring(among), outcomes.worst_ring(among)
        lowest, lowest_as_built = exact.worst_scale(among), outcomes.worst_scale(among)
        routed = healthy.routed.after(self.classes.scenarios.cables_of(worst))
        ring_gbps, bound_gbps = exact.ring_at(worst), find_bound(routed, healthy).gbps
        ratio = round(ring_gbps / bound_gbps, 6) if ring_gbps is not None and bound_gbps else None
        return KindResult(
            scenarios=int(count[among].sum()),
            classes=len(among),
            worst_traffic=self.selector(lowest),
            worst_traffic_scale=float(exact.scale[lowest]),
            worst_traffic_as_built=self.selector(lowest_as_built),
            worst_traffic_scale_as_built=float(outcomes.scale[lowest_as_built]),
            worst=self.selector(worst),
            worst_ring_gbps=ring_gbps,
            worst_as_built=self.selector(worst_as_built),
            worst_ring_as_built_gbps=outcomes.ring_at(worst_as_built),
            worst_bound_gbps=bound_gbps,
            ring_over_bound=ratio,
            short=int(count[short].sum()),
            first_short=self.selector(outcomes.worst(short)) if len(short) else None,
            blackholes=int(count[among][outcomes.blackholed[among]].sum()),
            cutting_off=int(count[among][outcomes.cuts_fabric[among]].sum()),
            gpus_cut_off=int(outcomes.gpus_cut_off[among].max()),
            least_scale_left=float(outcomes.scale_left[among].min()),
        )
