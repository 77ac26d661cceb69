"""Routing many scenarios, here or on workers."""

import os
import pickle
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from superspine.analysis.failures.classes import Base, Classes
from superspine.analysis.failures.outcomes import Figures, Outcomes, figures_of, outcome
from superspine.base import progress
from superspine.base.arrays import Floats, Ints
from superspine.base.workers import TaskGroup, Workers
from superspine.design.build import build_network
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.routing.engine import Engine, Routed
from superspine.spec.inputs import Inputs

# Starting workers takes about as long as routing this many scenarios.
WORTH_WORKERS = 1500
LARGE_CABLES = 200_000
TASKS_PER_BATCH = 48

Batches = Sequence[tuple[Base, Sequence[Ints]]]


Measure = Callable[[Routed], Sequence[float]]
"""What is kept of a scenario. It is sent to the workers, so it must pickle."""


@dataclass(frozen=True, eq=False)
class _Task:
    inputs: bytes
    base: Base
    failures: Sequence[Ints]
    measure: Measure
    exact: bool = False


@lru_cache(maxsize=1)
def _healthy(inputs: bytes) -> Routed:
    return Engine(build_network(pickle.loads(zlib.decompress(inputs)))).healthy


@lru_cache(maxsize=2)
def _at_base(healthy: Routed, base: Base) -> Routed:
    network = healthy.engine.network
    return healthy.after(select(network, base.fail).cables, select(network, base.drain).cables)


def _route(healthy: Routed, task: _Task) -> Floats:
    routed = _at_base(healthy.engine.exact.healthy if task.exact else healthy, task.base)
    return np.array([task.measure(routed.after(cables)) for cables in task.failures], np.float64)


def _route_on_worker(task: _Task) -> Floats:
    return _route(_healthy(task.inputs), task)


class Runner:
    def __init__(
        self, inputs: Inputs, healthy: Routed, workers: Workers, traffic: Traffic | None = None
    ) -> None:
        """`traffic` is what each scenario is judged by: the region's own, unless it is given."""
        self.healthy, self.workers = healthy, workers
        network = healthy.network
        self.traffic = traffic or network.traffic
        self.measure: Measure = partial(outcome, self.traffic)
        self.inputs = zlib.compress(pickle.dumps(inputs), 1)
        self.large = len(network.cables.bundle) > LARGE_CABLES
        if self.large and not workers.ready:
            # Workers build the network while this process sorts the scenarios into classes.
            nothing = _Task(self.inputs, Base(), [], self.measure)
            TaskGroup(workers, _route_on_worker, [nothing] * (os.cpu_count() or 1))

    def start(
        self, title: str, batches: Batches, measure: Measure | None = None, exact: bool = False
    ) -> Callable[[], list[Outcomes]]:
        """Set the workers going. The function returned waits for what `run` would give."""
        total = sum(len(failures) for _, failures in batches)
        size = min(max(total // TASKS_PER_BATCH, 1), 200)
        tasks = [
            _Task(self.inputs, base, failures[start : start + size], measure or self.measure, exact)
            for base, failures in batches
            for start in range(0, len(failures), size)
        ]
        remote = self.workers.ready or total > WORTH_WORKERS
        group = TaskGroup(self.workers, _route_on_worker, tasks) if remote else None
        done = 0

        def count(task: _Task) -> None:
            nonlocal done
            done += len(task.failures)
            progress.report(title, done, total)

        def route_here(task: _Task) -> Floats:
            count(task)
            return _route(self.healthy, task)

        def finish() -> list[Outcomes]:
            results = group.results(count) if group else [route_here(task) for task in tasks]
            rows = np.concatenate(results) if results else np.zeros((0, Outcomes.COLUMNS))
            ends = np.cumsum([len(failures) for _, failures in batches], dtype=np.int64)
            return [Outcomes(part) for part in np.split(rows, ends)[:-1]]

        return finish

    def run(self, title: str, batches: Batches) -> list[Outcomes]:
        """For each base, the outcome of failing each set of cables after it."""
        return self.start(title, batches)()

    def figures(self, case: Base) -> Figures:
        """For a case that is reported, having been found by its scale as built."""
        return figures_of(_at_base(self.healthy, case), self.traffic)

    def run_classes(
        self,
        title: str,
        batches: Sequence[Classes],
        measure: Measure | None = None,
        exact: bool = False,
    ) -> list[Outcomes]:
        """Route one scenario of each class, and give its outcome to the others."""
        leaders = [(c.base, [c.scenarios.cables_of(at) for at in c.leaders]) for c in batches]
        results = zip(batches, self.start(title, leaders, measure, exact)(), strict=True)
        return [Outcomes(outcomes.rows[classes.label]) for classes, outcomes in results]
