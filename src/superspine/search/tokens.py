"""Cost against the tokens that the jobs get, over designs with less and more bandwidth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from superspine.base import progress
from superspine.design.costs import HOURS_A_YEAR
from superspine.design.design import design_region
from superspine.search.searcher import Searcher
from superspine.search.space import Candidate, Settings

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
    """Of the best designs, and of a spread of dearer ones that pass. The cheapest is first."""
    kindred = searcher.space.kindred(best[0])
    searcher.screen(kindred)
    gaps = searcher.gaps(best[0])
    hopeful = [own for own in kindred if own.settings in searcher.hopeful]
    hopeful = sorted((own for own in hopeful if searcher.gaps(own) == gaps), key=searcher.rank)
    # The gain flattens out, so they lie closer together at the cheap end.
    places = np.linspace(0, 1, MOST_KINDRED) ** 2 * (len(hopeful) - 1)
    spread = hopeful if len(hopeful) <= MOST_KINDRED else [hopeful[round(at)] for at in places]
    chosen = sorted(dict.fromkeys([*best, *spread]), key=searcher.rank)
    found: list[Yield] = []
    for done, candidate in enumerate(chosen):
        progress.report("Counting tokens", done, len(chosen))
        if searcher.passes(candidate):
            found.append(_yield(searcher, candidate, scheduler))
    most = max(found, key=lambda own: own.tokens_per_cost)
    return [replace(own, best=own is most) for own in found]


def _yield(searcher: Searcher, candidate: Candidate, scheduler: str | None) -> Yield:
    # Imported here, so that a region with no job never loads the step-time model.
    from superspine.workload.on_region import Jobs
    from superspine.workload.worth import tokens_per_s

    design = design_region(searcher.inputs(candidate))
    network, costs, jobs = design.network, design.tariff.costs, Jobs(design).placed.values()
    hours, total_cost = (costs.years or 0) * HOURS_A_YEAR, design.cost.total or 0
    gpu_cost = sum(job.workload.job.gpus for job in jobs) * (costs.gpu_hour or 0) * hours
    with progress.hushed():
        tokens = sum(tokens_per_s(job, scheduler) for job in jobs) * hours * SECONDS_AN_HOUR
    return Yield(
        set=candidate.settings,
        total_cost=total_cost,
        gpu_cost=round(gpu_cost, 2),
        uplinks=sum(fabric.uplinks.links for fabric in network.fabrics),
        span_links=sum(span.links for span in network.spans),
        tokens=tokens,
        tokens_per_cost=tokens / (total_cost + gpu_cost or 1),
    )
