"""The share of time that the traffic gets its need, by seeded, stratified Monte Carlo.

Faults arrive independently at steady rates, so the number of each kind that are open at a random
moment is Poisson. Moments with no fault or one are known exactly from the single failures. The
rest are sampled in three strata, so that rare, wide faults are not missed.
"""

import math
from dataclasses import dataclass

import numpy as np

from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.outcomes import Outcomes
from superspine.analysis.failures.rates import KindRate, failure_rates, failures_per_s
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.scenarios import CABLE, CAGE, CARD, DEVICE
from superspine.analysis.failures.singles import Sweep
from superspine.base.arrays import Floats, Ints, joined, sorted_once
from superspine.network.selectors import Selection, select, union
from superspine.routing.carried import rounded
from superspine.routing.sharing import SAME_LOAD
from superspine.spec.region import FAILURE_KINDS

Z_95 = 1.96
CURVE_POINTS = 101
MOST_OPEN_FAULTS = 100_000


@dataclass(frozen=True)
class Availability:
    share: float
    low: float
    high: float
    """The 95% confidence interval. It covers the sampling, not doubt about the rates."""
    samples: int
    seed: int
    open_faults: float
    """At an average moment."""
    rates: dict[str, KindRate]
    scale_curve: tuple[tuple[float, float], ...]
    """Scales, each with the share of time that all the traffic reaches it."""
    curve: tuple[tuple[float, float], ...]
    """The same, by the rate in Gb/s of the entry `ring`; empty if there is none."""


class AvailabilityStudy:
    """The samples are routed from now on, so that other work can go on meanwhile."""

    def __init__(self, singles: Sweep, runner: Runner, default_samples: int) -> None:
        self.singles, self.healthy = singles, runner.measure(runner.healthy)
        self.network, scenarios = singles.classifier.network, singles.classes.scenarios
        self.rates = failure_rates(self.network)
        repair_s = [self.rates[k].repair_s if k in self.rates else 0 for k in FAILURE_KINDS]
        self.down = failures_per_s(singles.classes, self.rates) * np.take(repair_s, scenarios.kind)
        self.open_faults = np.zeros(len(FAILURE_KINDS))
        np.add.at(self.open_faults, scenarios.kind, self.down)
        if self.open_faults.sum() > MOST_OPEN_FAULTS:
            message = f"these rates keep {self.open_faults.sum():,.0f} things down at once"
            hint = "Check the units of 'mtbf' and 'repair'."
            raise self.network.origin.refusal(("availability", "rates"), "bad-value", message, hint)

        settings = self.network.region.availability
        self.strata = _strata(self.open_faults)
        sampler = _Sampler(singles.classifier, self.open_faults, self.rates, settings.seed)
        samples = settings.samples or default_samples
        batches = [
            (Base(), [sampler.moment(stratum) for _ in range(samples // (4 if rank else 1))])
            for rank, stratum in enumerate(self.strata)
        ]
        self.sampled = runner.start("Sampling availability", batches)

    def result(self) -> Availability:
        sampled = self.sampled()
        exact = Outcomes(np.vstack([self.healthy, self.singles.outcomes.rows]))
        no_fault = math.exp(-self.open_faults.sum())
        weights = [no_fault * np.append(1, self.down)]
        lost = np.full(3, weights[0][~exact.holds].sum())
        for stratum, outcomes in zip(self.strata, sampled, strict=True):
            count, short = len(outcomes.rows), int((~outcomes.holds).sum())
            lost += stratum.share * np.array(_wilson(short, count))
            weights.append(np.full(count, stratum.share / count))

        everything = Outcomes(np.vstack([exact.rows, *(outcomes.rows for outcomes in sampled)]))
        weight = np.concatenate(weights)
        steps = np.linspace(0, max(exact.scale_left[0], 1), CURVE_POINTS)[1:].tolist()
        curve = [
            (scale, _share(weight[everything.scale < scale * SAME_LOAD].sum()))
            for scale in sorted({1.0, *map(rounded, steps)})
        ]
        ring_gbps = self.network.traffic.ring_gbps
        by_rate = [(rounded(scale * ring_gbps), share) for scale, share in curve if ring_gbps]
        present = [FAILURE_KINDS[kind] for kind in np.flatnonzero(self.open_faults)]
        return Availability(
            share=_share(lost[0]),
            low=_share(lost[2]),
            high=_share(lost[1]),
            samples=sum(len(outcomes.rows) for outcomes in sampled),
            seed=self.network.region.availability.seed,
            open_faults=round(float(self.open_faults.sum()), 4),
            rates={kind: self.rates[kind] for kind in present},
            scale_curve=tuple(curve),
            curve=tuple(by_rate),
        )


Range = tuple[int, int | None]


@dataclass(frozen=True)
class _Stratum:
    share: float
    """Of all time."""
    wide: Range
    small: Range
    """The least and the most faults wider than a switch, and of the rest."""


def _strata(open_faults: Floats) -> list[_Stratum]:
    """All moments with two or more faults, the likeliest first."""
    from scipy.special import pdtrc as chance_above

    small, wide = open_faults[: CARD + 1].sum(), open_faults[CARD + 1 :].sum()
    strata = [
        _Stratum(math.exp(-wide) * chance_above(1, small), (0, 0), (2, None)),
        _Stratum(wide * math.exp(-wide) * chance_above(0, small), (1, 1), (1, None)),
        _Stratum(chance_above(1, wide), (2, None), (0, None)),
    ]
    return sorted((stratum for stratum in strata if stratum.share), key=lambda s: -s.share)


def _share(lost: float) -> float:
    return round(max(1 - float(lost), 0), 10)


def _wilson(hits: int, trials: int) -> tuple[float, float, float]:
    """The observed share, and Wilson's 95% interval for it."""
    centre = (hits + Z_95**2 / 2) / (trials + Z_95**2)
    reach = Z_95 * math.sqrt(hits * (trials - hits) / trials + Z_95**2 / 4) / (trials + Z_95**2)
    return hits / trials, max(centre - reach, 0), min(centre + reach, 1)


class _Sampler:
    def __init__(
        self, classifier: Classifier, open_faults: Floats, rates: dict[str, KindRate], seed: int
    ) -> None:
        self.classifier, self.network = classifier, classifier.network
        self.open_faults, self.rates = open_faults, rates
        self.random = np.random.default_rng(seed)
        network = self.network
        everything = slice(0, len(network.cables.bundle))
        in_cage = np.full((network.first_cage[-1], 2), -1, np.int32)
        for end in (0, 1):
            cages = network.cage_ids(everything, end)
            in_cage[cages, network.cables.lane[end]] = np.arange(everything.stop)
        self.in_cage = in_cage[(in_cage[:, 0] >= 0) | (in_cage[:, 1] >= 0)]
        self.card_owner = np.repeat(np.arange(network.size), network.devices.cards)

    def moment(self, stratum: _Stratum) -> Ints:
        """The cables that are down at a random moment of the stratum."""
        network, random = self.network, self.random
        small = self._counts(self.open_faults[: CARD + 1], stratum.small)
        counts = np.append(small, self._counts(self.open_faults[CARD + 1 :], stratum.wide))
        in_cages = self.in_cage[random.integers(len(self.in_cage), size=counts[CAGE])]
        cables = [
            random.integers(len(network.cables.bundle), size=counts[CABLE]),
            in_cages[in_cages >= 0],
            network.cables_at(random.integers(network.size, size=counts[DEVICE])),
        ]
        names, fitted = network.devices.name, network.devices.cards
        cards = [
            f"card:{names[device]}/{random.integers(fitted[device]) + 1}"
            for device in random.choice(self.card_owner, counts[CARD])
        ]
        parts = [Selection(sorted_once(joined(cables))), select(network, cards)]
        named = self.classifier.named
        for kind in np.flatnonzero(counts[CARD + 1 :]) + CARD + 1:
            among = [at for at, fault in enumerate(named) if fault.kind == kind]
            odds = np.ones(len(among))
            if self.rates[FAILURE_KINDS[kind]].per_m:
                odds = np.array([named[at].length_m for at in among])
            chosen = random.choice(among, counts[kind], p=odds / odds.sum())
            parts += [self.classifier.selections[at] for at in chosen]
        return union(network, parts).cables

    def _counts(self, means: Floats, allowed: Range) -> Ints:
        """Poisson counts for each kind, given that their sum is in the range."""
        from scipy.special import gammaln

        mean, (least, most) = means.sum(), allowed
        if mean == 0:
            return np.zeros(len(means), np.int64)
        totals = np.arange(
            least, (int(mean + 10 * math.sqrt(mean)) + 12 if most is None else most) + 1
        )
        log_odds = totals * math.log(mean) - gammaln(totals + 1)
        odds = np.exp(log_odds - log_odds.max())
        return self.random.multinomial(
            self.random.choice(totals, p=odds / odds.sum()), means / mean
        )
