"""Choosing which classes to route when there are more than the budget allows."""

import numpy as np

from superspine.analysis.failures.classes import Classes
from superspine.analysis.failures.singles import Sweep
from superspine.base.arrays import joined, ordinals


def within_budget(classes: Classes, budget: int | None, singles: Sweep, seed: int) -> Classes:
    """Each kind gives in turn: what was worst alone, then the largest classes, ties by seed."""
    if budget is None or classes.count <= budget:
        return classes
    scenarios = classes.scenarios
    rank = np.random.default_rng(seed).random(len(scenarios)) - scenarios.count
    rank[_worst_alone(classes, singles)] = -np.inf
    hopeful = []
    for kind in np.unique(scenarios.kind):
        among = np.flatnonzero(scenarios.kind == kind)
        hopeful.append(
            np.sort(among[np.argpartition(rank[among], min(budget, len(among) - 1))[:budget]])
        )
    order = joined(hopeful)
    order = order[np.argsort(rank[order], kind="stable")]
    order = order[np.argsort(ordinals(scenarios.kind[order]), kind="stable")]
    labels, first = np.unique(classes.label[order], return_index=True)
    kept = labels[np.argsort(first)[:budget]]
    return classes.take(np.flatnonzero(np.isin(classes.label, kept)))


def _worst_alone(classes: Classes, singles: Sweep) -> list[int]:
    found: list[int] = []
    for kind in np.unique(classes.scenarios.kind):
        subject = singles.worst_subjects[kind]
        same = (classes.scenarios.kind == kind) & (classes.scenarios.subject == subject)
        found += np.flatnonzero(same).tolist()
    return found
