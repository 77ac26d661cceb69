"""The share of time that the traffic gets its need, and the faults that take the rest.

Moments with one fault, or with two wide ones, are routed in full. The others are sampled in strata.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from superspine.analysis.failures.causes import Cause, downtime_s, find_causes
from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.families import Families
from superspine.analysis.failures.intervals import chance_of_using_all, wilson
from superspine.analysis.failures.outcomes import Outcomes
from superspine.analysis.failures.rates import KindRate, failure_rates
from superspine.analysis.failures.router import Question, Router
from superspine.analysis.failures.runner import MOST_WORK_IN_A_TASK, Runner
from superspine.analysis.failures.scenarios import CARD, scenarios_of
from superspine.analysis.failures.singles import Sweep
from superspine.analysis.failures.strata import Known, Sample, Strata
from superspine.base.arrays import Floats, Ints
from superspine.routing.carried import rounded
from superspine.routing.sharing import SAME_LOAD
from superspine.spec.region import FAILURE_KINDS

CURVE_POINTS = 101
MOST_OPEN_FAULTS = 100_000
LEAST_IN_STRATUM = 5
# Against one scenario that needs the whole engine.
PAIR_WORK = 0.5
WORK_PER_FAULT = 0.1


@dataclass(frozen=True)
class Availability:
    share: float
    low: float
    high: float
    """The 95% confidence interval. It covers the sampling, not doubt about the rates."""
    downtime_s_per_year: float
    downtime_low_s_per_year: float
    downtime_high_s_per_year: float
    tail_assumed: bool
    """Whether the top of that interval rests on the margin that small faults were seen to leave."""
    causes: tuple[Cause, ...]
    """The few with the most downtime, largest first."""
    samples: int
    wide_pairs: int
    """Pairs of wide faults that were routed in full."""
    seed: int
    open_faults: float
    """At an average moment."""
    rates: dict[str, KindRate]
    scale_curve: tuple[tuple[float, float], ...]
    """Scales, each with the share of time that all the traffic reaches it."""
    curve: tuple[tuple[float, float], ...]
    """The same, by the rate in Gb/s of the entry `ring`; empty if there is none."""


@dataclass(frozen=True, eq=False)
class _Pairs:
    """One wide fault, with each of some others."""

    question: Question
    first: str
    seconds: list[str]

    @property
    def work(self) -> float:
        return PAIR_WORK * len(self.seconds)

    def run(self, router: Router) -> Floats:
        cables = [router.cables_after(self.first, second) for second in self.seconds]
        return router.answers(self.question, Base((self.first,)), scenarios_of(cables))


@dataclass(frozen=True, eq=False)
class _Moments:
    """The cables of each one's heavy and light faults. Its strain is that of the light ones."""

    question: Question
    cables: list[tuple[Ints, Ints]]
    work: float

    def run(self, router: Router) -> Floats:
        rows = []
        for heavy, light in self.cables:
            routed = router.healthy.after(heavy) if len(heavy) else router.healthy
            rows.append(self.question.answer(routed.after(light) if len(light) else routed))
        return np.array(rows, np.float64)


class AvailabilityStudy:
    """Each step only sets the workers going, so that other work can go on meanwhile."""

    def __init__(self, classifier: Classifier, runner: Runner, most_pairs: int) -> None:
        self.classifier, self.network, self.runner = classifier, classifier.network, runner
        self.rates, self.question = failure_rates(self.network), Question(runner.traffic)
        named, means = classifier.named, {}
        for at, fault in enumerate(named):
            if fault.kind > CARD and (rate := self.rates.get(FAILURE_KINDS[fault.kind])):
                means[at] = rate.open_share(fault.length_m)
        likeliest = sorted(filter(means.__getitem__, means), key=lambda at: -means[at])
        self.listed = sorted(likeliest[: (1 + math.isqrt(1 + 8 * most_pairs)) // 2])
        selectors = [named[at].selector for at in self.listed]
        jobs = [
            _Pairs(self.question, first, selectors[at + 1 :])
            for at, first in enumerate(selectors[:-1])
        ]
        self._of_pairs = cache(runner.start_jobs("Pairs of wide faults", jobs))

    def start(self, singles: Sweep, count: int, seed: int) -> Callable[[], Availability]:
        families = Families(singles, self.rates)
        if families.means.sum() > MOST_OPEN_FAULTS:
            message = f"these rates keep {families.means.sum():,.0f} things down at once"
            hint = "Check the units of 'mtbf' and 'repair'."
            raise self.network.origin.refusal(("availability", "rates"), "bad-value", message, hint)
        family_of = {families.all[at].members.start: at for at in np.flatnonzero(families.is_wide)}
        pairs = np.array(list(combinations(map(family_of.__getitem__, self.listed), 2)), np.int64)
        rows = np.vstack([np.zeros((0, Outcomes.COLUMNS)), *self._of_pairs()])
        strata = Strata(families, pairs.reshape(-1, 2), Outcomes(rows))
        healthy = Outcomes(np.array([self.question.answer(self.runner.healthy)], np.float64))

        samples = self._start_samples(strata, count, seed)
        return lambda: _summarise(self.rates, strata, strata.known(healthy), samples(), seed)

    def _start_samples(self, strata: Strata, count: int, seed: int) -> Callable[[], list[Sample]]:
        families, random, sampled = strata.families, np.random.default_rng(seed), strata.sampled()
        # A rare stratum still needs enough samples to show how much margin it leaves.
        # One that starts with less margin needs more.
        weights = np.array([own.share**0.25 * (1 + 3 * own.strain) for own in sampled])
        counts = np.maximum(np.round(count * weights / weights.sum()), LEAST_IN_STRATUM).astype(int)
        drawn = [
            [strata.draw(own, random) for _ in range(n)]
            for own, n in zip(sampled, counts, strict=True)
        ]
        cables = [
            (families.draw(core, random), families.draw(light, random))
            for moments in drawn
            for core, light in moments
        ]
        each = moment_work(families.means.sum())
        size = max(int(MOST_WORK_IN_A_TASK / 2 / each), 1)
        parts = [cables[at : at + size] for at in range(0, len(cables), size)]
        jobs = [_Moments(self.question, part, each * len(part)) for part in parts]
        results = self.runner.start_jobs("Sampling availability", jobs)

        def finish() -> list[Sample]:
            rows = np.vstack([np.zeros((0, Outcomes.COLUMNS)), *results()])
            return [
                Sample(stratum, [core for core, _ in moments], Outcomes(own))
                for stratum, moments, own in zip(
                    sampled, drawn, np.split(rows, counts.cumsum()), strict=False
                )
            ]

        return finish


def moment_work(open_faults: float) -> float:
    return 1 + WORK_PER_FAULT * open_faults


def _summarise(
    rates: dict[str, KindRate], strata: Strata, known: Known, samples: list[Sample], seed: int
) -> Availability:
    lost, tail_assumed = np.full(3, known.shares[~known.outcomes.holds].sum()), False
    shares, scales = [known.shares], [known.outcomes.scale]
    for stratum, _, outcomes in samples:
        count, short = len(outcomes.rows), int((~outcomes.holds).sum())
        chance = wilson(short, count)
        if stratum.cores and not short:
            top = chance_of_using_all(outcomes.strain, strata.largest_light)
            tail_assumed |= top < chance.high
            chance = chance._replace(high=top)
        lost += stratum.share * np.array(chance)
        shares.append(np.full(count, stratum.share / count))
        scales.append(outcomes.scale)

    steps = np.linspace(0, max(known.outcomes.scale_left[0], 1), CURVE_POINTS)[1:].tolist()
    share, scale = np.concatenate(shares), np.concatenate(scales)
    curve = [
        (step, _share(share[scale < step * SAME_LOAD].sum()))
        for step in sorted({1.0, *map(rounded, steps)})
    ]
    ring_gbps, families = strata.families.network.traffic.ring_gbps, strata.families
    by_rate = [(rounded(step * ring_gbps), share) for step, share in curve if ring_gbps]
    present = sorted({families.all[at].kind for at in np.flatnonzero(families.means)})
    return Availability(
        share=_share(lost[0]),
        low=_share(lost[2]),
        high=_share(lost[1]),
        downtime_s_per_year=downtime_s(lost[0]),
        downtime_low_s_per_year=downtime_s(lost[1]),
        downtime_high_s_per_year=downtime_s(lost[2]),
        tail_assumed=tail_assumed,
        causes=find_causes(families, known, samples),
        samples=sum(len(sample.cores) for sample in samples),
        wide_pairs=len(strata.pairs),
        seed=seed,
        open_faults=round(float(families.means.sum()), 4),
        rates={FAILURE_KINDS[kind]: rates[FAILURE_KINDS[kind]] for kind in present},
        scale_curve=tuple(curve),
        curve=tuple(by_rate),
    )


def _share(lost: float) -> float:
    return round(max(1 - float(lost), 0), 10)
