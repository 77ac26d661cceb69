"""Sharing many scenarios out, between this process and workers."""

import os
import pickle
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Protocol

import numpy as np

from superspine.analysis.failures.classes import Base, Classes
from superspine.analysis.failures.outcomes import Figures, Outcomes, figures_of
from superspine.analysis.failures.router import Question, Router, leave_insides_whole
from superspine.analysis.failures.scenarios import Scenarios
from superspine.base import progress
from superspine.base.arrays import Floats
from superspine.base.workers import TaskGroup, Workers
from superspine.design.build import build_network
from superspine.design.design import Design
from superspine.network.traffic import Traffic
from superspine.routing.engine import Engine, Routed
from superspine.spec.inputs import Inputs

# Work is counted in scenarios that need the whole engine. Starting workers costs this much.
WORTH_WORKERS = 1500
MOST_WORK_IN_A_TASK = 200
TASKS_PER_BATCH = 48
# The work of a scenario that ripples can answer: at least, and for each of its cables.
LEAST_RIPPLE_WORK = 0.03
RIPPLE_WORK_PER_CABLE = 0.004
LARGE_CABLES = 200_000

Batches = Sequence[tuple[Base, Scenarios]]


class Job(Protocol):
    """It is sent to a worker, so it must pickle."""

    @property
    def work(self) -> float: ...

    def run(self, router: Router) -> Floats: ...


@dataclass(frozen=True, eq=False)
class _Batch:
    question: Question
    base: Base
    scenarios: Scenarios
    work: float

    def run(self, router: Router) -> Floats:
        return router.answers(self.question, self.base, self.scenarios)


@lru_cache(maxsize=1)
def _router(inputs: bytes) -> Router:
    return Router(Engine(build_network(pickle.loads(zlib.decompress(inputs)))).healthy)


def _run_on_worker(task: tuple[bytes, Job]) -> Floats:
    inputs, job = task
    return job.run(_router(inputs))


def _get_ready(inputs: bytes) -> None:
    _router(inputs)


def _packed(inputs: Inputs) -> bytes:
    return zlib.compress(pickle.dumps(inputs), 1)


def warm_up(workers: Workers, design: Design) -> None:
    """Have the workers build a large network while this process does something else."""
    if len(design.network.cables.bundle) > LARGE_CABLES and not workers.ready:
        TaskGroup(workers, _get_ready, [_packed(design.inputs)] * (os.cpu_count() or 1))


class Runner:
    def __init__(
        self, inputs: Inputs, healthy: Routed, workers: Workers, traffic: Traffic | None = None
    ) -> None:
        """`traffic` is what each scenario is judged by: the region's own, unless it is given."""
        self.healthy, self.workers, self.router = healthy, workers, Router(healthy)
        network = healthy.network
        self.traffic = traffic or network.traffic
        self.inputs = _packed(inputs)
        self.work_to_come = 0.0
        """A guess at what is still to be started, so that progress is that of the whole study."""
        self._planned = self._done = 0.0

    def start_jobs(self, title: str, jobs: Sequence[Job]) -> Callable[[], list[Floats]]:
        """Set the workers going. The function returned waits for each job's result."""
        total = sum(job.work for job in jobs)
        remote = self.workers.ready or total > WORTH_WORKERS
        tasks = [(self.inputs, job) for job in jobs]
        group = TaskGroup(self.workers, _run_on_worker, tasks) if remote else None
        self._planned += total

        def count(task: tuple[bytes, Job]) -> None:
            self._done += task[1].work
            progress.report_share(title, self._done / (self._planned + self.work_to_come))

        def run_here(task: tuple[bytes, Job]) -> Floats:
            return task[1].run(self.router)

        def finish() -> list[Floats]:
            if group:
                return group.results(count, run_here)
            results = []
            for task in tasks:
                results.append(run_here(task))
                count(task)
            return results

        return finish

    def start(
        self, title: str, batches: Batches, question: Question | None = None
    ) -> Callable[[], list[Outcomes]]:
        """For each base, the outcome of each scenario after it."""
        question = question or Question(self.traffic)
        results = self.start_jobs(title, list(self._jobs(batches, question)))

        def finish() -> list[Outcomes]:
            rows = np.concatenate(results() or [np.zeros((0, Outcomes.COLUMNS))])
            ends = np.cumsum([len(scenarios) for _, scenarios in batches], dtype=np.int64)
            return [Outcomes(part) for part in np.split(rows, ends)[:-1]]

        return finish

    def _jobs(self, batches: Batches, question: Question) -> Iterator[_Batch]:
        works = [self._work(scenarios, question) for _, scenarios in batches]
        each = np.clip(sum(own.sum() for own in works) / TASKS_PER_BATCH, 20, MOST_WORK_IN_A_TASK)
        for (base, scenarios), work in zip(batches, works, strict=True):
            starts = np.flatnonzero(np.diff(work.cumsum() // each, prepend=-1))
            for start, stop in pairwise([*starts, len(work)]):
                part = scenarios.take(np.arange(start, stop))
                yield _Batch(question, base, part, float(work[start:stop].sum()))

    def _work(self, scenarios: Scenarios, question: Question) -> Floats:
        if question.measure or question.traffic.has_hose:
            return np.ones(len(scenarios))
        quick = np.clip(np.diff(scenarios.start) * RIPPLE_WORK_PER_CABLE, LEAST_RIPPLE_WORK, 0.5)
        return np.where(leave_insides_whole(self.healthy.network, scenarios), quick, 1)

    def figures(self, case: Base) -> Figures:
        """For a case that is reported, having been found by its scale as built."""
        return figures_of(self.router.at_base(case), self.traffic)

    def start_classes(
        self, title: str, batches: Sequence[Classes], question: Question | None = None
    ) -> Callable[[], list[Outcomes]]:
        """Route one scenario of each class, and give its outcome to the others."""
        leaders = [(own.base, own.scenarios.take(own.leaders)) for own in batches]
        results = self.start(title, leaders, question)

        def finish() -> list[Outcomes]:
            pairs = zip(batches, results(), strict=True)
            return [Outcomes(outcomes.rows[classes.label]) for classes, outcomes in pairs]

        return finish

    def run_classes(
        self, title: str, batches: Sequence[Classes], question: Question | None = None
    ) -> list[Outcomes]:
        return self.start_classes(title, batches, question)()
