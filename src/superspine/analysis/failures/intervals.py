"""How likely a stratum's moments are to fall short, from a sample of them."""

import math
from typing import NamedTuple

from superspine.base.arrays import Floats

Z_95 = 1.96
# Even faults that strain nothing are taken to use the whole margin in this many steps.
MOST_STEPS = 8
MOST_OUTLIERS = 2
LEAST_PLAUSIBLE = 0.05


class Chance(NamedTuple):
    """With its 95% interval."""

    estimate: float
    low: float
    high: float


def wilson(hits: int, trials: int) -> Chance:
    centre = (hits + Z_95**2 / 2) / (trials + Z_95**2)
    reach = Z_95 * math.sqrt(hits * (trials - hits) / trials + Z_95**2 / 4) / (trials + Z_95**2)
    return Chance(hits / trials, max(centre - reach, 0) if hits else 0, min(centre + reach, 1))


def chance_of_using_all(strains: Floats, largest_light: float) -> float:
    """The top of the interval for a sample in which light faults never used the whole margin.

    The sample bounds the chance of passing the most strain in it. Assumed: each further step of
    that size, plus half of the largest light fault, is at least as unlikely again.
    """
    highest, trials = sorted(strains.tolist(), reverse=True), len(strains)
    top = wilson(0, trials).high
    for passed, strain in enumerate(highest[: MOST_OUTLIERS + 1]):
        step = max(strain + largest_light / 2, 1 / MOST_STEPS)
        each = wilson(passed, trials).high
        # A lower strain sets the step only if that leaves the highest one believable.
        if trials * each ** (highest[0] / step) >= LEAST_PLAUSIBLE:
            top = min(top, each ** (1 / step))
    return top
