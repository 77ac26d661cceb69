"""Merging the scenarios that take the same links, or that a symmetry turns into each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from superspine.analysis.failures.fingerprints import cable_fingerprints, first_equal
from superspine.analysis.failures.scenarios import Scenarios
from superspine.analysis.failures.symmetry import DRAINED_WEIGHT, SPEED_WEIGHTS
from superspine.base.arrays import Ints, joined
from superspine.network.network import Network
from superspine.routing.kernels import components
from superspine.spec.region import FAILURE_KINDS

# A cable's look is its row here, by its speed on a span; and its column, by its state.
_WEIGHTS = np.outer(list(SPEED_WEIGHTS.values()), (1, DRAINED_WEIGHT, 0)).ravel()


class Merged(NamedTuple):
    kept: Scenarios
    """The first of each class and kind."""
    position: Ints
    """Where in `kept` each scenario went."""


def cable_looks(network: Network, failed: Ints, drained: Ints) -> Ints:
    """Equal for the cables between two switches that can stand in for each other."""
    state = np.zeros(len(network.cables.bundle), np.uint8)
    state[drained] = 1
    state[failed] = 2
    for trunk in network.span_trunks:
        state[trunk.cables] += 3 * list(SPEED_WEIGHTS).index(trunk.gbps)
    return state


def find_leaders(
    network: Network,
    looks: Ints,
    scenarios: Scenarios,
    chosen: Ints,
    node: Ints,
    symmetries: Sequence[Ints],
) -> Ints:
    """For each chosen scenario, the first of its class. `node` has each switch's stand-in."""
    bundles = network.bundles
    tables = (network.cables.bundle, bundles.a, bundles.b, looks, _WEIGHTS)

    def fingerprints(some: Ints, moved: Ints) -> Ints:
        return cable_fingerprints(chosen[some], scenarios.start, scenarios.cables, *tables, moved)

    everything = np.arange(len(chosen))
    unmoved = fingerprints(everything, node)
    leader = first_equal(unmoved, unmoved)
    for moved in symmetries:
        leaders = np.flatnonzero(leader == everything)
        image = first_equal(unmoved, fingerprints(leaders, moved[node].astype(node.dtype)))
        near, far = joined([everything, leaders[image >= 0]]), joined([leader, image[image >= 0]])
        leader = components(len(chosen), near, far, np.ones(len(near), np.int64))
    return chosen[leader]


def one_of_each(scenarios: Scenarios, leader: Ints) -> Merged:
    _, first, position = np.unique(
        leader * len(FAILURE_KINDS) + scenarios.kind, return_index=True, return_inverse=True
    )
    count = np.bincount(position, scenarios.count).astype(np.int64)
    return Merged(scenarios.take(first, count), position)
