"""64-bit fingerprints of sets of links, which do not depend on the links' order.

Two different sets collide with a chance near 1 in 10^19.
"""

import numpy as np

from superspine.base.arrays import Ints
from superspine.base.jit import cached_jit


@cached_jit
def mix(a: int, b: int) -> np.uint64:
    """SplitMix64's finaliser over a pair."""
    x = (np.uint64(a) << np.uint64(32)) + np.uint64(b) + np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@cached_jit
def graph_fingerprint(a: Ints, b: Ints, weight: Ints, moved: Ints) -> np.uint64:
    """Of some links, once each device has `moved`."""
    result = np.uint64(0)
    for link in range(len(a)):
        result += mix(moved[a[link]], moved[b[link]]) * np.uint64(weight[link])
    return result


@cached_jit
def cable_fingerprints(
    chosen: Ints,
    start: Ints,
    cables: Ints,
    bundle_of: Ints,
    a: Ints,
    b: Ints,
    looks: Ints,
    weights: Ints,
    moved: Ints,
) -> Ints:
    """The same for each chosen set `cables[start[i]:start[i + 1]]`."""
    result = np.zeros(len(chosen), np.uint64)
    bundle, ends = -1, np.uint64(0)
    for at in range(len(chosen)):
        total = np.uint64(0)
        for cable in cables[start[chosen[at]] : start[chosen[at] + 1]]:
            if bundle_of[cable] != bundle:
                bundle = bundle_of[cable]
                ends = mix(moved[a[bundle]], moved[b[bundle]])
            total += ends * np.uint64(weights[looks[cable]])
        result[at] = total
    return result


@cached_jit
def _slot(table: Ints, known: Ints, fingerprint: np.uint64) -> np.int64:
    slot = np.int64(fingerprint % np.uint64(len(table)))
    while table[slot] >= 0 and known[table[slot]] != fingerprint:
        slot = (slot + 1) % len(table)
    return slot


@cached_jit
def first_equal(known: Ints, wanted: Ints) -> Ints:
    """Where each wanted fingerprint first is among the known ones, or -1."""
    table = np.full(2 * len(known) + 1, -1, np.int32)
    for at in range(len(known) - 1, -1, -1):
        table[_slot(table, known, known[at])] = at
    found = np.empty(len(wanted), np.int64)
    for at in range(len(wanted)):
        found[at] = table[_slot(table, known, wanted[at])]
    return found


@cached_jit
def block_fingerprints(a: Ints, b: Ints, weight: Ints, block: Ints, place: Ints) -> Ints:
    """Each block's links as they look from inside it. A device in no block has block -1."""
    result = np.zeros(block.max() + 1, np.uint64)
    for link in range(len(a)):
        for near, far in ((a[link], b[link]), (b[link], a[link])):
            if block[near] >= 0:
                seen = 3 * far
                if block[far] >= 0:
                    seen = 3 * place[far] + 1 + (block[far] == block[near])
                result[block[near]] += mix(place[near], seen) * np.uint64(weight[link])
    return result
