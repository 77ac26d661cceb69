"""Which faults the downtime comes from."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass

import numpy as np

from superspine.analysis.failures.families import Families, Family, wide_title
from superspine.analysis.failures.rates import YEAR_S
from superspine.analysis.failures.scenarios import HALL, PLANE, POWER
from superspine.analysis.failures.strata import Core, Known, Sample

MOST_CAUSES = 5


@dataclass(frozen=True)
class Cause:
    faults: str
    """In words."""
    downtime_s_per_year: float
    example: tuple[str, ...]
    """Selectors for the likeliest such case; none if it takes more faults than it names."""


def downtime_s(share: float) -> float:
    """A year's, for that share of the time."""
    return float(f"{min(share, 1) * YEAR_S:.6g}")


def find_causes(families: Families, known: Known, samples: list[Sample]) -> tuple[Cause, ...]:
    """Those with the most downtime first. None if the healthy network falls short already."""
    if not known.outcomes.holds[0]:
        return ()
    shares: dict[str, float] = defaultdict(float)
    examples: dict[str, tuple[str, ...]] = {}
    short = np.flatnonzero(~known.outcomes.holds & (known.shares > 0))
    for at in short[np.argsort(-known.shares[short], kind="stable")].tolist():
        core = [family for family in known.cores[at].tolist() if family >= 0]
        # In a pair, a fault that is short alone takes all the blame.
        core = [own for own in core if families.strains[own] >= 1][:1] or core
        title = _title([families.all[family].title for family in core])
        shares[title] += known.shares[at]
        if title not in examples:
            examples[title] = _selectors(families, core, at - 1)

    for stratum, cores, outcomes in samples:
        for at in np.flatnonzero(~outcomes.holds):
            shares[_blamed(families, cores[at], examples)] += stratum.share / len(cores)

    largest = sorted(shares, key=lambda title: -shares[title])[:MOST_CAUSES]
    return tuple(Cause(own, downtime_s(shares[own]), examples.get(own, ())) for own in largest)


def _blamed(families: Families, core: Core, short_alone: Container[str]) -> str:
    """For a sampled moment, its heaviest fault, and the next if that is wide."""
    if not core:
        return _title([])
    first, *others = sorted(core, key=lambda family: -families.strains[family])
    if families.is_wide[first] and families.all[first].title in short_alone:
        return families.all[first].title
    kept = [first, *(own for own in others[:1] if families.is_wide[own])]
    return _title([_anywhere(families.all[own]) for own in kept]) + ", with other faults"


def _title(faults: list[str]) -> str:
    if len(set(faults)) < len(faults):
        return f"{faults[0]} and another"
    return " and ".join(sorted(faults)) or "many small faults at once"


def _anywhere(family: Family) -> str:
    """A sample is too small to tell one site's halls from another's."""
    is_at_a_site = family.kind in (PLANE, HALL, POWER)
    return wide_title(family.kind) if is_at_a_site else family.title


def _selectors(families: Families, core: list[int], single: int) -> tuple[str, ...]:
    if not families.is_wide[core].all():
        return (families.singles.selector(single),)
    named = families.classifier.named
    return tuple(named[families.all[family].members.start].selector for family in core)
