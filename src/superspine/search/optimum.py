"""All that `optimise` works out."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from superspine.analysis.study import Study
from superspine.base import progress
from superspine.base.findings import Finding, InputError, by_severity, listed
from superspine.base.workers import Workers
from superspine.design.design import design_region
from superspine.search.break_even import PriceRange, price_ranges
from superspine.search.chosen import Chosen, describe
from superspine.search.relaxing import Relaxation, find_relaxation
from superspine.search.request import Request
from superspine.search.searcher import Searcher
from superspine.search.space import Candidate, Settings
from superspine.search.tokens import Yield, yields
from superspine.search.trials import Miss, Stage

VERSION = 1
TRIES = 1500
MOST_NAMED = 12


@dataclass(frozen=True)
class Written:
    """The file's own design."""

    total_cost: float | None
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
        self.origin = request.inputs.origin

    def optimum(self) -> Optimum:
        checked: dict[Candidate, Chosen | None] = {}
        while True:
            best, proved = self._best()
            checked |= {own: self._checked(own) for own in best if own not in checked}
            if all(checked[own] for own in best):
                break
        built = self.searcher.built
        relax = None if best else self._relaxation()
        designs = tuple(chosen for own in best if (chosen := checked[own]))
        findings = [*self._verdict(best, proved, relax), *self._unpriced(best)]
        if designs and "plane" in designs[0].does_not_survive:
            message = (
                "design 1 falls short without one of its planes, so it cannot be drained by planes"
            )
            hint = "Add plane to demand.survive, and search again."
            path = ("demand", "survive")
            findings.append(self.origin.finding(path, "maintenance-risk", message, hint, "warning"))
        return Optimum(
            version=VERSION,
            objective="power_w" if self.searcher.pricer.tariff.is_empty else "total_cost",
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
            own = Candidate((), self.searcher.pricer.bill({}), ())
            design = design_region(self.searcher.inputs(own))
            return Written(design.cost.total, design.power_w, self.searcher.passes(own))
        except InputError:
            return None

    def _relaxation(self) -> Relaxation:
        def again(settings: Settings) -> Searcher:
            relaxed = replace(self.request, settings=(*self.request.settings, *settings))
            return relaxed.searcher(self.workers)

        return find_relaxation(self.searcher, self.request.inputs.region.demand, again, self.tries)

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
        tariff = self.searcher.pricer.tariff
        return bool(tariff.costs.gpu_hour and tariff.costs.years) and not tariff.is_empty

    def _yields(self, best: Sequence[Candidate]) -> Iterator[Yield]:
        if self._has_jobs and self._can_weigh_tokens:
            for own in yields(self.searcher, best, self.workers.scheduler):
                yield replace(own, set=self.request.whole(own.set))

    def _verdict(
        self, best: Sequence[Candidate], proved: bool, relax: Relaxation | None
    ) -> Iterator[Finding]:
        if relax:
            message = "no candidate passes" if proved else "no candidate that was tried passes"
            if relax.requirements:
                message += f"; relax {' and '.join(relax.requirements)}"
            flags = " ".join(f"--set {shlex.quote(text)}" for text in relax.set)
            hint = f"One passes with {flags}" if flags else ""
            yield self.origin.finding(("demand",), "no-design", message, hint)
            for found in relax.causes:
                message = f"in the candidate that came nearest, {found.message}"
                yield replace(found, severity="error", message=message)
        if not proved:
            message = (
                f"the search ended after {self.tries:,} tries, with some candidates still open"
            )
            yield self.origin.finding((), "not-proved", message, "Raise --tries.", "warning")
        if best and self._has_jobs and not self._can_weigh_tokens:
            message = "the jobs' tokens are not weighed against the cost"
            hint = "Give prices, costs.years and costs.gpu_hour."
            yield self.origin.finding(("costs",), "unpriced", message, hint, "note")

    def _unpriced(self, best: Sequence[Candidate]) -> Iterator[Finding]:
        if not best:
            return
        space, hopeful = self.searcher.space, self.searcher.hopeful
        cost, own_gaps = (
            hopeful[best[0].settings].cost,
            Counter(space.gaps(hopeful[best[0].settings])),
        )
        avoided = set(space.avoided - own_gaps.keys())
        for other in hopeful.values():
            avoided.update(Counter(space.gaps(other)) - own_gaps)
        if avoided:
            names = listed(sorted(avoided), MOST_NAMED)
            message = f"designs that need {names} were passed over for want of a price"
            hint = "One of them may be cheaper. Add the prices to have them compared."
            yield self.origin.finding(("prices",), "unpriced", message, hint, "warning")
        if cost.partial:
            message = f"the totals are partial: they leave out {listed(cost.left_out, MOST_NAMED)}"
            hint = "With those prices, another design may be the cheapest."
            yield self.origin.finding(("prices",), "unpriced", message, hint, "warning")
