"""Sorting all moments by the faults that are open: those that are known, and strata to sample.

Faults arrive independently at steady rates, so the number open in each family is Poisson. A family
is *heavy* if it is wide or fragile, or if one of its faults can use much of the margin. The rest
are *light*. A moment's heavy faults are its *core*.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from superspine.analysis.failures.families import Families, poisson_at_least
from superspine.analysis.failures.outcomes import Outcomes
from superspine.base.arrays import Floats, Ints

HEAVY_STRAIN = 0.25
# Cores are sampled in bands of strain, so that a rare, tight one is not lost among the others.
BANDS = (0.5, 0.875)
# A light fault can raise the scale a little, as weights round another way; but not from below this.
SURELY_SHORT = 0.9

Core = tuple[int, ...]
"""A family for each fault."""


class Known(NamedTuple):
    """Moments whose outcome has been routed."""

    shares: Floats
    """Of all time."""
    outcomes: Outcomes
    cores: Ints
    """Two families for each, or -1."""


@dataclass(frozen=True, eq=False)
class Stratum:
    share: float
    """Of all time."""
    cores: list[Core]
    odds: Floats
    """Of each core. With no cores, it has every core of two or more that is not listed."""
    least_light: int
    strain: float = 0
    """The least that any of its cores causes."""


class Sample(NamedTuple):
    stratum: Stratum
    cores: list[Core]
    outcomes: Outcomes


class Strata:
    def __init__(self, families: Families, pairs: Ints, of_pairs: Outcomes) -> None:
        """`pairs` has every pair of some wide families, each with its outcome."""
        self.families, self.pairs, self.of_pairs = families, pairs, of_pairs
        is_fragile = np.array([family.is_fragile for family in families.all])
        self.heavy = np.where(is_fragile | (families.strains >= HEAVY_STRAIN), families.means, 0)
        self.light = families.means - self.heavy
        self.largest_light = float(families.strains[self.light > 0].max(initial=0))
        self._no_heavy, self._no_light = math.exp(-self.heavy.sum()), math.exp(-self.light.sum())
        self._pair_odds = self.heavy[pairs].prod(axis=1)
        self._is_listed = np.isin(np.arange(len(self.heavy)), pairs)

        singles = families.singles
        wide_classes = families.is_wide[families.of_class] & (families.of_class >= 0)
        self._class_is_sure = wide_classes & (singles.outcomes.scale < SURELY_SHORT)
        self._pair_is_sure = of_pairs.scale < SURELY_SHORT

    def known(self, healthy: Outcomes) -> Known:
        """No fault, one, or a listed pair. One that is surely short is so with light faults too."""
        families = self.families
        odds = np.concatenate([[1], families.class_means, self._pair_odds])
        is_sure = np.concatenate([[False], self._class_is_sure, self._pair_is_sure])
        rows = np.vstack([healthy.rows, families.singles.outcomes.rows, self.of_pairs.rows])
        alone = np.column_stack([families.of_class, np.full(len(families.of_class), -1)])
        cores = np.vstack([[-1, -1], alone, self.pairs])
        return Known(
            odds * self._no_heavy * np.where(is_sure, 1, self._no_light), Outcomes(rows), cores
        )

    def sampled(self) -> list[Stratum]:
        """All other moments."""
        light_chance = poisson_at_least(2, self.light.sum()).sum()
        strata = [Stratum(self._no_heavy * light_chance, [()], np.ones(1), 2), *self._bands()]
        more = poisson_at_least(3, self.heavy.sum()).sum() + self._no_heavy * self._first_odds.sum()
        strata.append(Stratum(more, [], np.zeros(0), 0))
        return [stratum for stratum in strata if stratum.share]

    def _bands(self) -> Iterator[Stratum]:
        families = self.families
        cores: list[Core] = [(at,) for at in range(len(self.heavy))]
        cores += map(tuple, self.pairs.tolist())
        is_sure = np.zeros(len(self.heavy), bool)
        for at in np.flatnonzero(families.is_wide):
            named = families.all[at].members.start
            is_sure[at] = self._class_is_sure[families.singles.classes.of_named[named]]
        odds = np.append(self.heavy * ~is_sure, self._pair_odds * ~self._pair_is_sure)
        band = np.searchsorted(BANDS, np.append(families.strains, self.of_pairs.strain), "right")
        some_light = -math.expm1(-self.light.sum())
        for number, least in enumerate((0, *BANDS)):
            own = np.flatnonzero((band == number) & (odds > 0))
            share = self._no_heavy * float(odds[own].sum()) * some_light
            yield Stratum(share, [cores[at] for at in own], odds[own], 1, least)

    @property
    def _first_odds(self) -> Floats:
        """Of each family, as the first of a pair that is not listed. It may be the second too."""
        unlisted = self.heavy[~self._is_listed].sum()
        seconds = np.where(self._is_listed, unlisted + self.heavy, self.heavy.sum())
        return np.asarray(self.heavy * seconds / 2)

    def draw(self, stratum: Stratum, random: np.random.Generator) -> tuple[Core, Core]:
        """The heavy and the light faults of a random moment of the stratum."""
        if stratum.cores:
            core = stratum.cores[_choose(stratum.odds, 1, random)[0]]
        else:
            core = self._unlisted_core(random)
        (count,) = _choose(poisson_at_least(stratum.least_light, self.light.sum()), 1, random)
        return core, _choose(self.light, count, random)

    def _unlisted_core(self, random: np.random.Generator) -> Core:
        chances = poisson_at_least(3, self.heavy.sum())
        chances[2] = self._no_heavy * self._first_odds.sum()
        (count,) = _choose(chances, 1, random)
        if count > 2:
            return _choose(self.heavy, count, random)
        (first,) = _choose(self._first_odds, 1, random)
        seconds = self.heavy * ~(self._is_listed & self._is_listed[first])
        seconds[first] = self.heavy[first]
        return first, *_choose(seconds, 1, random)


def _choose(odds: Floats, count: int, random: np.random.Generator) -> Core:
    if not count:
        return ()
    return tuple(random.choice(len(odds), count, p=odds / odds.sum()).tolist())
