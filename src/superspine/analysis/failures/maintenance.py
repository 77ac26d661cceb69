"""A failure while a plane is drained, and how many planes can be spared at once."""

import bisect
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from superspine.analysis.failures.classes import Base
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.sampling import within_budget
from superspine.analysis.failures.scenarios import PLANE
from superspine.analysis.failures.singles import Sweep
from superspine.network.network import Site
from superspine.network.selectors import select
from superspine.spec.region import FAILURE_KINDS


@dataclass(frozen=True)
class Case:
    drain: str
    fail: str
    holds: bool
    traffic_scale: float | None
    traffic_scale_as_built: float | None
    ring_gbps: float | None
    ring_as_built_gbps: float | None


class _Found(NamedTuple):
    holds: bool
    scale_left: float
    drain: str
    fail: str


@dataclass(frozen=True)
class Maintenance:
    planes_tried: int
    """One of each class of planes."""
    scenarios: int
    scenarios_covered: int
    """Of those that follow each plane tried."""
    worst: Case | None
    """Among the kinds in `survive`."""
    by_kind: dict[str, Case]
    drainable_planes: dict[str, int]
    """At each site, with all other sites whole."""


def study_maintenance(singles: Sweep, runner: Runner, budget: int | None) -> Maintenance:
    classifier = singles.classifier
    region = classifier.network.region
    planes = [singles.selector(at) for at in singles.of_kind(PLANE)]
    wholes = [classifier.classes(Base(drain=(plane,))) for plane in planes]
    if budget is not None and sum(len(whole.leaders) for whole in wholes) <= budget:
        budget = None
    each = budget and max(budget // len(planes), len(FAILURE_KINDS))
    batches = [within_budget(whole, each, singles, region.availability.seed) for whole in wholes]
    results = runner.run_classes("Failures during maintenance", batches)

    cases: dict[str, list[_Found]] = {}
    for plane, classes, outcomes in zip(planes, batches, results, strict=True):
        sweep = Sweep(classifier, classes, outcomes)
        for kind in np.unique(classes.scenarios.kind):
            among = sweep.of_kind(kind)
            short = among[~outcomes.holds[among]]
            at = outcomes.worst(short if len(short) else among)
            case = _Found(not len(short), outcomes.scale_left[at], plane, sweep.selector(at))
            cases.setdefault(FAILURE_KINDS[kind], []).append(case)
    worst = {kind: min(found, key=_severity) for kind, found in cases.items()}
    by_kind = {}
    for kind, case in worst.items():
        figures = runner.figures(Base((case.fail,), (case.drain,)))
        by_kind[kind] = Case(case.drain, case.fail, case.holds, **figures)
    survived = [kind for kind in worst if kind in region.demand.survive]
    survived.sort(key=lambda kind: _severity(worst[kind]))
    return Maintenance(
        planes_tried=len(planes),
        scenarios=sum(int(whole.scenarios.count.sum()) for whole in wholes),
        scenarios_covered=sum(int(batch.scenarios.count.sum()) for batch in batches),
        worst=by_kind[survived[0]] if survived else None,
        by_kind=by_kind,
        drainable_planes={site.name: _drainable(site, runner) for site in classifier.network.sites},
    )


def _severity(case: _Found) -> tuple[bool, float]:
    return case.holds, case.scale_left


def _drainable(site: Site, runner: Runner) -> int:
    """Planes are taken out of service with the most links first, until the traffic falls short."""
    network = runner.healthy.engine.network
    planes = [f"plane:{site.name}/{plane + 1}" for plane in range(site.grid.planes)]
    cables = {plane: select(network, [plane]).cables for plane in planes}
    planes.sort(key=lambda plane: -len(cables[plane]))

    def falls_short(count: int) -> bool:
        routed = runner.healthy.after(np.sort(np.concatenate([cables[p] for p in planes[:count]])))
        return not routed.carry(runner.traffic).holds

    return bisect.bisect_left(range(1, len(planes) + 1), True, key=falls_short)
