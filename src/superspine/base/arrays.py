"""Array types, and the few array idioms that NumPy has no name for."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]


def ceil_div(total: int, parts: int) -> int:
    return -(-total // parts)


def even_shares(total: int, parts: int) -> Ints:
    return total // parts + (np.arange(parts) < total % parts)


def ranges(starts: Ints, lengths: Ints) -> Ints:
    """`arange(start, start + length)` for each pair, joined."""
    before = np.cumsum(lengths) - lengths
    return np.asarray(np.repeat(starts - before, lengths) + np.arange(lengths.sum()))


def ordinals(keys: Ints) -> Ints:
    """For each item, how many earlier items have the same key."""
    order = np.argsort(keys, kind="stable")
    result = np.empty(len(keys), np.int64)
    result[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return result


def indices(part: slice) -> Ints:
    return np.arange(part.start, part.stop)


def joined(parts: Sequence[Ints]) -> Ints:
    return np.concatenate(parts) if parts else np.zeros(0, np.int64)


def sorted_once(values: Ints) -> Ints:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def contains(ordered: Ints, values: Ints) -> Bools:
    if not len(ordered):
        return np.zeros(len(values), bool)
    return np.asarray(ordered.take(np.searchsorted(ordered, values), mode="clip") == values)


def alike(rows: NDArray[Any]) -> list[list[int]]:
    """The positions of equal rows, grouped, in order of first appearance."""
    # Equal rows mostly come in runs, so only the first of each run is looked up.
    starts = np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)) + 1
    groups: dict[bytes, list[int]] = {}
    for start, stop in pairwise([0, *starts.tolist(), len(rows)]):
        groups.setdefault(rows[start].tobytes(), []).extend(range(start, stop))
    return list(groups.values())
