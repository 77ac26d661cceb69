"""The candidates of a search."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

from superspine.search.bills import Pricer, Quote

Settings = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Candidate:
    settings: Settings
    floor: Quote
    """Its own has no lower bill, and no fewer gaps."""
    family: Hashable
    """Of those that share one, only the cheapest is worth showing."""


class Space(Protocol):
    candidates: Sequence[Candidate]
    roomy: Sequence[Candidate]
    """The few that are likeliest to pass, for when there is no time to try the others."""
    doubts: frozenset[str]
    """The warnings that rule a candidate out."""

    def leaner(self, candidate: Candidate) -> Sequence[Candidate]:
        """Further ones, each with fewer links in one place."""

    def kindred(self, candidate: Candidate) -> Sequence[Candidate]:
        """Those to plot beside it, to show what more bandwidth buys."""


class VariedSpace:
    """Every combination of the values of `--vary`. They may change anything, so none is bounded."""

    doubts: frozenset[str] = frozenset()

    def __init__(self, combinations: Sequence[Settings], pricer: Pricer) -> None:
        self.candidates: Sequence[Candidate] = [
            Candidate(own, pricer.nothing, own) for own in combinations
        ]
        self.roomy: Sequence[Candidate] = self.candidates

    def leaner(self, candidate: Candidate) -> Sequence[Candidate]:
        return []

    def kindred(self, candidate: Candidate) -> Sequence[Candidate]:
        return self.candidates
