"""What each step of a change buys, and what the whole network costs once it is done."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
import polars as pl

from superspine.analysis.change.difference import Difference
from superspine.analysis.change.procedure import Step
from superspine.design.parts import Part, cards_in, module_of
from superspine.network.network import Network

STAYS = -1


def with_costs(difference: Difference, steps: Sequence[Step]) -> list[Step]:
    """At the new file's prices."""
    tariff = difference.new.tariff
    if tariff.is_empty:
        return list(steps)
    standing, to_buy = difference.parts_before, +Counter(difference.parts)
    costed = []
    for step, parts in zip(steps, _parts_by_step(difference, steps), strict=True):
        standing.update(parts)
        # A part that only moves goes in again, and is not bought again.
        bought = parts & to_buy
        to_buy -= bought
        cost, total_cost = tariff.whole(bought).parts, tariff.whole(+standing).total
        costed.append(replace(step, cost=cost, total_cost=total_cost))
    return costed


def _parts_by_step(difference: Difference, steps: Sequence[Step]) -> list[Counter[Part]]:
    """Optics come and go with their cables, and a live switch's cards with its config.

    New switches, fibre and line systems are there from the first step that adds anything, and old
    ones until the last that removes anything.
    """
    old, new = difference.old.network, difference.new.network
    by_step = [Counter[Part]() for _ in steps]
    gone = {cable: at for at, step in enumerate(steps) for cable in step.disconnect}
    laid = {cable: at for at, step in enumerate(steps) for cable in step.connect}
    for at, part, count in _optics(old, difference.cables_removed, gone, adding=False):
        by_step[at][part] -= count
    for at, part, count in _optics(new, difference.cables_added, laid, adding=True):
        by_step[at][part] += count
    for at, step in enumerate(steps):
        for name in step.configure:
            by_step[at].update(cards_in(new, new.device_ids[name.lower()]))
            by_step[at].subtract(cards_in(old, old.device_ids[name.lower()]))

    rest = Counter(difference.parts)
    for parts in by_step:
        rest.subtract(parts)
    adding = [at for at, s in enumerate(steps) if s.action == "install" or s.connect or s.configure]
    removing = [at for at, step in enumerate(steps) if step.action == "remove" or step.disconnect]
    if steps:
        by_step[min(adding, default=-1)].update(+rest)
        by_step[max(removing, default=-1)].subtract(-rest)
    return by_step


def _optics(
    network: Network, cables: pl.DataFrame, step_of: dict[str, int], adding: bool
) -> Iterator[tuple[int, Part, int]]:
    """How many go in at each step, with their cage's first cable; or come out, with its last."""
    steps = np.full(len(network.cables.bundle), STAYS)
    steps[cables["cable"].to_numpy()] = [step_of[cable] for cable in cables["id"]]
    for trunk, end in product(network.trunks, (0, 1)):
        if (steps[trunk.cables] == STAYS).all():
            continue
        ends = pl.DataFrame(
            {"cage": network.cage_ids(trunk.cables, end), "at": steps[trunk.cables]}
        )
        cages = ends.group_by("cage").agg(first=pl.min("at"), last=pl.max("at"))
        changing = cages.filter(pl.col("first") != STAYS)["first" if adding else "last"]
        for at, count in Counter(changing).items():
            yield at, module_of(network, trunk, end), count
