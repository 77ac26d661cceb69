"""Cost against the tokens that the jobs get, over designs with less and more bandwidth."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from superspine.base import progress
from superspine.base.arrays import ceil_div
from superspine.design.costs import HOURS_A_YEAR
from superspine.design.design import design_region
from superspine.search.searcher import Searcher
from superspine.search.space import Candidate, Settings
from superspine.workload.on_region import Jobs, PlacedJob
from superspine.workload.worth import healthy_tokens_per_s, tokens_per_s

MOST_KINDRED = 9
SECONDS_AN_HOUR = 3600


@dataclass(frozen=True)
class Yield:
    set: Settings
    total_cost: float
    gpu_cost: float
    """Of the jobs' GPUs, over the same years."""
    uplinks: int
    span_links: int
    tokens: float
    """Of all the jobs over those years, failures included."""
    tokens_per_cost: float
    best: bool = False


def yields(searcher: Searcher, best: Sequence[Candidate], scheduler: str | None) -> list[Yield]:
    """Of the best designs, and of dearer ones that pass. The cheapest is first."""
    kindred = searcher.space.kindred(best[0])
    searcher.screen(kindred)
    hopeful = [own for own in kindred if own.settings in searcher.hopeful]
    hopeful = [own for own in hopeful if searcher.gaps(own) == searcher.gaps(best[0])]
    if len(hopeful) > MOST_KINDRED:
        hopeful = _frontier(searcher, sorted(hopeful, key=searcher.rank))
    chosen = sorted(dict.fromkeys([*best, *hopeful]), key=searcher.rank)
    found: list[Yield] = []
    for done, candidate in enumerate(chosen):
        progress.report("Counting tokens", done, len(chosen))
        if searcher.passes(candidate):
            with progress.hushed():
                found.append(
                    _yield(searcher, candidate, partial(tokens_per_s, scheduler=scheduler))
                )
    most = max(found, key=lambda own: own.tokens_per_cost)
    return [replace(own, best=own is most) for own in found]


def _frontier(searcher: Searcher, by_cost: Sequence[Candidate]) -> list[Candidate]:
    """With nothing down: the best for the money, and a spread of those that beat all cheaper."""
    front: dict[Candidate, Yield] = {}
    most_tokens = 0.0
    for done, candidate in enumerate(by_cost):
        progress.report("Timing the jobs", done, len(by_cost))
        own = _yield(searcher, candidate, healthy_tokens_per_s)
        if own.tokens > most_tokens and searcher.passes(candidate):
            front[candidate], most_tokens = own, own.tokens
    ranked = sorted(front, key=lambda own: -front[own].tokens_per_cost)
    stride = max(ceil_div(len(front), MOST_KINDRED - 2), 1)
    return [*ranked[:2], *list(front)[::stride]]


def _yield(searcher: Searcher, candidate: Candidate, rate: Callable[[PlacedJob], float]) -> Yield:
    design = design_region(searcher.inputs(candidate))
    network, costs, jobs = design.network, design.tariff.costs, Jobs(design).placed.values()
    hours, total_cost = (costs.years or 0) * HOURS_A_YEAR, design.cost.total or 0
    gpu_cost = sum(job.workload.job.gpus for job in jobs) * (costs.gpu_hour or 0) * hours
    tokens = sum(map(rate, jobs)) * hours * SECONDS_AN_HOUR
    return Yield(
        set=candidate.settings,
        total_cost=total_cost,
        gpu_cost=round(gpu_cost, 2),
        uplinks=sum(fabric.uplinks.links for fabric in network.fabrics),
        span_links=sum(span.links for span in network.spans),
        tokens=tokens,
        tokens_per_cost=tokens / (total_cost + gpu_cost or 1),
    )
