"""A failure while a plane is drained, and how many planes can be spared at once."""

import bisect
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from superspine.analysis.failures.classes import Base, Classes, Classifier
from superspine.analysis.failures.outcomes import Outcomes
from superspine.analysis.failures.router import Question
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.sampling import within_budget
from superspine.analysis.failures.scenarios import PLANE, scenarios_of
from superspine.analysis.failures.singles import Sweep
from superspine.base.arrays import ordinals
from superspine.network.network import Site
from superspine.network.selectors import union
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
    scenarios: int
    """The single failures that can follow a drain, for one plane of each class."""
    scenarios_covered: int
    worst: Case | None
    """Among the kinds in `survive`."""
    by_kind: dict[str, Case]
    drainable_planes: dict[str, int]
    """At each site, with all other sites whole."""


def start_maintenance(
    singles: Sweep, runner: Runner, budget: int | None, most_planes: int | None
) -> Callable[[], Maintenance]:
    """Set the workers going. The function returned waits for the result."""
    classifier, seed = singles.classifier, singles.classifier.network.region.availability.seed
    planes = _planes_by_turn(singles)[:most_planes]
    each = budget and max(budget // len(planes), len(FAILURE_KINDS))
    wholes = [classifier.classes(Base(drain=(plane,))) for plane in planes]
    if budget is not None and sum(whole.count for whole in wholes) <= budget:
        each = None
    batches = [within_budget(whole, each, singles, seed) for whole in wholes]
    results = runner.start_classes("Failures during maintenance", batches)
    return lambda: _summarise(singles, runner, batches, results())


def _planes_by_turn(singles: Sweep) -> list[str]:
    """One of each class. If only some can be tried, each site gives its worst in turn."""
    among = singles.of_kind(PLANE)
    places = [
        singles.classifier.named[~own].place for own in singles.classes.scenarios.subject[among]
    ]
    site = np.unique(places, return_inverse=True)[1]
    order = np.argsort(singles.outcomes.scale_left[among], kind="stable")
    order = order[np.argsort(ordinals(site[order]), kind="stable")]
    return [singles.selector(at) for at in among[order]]


def _summarise(
    singles: Sweep, runner: Runner, batches: list[Classes], results: list[Outcomes]
) -> Maintenance:
    classifier = singles.classifier
    region = classifier.network.region
    cases: dict[str, list[_Found]] = {}
    for classes, outcomes in zip(batches, results, strict=True):
        sweep, (plane,) = Sweep(classifier, classes, outcomes), classes.base.drain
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
        planes_tried=len(batches),
        scenarios=int(singles.classes.scenarios.count.sum()) * len(singles.of_kind(PLANE)),
        scenarios_covered=sum(int(batch.scenarios.count.sum()) for batch in batches),
        worst=by_kind[survived[0]] if survived else None,
        by_kind=by_kind,
        drainable_planes={
            site.name: _drainable(site, classifier, runner) for site in classifier.network.sites
        },
    )


def _severity(case: _Found) -> tuple[bool, float]:
    return case.holds, case.scale_left


def _drainable(site: Site, classifier: Classifier, runner: Runner) -> int:
    """Planes are taken out of service with the most links first, until the traffic falls short."""
    named = zip(classifier.named, classifier.selections, strict=True)
    planes = [own for fault, own in named if (fault.kind, fault.place) == (PLANE, site.name)]
    planes.sort(key=lambda plane: -len(plane.cables))

    def falls_short(count: int) -> bool:
        down = scenarios_of([union(classifier.network, planes[:count]).cables])
        return not Outcomes(runner.router.answers(Question(runner.traffic), Base(), down)).holds[0]

    return bisect.bisect_left(range(1, len(planes) + 1), True, key=falls_short)
