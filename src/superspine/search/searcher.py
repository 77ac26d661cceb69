"""Best first: a candidate is built only if its floor, and proved only if its cost, could win."""

import heapq
import math
import pickle
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from superspine.analysis.failures.required import Worst
from superspine.base import progress
from superspine.base.findings import InputError
from superspine.base.workers import TaskGroup, Workers
from superspine.search.bills import AMOUNT, Pricer, Quote
from superspine.search.space import Candidate, Settings, Space
from superspine.search.trials import Hopeful, Miss, Passed, Stage, prove, screen
from superspine.spec.inputs import Inputs
from superspine.spec.lock import Lock

# Fixed, so that what is tried does not depend on how many workers there are.
BATCH = 32
TRIES_IN_A_PROOF = 5
FEWEST_TRIES = 4 * BATCH
MOST_SUSPECTS = 12
# About what it takes to start workers.
WORTH_WORKERS_S = 2
# Sums in another order may differ in their last digits, and a floor must never be above.
SLACK = 1 - 1e-9

Rank = tuple[float, ...]
Ranking = Callable[[Quote], Rank]
"""A floor must never rank after its design. Infinity leaves it out."""
Load = Callable[[Settings], Inputs | InputError]


def by_cost(quote: Quote) -> Rank:
    return quote.rank


@dataclass(frozen=True)
class Found:
    best: list[Candidate]
    unsettled: Rank | None
    """If the tries ran out: no candidate that is still open can rank before this."""


@dataclass(frozen=True)
class _Task:
    inputs: Inputs
    lock: bytes
    doubts: frozenset[str]
    suspects: tuple[Worst, ...]


@lru_cache(maxsize=1)
def _unpacked(lock: bytes) -> Lock:
    unpacked: Lock = pickle.loads(zlib.decompress(lock))
    return unpacked


def _screen(task: _Task) -> Hopeful | Miss:
    return screen(replace(task.inputs, lock=_unpacked(task.lock)), task.doubts, task.suspects)


class Searcher:
    """It remembers each trial, so that one space can be asked many questions."""

    def __init__(
        self, space: Space, load: Load, lock: Lock, pricer: Pricer, workers: Workers
    ) -> None:
        self.space, self.pricer, self.workers = space, pricer, workers
        self._load, self._lock = load, lock
        self._packed_lock = zlib.compress(pickle.dumps(lock), 1)
        self.hopeful: dict[Settings, Hopeful] = {}
        self.missed: dict[Settings, Miss] = {}
        self.passed: dict[Settings, Passed] = {}
        self.proofs = 0
        self._suspects: list[Worst] = []
        self._screening_s = 0.0

    @property
    def built(self) -> int:
        return len(self.hopeful.keys() | self.missed.keys())

    @property
    def tries(self) -> int:
        return self.built + TRIES_IN_A_PROOF * self.proofs

    def inputs(self, candidate: Candidate) -> Inputs:
        """Of one that could be built."""
        inputs = self._load(candidate.settings)
        if isinstance(inputs, InputError):
            raise inputs
        return replace(inputs, lock=self._lock)

    def quote(self, candidate: Candidate) -> Quote:
        """Until it has been built, its floor."""
        own = self.hopeful.get(candidate.settings)
        if own is None:
            return replace(candidate.floor, bill=candidate.floor.bill * SLACK)
        quote = self.pricer.quote(own.other_parts, own.bag_hardware)
        # A candidate may have prices of its own.
        quote.bill[AMOUNT] = own.power_w if self.pricer.tariff.is_empty else own.cost.total or 0
        return quote

    def rank(self, candidate: Candidate, ranking: Ranking = by_cost) -> Rank:
        return ranking(self.quote(candidate))

    def gaps(self, candidate: Candidate) -> int:
        return self.quote(candidate).gaps.count

    def first(
        self,
        title: str,
        candidates: Sequence[Candidate],
        count: int = 1,
        tries: float = math.inf,
        ranking: Ranking = by_cost,
    ) -> Found:
        """The first that pass, one of each family. Ties go to the earlier candidate."""
        queue = [(self.rank(own, ranking), at) for at, own in enumerate(candidates)]
        heapq.heapify(queue)
        best: dict[object, Candidate] = {}
        until = self.tries + tries

        def head() -> Candidate | None:
            """The first that is still open."""
            while queue and queue[0][0][0] < math.inf:
                own = candidates[queue[0][1]]
                if own.settings not in self.missed and own.family not in best:
                    return own
                heapq.heappop(queue)
            return None

        while len(best) < count and (own := head()):
            if own.settings not in self.passed and self.tries >= until:
                return Found(list(best.values()), queue[0][0])
            self._tell(title, len(candidates) if tries == math.inf else 0)
            if own.settings in self.hopeful:
                if self.passes(own):
                    best[own.family] = own
                continue
            batch: list[int] = []
            while len(batch) < BATCH and (own := head()) and own.settings not in self.hopeful:
                batch.append(heapq.heappop(queue)[1])
            self.screen([candidates[at] for at in batch])
            for at in batch:
                heapq.heappush(queue, (self.rank(candidates[at], ranking), at))
        return Found(list(best.values()), None)

    def any_that_passes(self, candidates: Sequence[Candidate], tries: float) -> list[Candidate]:
        """The best of those that are built already, or else of the space's roomy ones."""
        built = [own for own in candidates if own.settings in self.hopeful]
        tries = max(tries, FEWEST_TRIES)
        title = "Looking for any that passes"
        return (
            self.first(title, built, 1, tries).best
            or self.first(title, self.space.roomy, 1, tries).best
        )

    def _tell(self, title: str, to_build: int) -> None:
        """How many will have to be built is known only where there are no floors."""
        share = self.built / to_build if self.built < to_build else None
        progress.report_share(f"{title}: {self.built:,} built, {len(self.passed):,} passed", share)

    def screen(self, candidates: Sequence[Candidate]) -> None:
        tasks = {}
        for own in candidates:
            if own.settings in self.hopeful or own.settings in self.missed:
                continue
            inputs = self._load(own.settings)
            if isinstance(inputs, InputError):
                self.missed[own.settings] = Miss(Stage.BUILT, inputs.findings)
            else:
                suspects = tuple(self._suspects)
                tasks[own.settings] = _Task(inputs, self._packed_lock, self.space.doubts, suspects)
        for settings, result in zip(tasks, self._run(list(tasks.values())), strict=True):
            if isinstance(result, Miss):
                self.missed[settings] = result
            else:
                self.hopeful[settings] = result

    def _run(self, tasks: list[_Task]) -> list[Hopeful | Miss]:
        results = []
        for task in tasks:
            if self.workers.ready or self._screening_s > WORTH_WORKERS_S:
                break
            started_s = time.monotonic()
            results.append(_screen(task))
            self._screening_s += time.monotonic() - started_s
        if rest := tasks[len(results) :]:
            results += TaskGroup(self.workers, _screen, rest).results(lambda _: None)
        return results

    def passes(self, candidate: Candidate) -> bool:
        settings = candidate.settings
        self.screen([candidate])
        if settings not in self.passed and settings not in self.missed:
            self.proofs += 1
            with progress.hushed():
                result = prove(self.inputs(candidate), self._suspects, self.workers)
            if isinstance(result, Passed):
                self.passed[settings] = result
            else:
                self.refute(candidate, result)
        return settings in self.passed

    def refute(self, candidate: Candidate, miss: Miss) -> None:
        self.passed.pop(candidate.settings, None)
        self.missed[candidate.settings] = miss
        if miss.failure:
            others = [own for own in self._suspects if own.selector != miss.failure.selector]
            self._suspects = [miss.failure, *others][:MOST_SUSPECTS]
