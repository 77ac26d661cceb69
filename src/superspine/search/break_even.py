"""How far the price of an optic or of fibre can move before another design is the cheapest."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from superspine.search.bills import AMOUNT, FIRST_PRICE, Quote
from superspine.search.searcher import Rank, Searcher
from superspine.search.space import Candidate, Settings

MOST_TIMES = 10
# Of money. Less than this is the rounding of a sum.
SAME = 0.02


@dataclass(frozen=True)
class PriceRange:
    """The best design stays the best from `low` to `high`."""

    price: str
    now: float
    low: float
    below: Settings | None
    """The design that is cheaper below that. None if nothing was found, or looked for, there."""
    high: float
    above: Settings | None


def price_ranges(
    searcher: Searcher, candidates: Sequence[Candidate], best: Candidate, tries: float
) -> Iterator[PriceRange]:
    """Each price moves alone, down to nothing and up to ten times."""
    quote = searcher.quote(best)
    columns = enumerate(searcher.pricer.watched.items(), FIRST_PRICE)
    used = [(column, *own) for column, own in columns if quote.bill[column] and own[1]]
    for column, path, now in used:
        ends: list[tuple[float, Settings | None]] = []
        for reach in (-now, (MOST_TIMES - 1) * now):
            ranking = partial(_distance, quote, column, reach)
            found = searcher.first("Moving prices", candidates, 1, tries / len(used) / 2, ranking)
            rank = searcher.rank(found.best[0], ranking) if found.best else found.unsettled
            price = now + math.copysign(rank[0], reach) if rank else now + reach
            ends.append((float(f"{price:.6g}"), found.best[0].settings if found.best else None))
        yield PriceRange(path, now, *ends[0], *ends[1])


def _distance(best: Quote, column: int, reach: float, other: Quote) -> Rank:
    """How far the price must move for the other's bill to fall below the best one's.

    A floor is below its design's bill at every price, so it never has further to go.
    """
    dearer = other.bill[AMOUNT] - best.bill[AMOUNT]
    gain = (best.bill[column] - other.bill[column]) * reach
    if other.gaps.count > best.gaps.count or min(dearer, dearer - gain) > -SAME:
        return (math.inf,)
    share = dearer / gain if dearer > 0 else 0
    return float(share * abs(reach)), float(dearer - gain)
