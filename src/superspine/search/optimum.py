"""All that `optimise` works out."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from superspine.analysis.study import Study
from superspine.base import progress
from superspine.base.findings import Finding, InputError, by_severity
from superspine.base.workers import Workers
from superspine.design.design import design_region
from superspine.search.break_even import PriceRange, price_ranges
from superspine.search.caveats import about_the_best, nothing_passes, passed_over
from superspine.search.chosen import Chosen, describe
from superspine.search.relaxing import Relaxation, find_relaxation
from superspine.search.request import Request
from superspine.search.space import Candidate
from superspine.search.tokens import Yield, yields
from superspine.search.trials import Miss, Stage

VERSION = 1
TRIES = 1500


@dataclass(frozen=True)
class Written:
    """The file's own design."""

    total_cost: float | None
    partial: bool
    power_w: float
    passes: bool


@dataclass(frozen=True)
class Optimum:
    version: int
    objective: Literal["total_cost", "power_w"]
    proved: bool
    """Whether every candidate that could be cheaper is known to fail."""
    candidates: int
    built: int
    designs: tuple[Chosen, ...]
    written: Written | None
    """None if it leaves choices open, or cannot be built."""
    relax: Relaxation | None
    price_ranges: tuple[PriceRange, ...]
    yields: tuple[Yield, ...]
    findings: tuple[Finding, ...]


def find_optimum(
    request: Request, count: int, tries: int | None = None, scheduler: str | None = None
) -> Optimum:
    """The values of `--vary` are searched to the end, unless `tries` is given."""
    with Workers(scheduler) as workers:
        most_tries = tries or (math.inf if request.vary else TRIES)
        return _Run(request, workers, count, most_tries).optimum()


class _Run:
    def __init__(self, request: Request, workers: Workers, count: int, tries: float) -> None:
        self.request, self.workers, self.count, self.tries = request, workers, count, tries
        progress.report("Listing candidates")
        self.searcher = request.searcher(workers)
        self.candidates = list(self.searcher.space.candidates)
        self.origin, self._tariff = request.inputs.origin, self.searcher.pricer.tariff

    def optimum(self) -> Optimum:
        checked: dict[Candidate, Chosen | None] = {}
        while True:
            best, proved = self._best()
            checked |= {own: self._checked(own) for own in best if own not in checked}
            if all(checked[own] for own in best):
                break
        built = self.searcher.built
        relax = None if best else find_relaxation(self.request, self.searcher, self.tries)
        designs = tuple(chosen for own in best if (chosen := checked[own]))
        findings = list(nothing_passes(self.origin, relax, proved) if relax else ())
        if designs:
            findings += passed_over(self.origin, self.searcher, self.candidates, best[0])
            findings += about_the_best(self.origin, designs[0])
        findings += self._not_done(bool(best), proved)
        # Prices that match none of its parts leave only power to go by.
        priced = designs[0].total_cost is not None if designs else not self._tariff.is_empty
        return Optimum(
            version=VERSION,
            objective="total_cost" if priced else "power_w",
            proved=proved,
            candidates=len(self.candidates),
            built=min(built, len(self.candidates)),
            designs=designs,
            written=self._written(),
            relax=relax,
            price_ranges=tuple(self._price_ranges(best[0]) if best and proved else ()),
            yields=tuple(self._yields(best) if best else ()),
            findings=by_severity(findings),
        )

    def _best(self) -> tuple[list[Candidate], bool]:
        """The cheapest that pass, and whether the first is proved to be that."""
        searcher = self.searcher
        found = searcher.first("Searching", self.candidates, self.count, self.tries)
        proved, best = bool(found.best) or found.unsettled is None, found.best
        if not best and not proved:
            best = searcher.any_that_passes(self.candidates, self.tries)
        best = sorted(map(self._trimmed, best), key=searcher.rank)
        return [own for own in best if searcher.gaps(own) == searcher.gaps(best[0])], proved

    def _trimmed(self, candidate: Candidate) -> Candidate:
        """All ladders climb together, so one place may have more links than it needs."""
        searcher, known = self.searcher, set(self.candidates)
        until = searcher.tries + self.tries / self.count / 2
        while True:
            leaner = searcher.space.leaner(candidate)
            found = searcher.first("Trimming", [candidate, *leaner], 1, until - searcher.tries)
            settled = [own for own in leaner if own.settings in searcher.missed] + found.best
            self.candidates += [own for own in settled if own not in known]
            known.update(settled)
            if found.best in ([], [candidate]):
                return candidate
            (candidate,) = found.best

    def _checked(self, candidate: Candidate) -> Chosen | None:
        """By all of `check`, which also gives its warnings and its downtime."""
        searcher = self.searcher
        study = Study(design_region(searcher.inputs(candidate)), self.workers.scheduler)
        if errors := [found for found in study.findings if found.severity == "error"]:
            searcher.refute(candidate, Miss(Stage.ROUTED, tuple(errors)))
            return None
        worst = searcher.passed[candidate.settings].worst
        return describe(self.request.whole(candidate.settings), study, worst)

    def _written(self) -> Written | None:
        if self.request.seeds:
            return None
        try:
            own = Candidate((), self.searcher.pricer.nothing, ())
            design = design_region(self.searcher.inputs(own))
            cost = design.cost
            return Written(cost.total, cost.partial, design.power_w, self.searcher.passes(own))
        except InputError:
            return None

    def _price_ranges(self, best: Candidate) -> Iterator[PriceRange]:
        if any(text.lstrip().startswith(("prices", "costs")) for text in self.request.vary):
            return
        for own in price_ranges(self.searcher, self.candidates, best, self.tries / 2):
            below, above = (
                None if s is None else self.request.whole(s) for s in (own.below, own.above)
            )
            yield replace(own, below=below, above=above)

    @property
    def _has_jobs(self) -> bool:
        return any(entry.job for entry in self.request.inputs.traffic)

    @property
    def _can_weigh_tokens(self) -> bool:
        tariff = self._tariff
        return bool(tariff.costs.gpu_hour and tariff.costs.years) and not tariff.is_empty

    def _yields(self, best: Sequence[Candidate]) -> Iterator[Yield]:
        if self._has_jobs and self._can_weigh_tokens:
            for own in yields(self.searcher, best, self.workers.scheduler):
                yield replace(own, set=self.request.whole(own.set))

    def _not_done(self, has_design: bool, proved: bool) -> Iterator[Finding]:
        if not proved:
            message = "the search ran out of tries, with some candidates still open"
            hint = f"Give --tries more than {self.tries:,}."
            yield self.origin.finding((), "not-proved", message, hint, "warning")
        if has_design and self._has_jobs and not self._can_weigh_tokens:
            message = "the jobs' tokens are not weighed against the cost"
            hint = "Give prices, costs.years and costs.gpu_hour."
            yield self.origin.finding(("costs",), "unpriced", message, hint, "note")
