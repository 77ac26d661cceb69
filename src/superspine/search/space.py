"""The candidates of a search."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from superspine.base.arrays import Floats
from superspine.search.bills import Pricer
from superspine.search.trials import Hopeful

Settings = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    floor: Floats
    """A bill that its own cannot be below."""
    family: Hashable
    """Of those that share one, only the cheapest is worth showing."""
    gaps: int = 0
    """It has at least this many parts that only look free."""


class Space(Protocol):
    candidates: Sequence[Candidate]
    roomy: Sequence[Candidate]
    """The few that are likeliest to pass, for when there is no time to try the others."""
    doubts: frozenset[str]
    """The warnings that rule a candidate out."""
    avoided: frozenset[str]
    """The gaps that are known before any candidate is built."""

    def gaps(self, design: Hopeful) -> list[str]:
        """The parts that would make it look cheaper than the others, for want of a price."""

    def leaner(self, candidate: Candidate) -> Sequence[Candidate]:
        """Further ones, each with fewer links in one place."""

    def kindred(self, candidate: Candidate) -> Sequence[Candidate]:
        """Those to plot beside it, to show what more bandwidth buys."""


class VariedSpace:
    """Every combination of the values of `--vary`. They may change anything, so none is bounded."""

    doubts: frozenset[str] = frozenset()
    avoided: frozenset[str] = frozenset()

    def __init__(self, combinations: Sequence[Settings], pricer: Pricer) -> None:
        self.pricer = pricer
        self.candidates: Sequence[Candidate] = [
            Candidate(own, pricer.bill({}), own) for own in combinations
        ]
        self.roomy: Sequence[Candidate] = self.candidates

    def gaps(self, design: Hopeful) -> list[str]:
        """BAG's hardware counts again, as the fabrics of every design may have the same model."""
        names: list[str] = []
        for parts in (design.parts, design.bag_hardware):
            names += {part.name for part in parts if self.pricer.looks_free(part)}
        return names

    def leaner(self, candidate: Candidate) -> Sequence[Candidate]:
        return []

    def kindred(self, candidate: Candidate) -> Sequence[Candidate]:
        return self.candidates
