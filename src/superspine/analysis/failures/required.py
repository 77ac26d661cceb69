"""The worst single failure of some kinds, for a design that is only being tried."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.runner import MOST_WORK_IN_A_TASK, Runner
from superspine.base.workers import Workers
from superspine.design.design import Design
from superspine.network.traffic import Traffic
from superspine.routing.engine import Routed
from superspine.spec.region import FAILURE_KINDS, FailureKind


@dataclass(frozen=True)
class Worst:
    kind: FailureKind
    selector: str
    scale: float
    """As built."""


def worst_of(
    kinds: Iterable[FailureKind],
    design: Design,
    healthy: Routed,
    classifier: Classifier,
    workers: Workers,
    traffic: Traffic,
    title: str,
) -> Worst | None:
    """None if the design has nothing of those kinds."""
    classes = classifier.classes(Base(), [FAILURE_KINDS.index(kind) for kind in kinds])
    if not classes.count:
        return None
    # A worker would first have to build this network.
    workers = workers if classes.count > MOST_WORK_IN_A_TASK else Workers()
    (outcomes,) = Runner(design.inputs, healthy, workers, traffic).run_classes(title, [classes])
    at = outcomes.worst_scale(np.arange(len(classes.scenarios)))
    kind = FAILURE_KINDS[classes.scenarios.kind[at]]
    return Worst(kind, classifier.selector(classes.scenarios, at), float(outcomes.scale[at]))
