"""What a user should know beside the designs that a search returns, or in their place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from superspine.base.findings import Finding, listed
from superspine.search.bills import AMOUNT
from superspine.search.chosen import Chosen
from superspine.search.relaxing import Relaxation
from superspine.search.searcher import Searcher
from superspine.search.space import Candidate
from superspine.spec.origin import Origin, set_flags

MOST_NAMED = 12


def nothing_passes(origin: Origin, relax: Relaxation, proved: bool) -> Iterator[Finding]:
    message = "no candidate passes" if proved else "no candidate that was tried passes"
    if relax.requirements:
        message += f"; relax {' and '.join(relax.requirements)}"
    hints = []
    if relax.is_short:
        hints.append("Less traffic, or more ports and fibre, may do.")
    if relax.passes_unlocked:
        hints.append("One passes without --lock, by changing what is built.")
    if relax.set:
        hints.append(f"One passes with {set_flags(relax.set)}")
    yield origin.finding(("demand",), "no-design", message, " ".join(hints))
    for found in relax.causes:
        message = f"in the candidate that came nearest, {found.message}"
        yield replace(found, severity="error", message=message)


def passed_over(
    origin: Origin, searcher: Searcher, candidates: Sequence[Candidate], best: Candidate
) -> Iterator[Finding]:
    own, names = searcher.quote(best), set[str]()
    for candidate in candidates:
        other = searcher.quote(candidate)
        if candidate.settings not in searcher.missed and other.bill[AMOUNT] < own.bill[AMOUNT]:
            names |= other.gaps.beyond(own.gaps) if other.gaps.count > own.gaps.count else set()
    if names:
        parts = listed(sorted(names), MOST_NAMED)
        message = f"designs that need {parts} were passed over for want of a price"
        hint = "One of them may be cheaper. Add the prices to have them compared."
        yield origin.finding(("prices",), "unpriced", message, hint, "warning")


def about_the_best(origin: Origin, best: Chosen) -> Iterator[Finding]:
    if best.costs.partial:
        left_out = listed(best.costs.left_out, MOST_NAMED)
        message = f"the totals are partial: they leave out {left_out}"
        hint = "With those prices, another design may be the cheapest."
        yield origin.finding(("prices",), "unpriced", message, hint, "warning")
    if "plane" in best.does_not_survive:
        message = "design 1 falls short without one of its planes, so that plane cannot be drained"
        hint = "Add plane to demand.survive, and search again."
        yield origin.finding(("demand", "survive"), "maintenance-risk", message, hint, "warning")
