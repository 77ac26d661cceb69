"""Two failures at once: by class across the BAG layer, and a search for the harmful pairs."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from superspine.analysis.failures.classes import Base, Classes
from superspine.analysis.failures.outcomes import Outcomes
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.sampling import within_budget
from superspine.analysis.failures.scenarios import DEVICE, scenarios_of
from superspine.analysis.failures.singles import Sweep
from superspine.base.arrays import Bools, Floats, ordinals
from superspine.network.network import Fabric, Network
from superspine.network.selectors import Selection, union

MOST_EXAMPLES = 5
# Sorting the second failures into classes costs about as much as routing this many.
LEAST_SECONDS = 40


@dataclass(frozen=True)
class Pair:
    fail: tuple[str, str]
    blackholed: bool
    cuts_fabric: bool
    traffic_scale: float | None
    traffic_scale_as_built: float | None
    ring_gbps: float | None
    ring_as_built_gbps: float | None


class _Found(NamedTuple):
    fail: tuple[str, str]
    blackholed: bool
    cuts_fabric: bool
    scale_left: float


@dataclass(frozen=True)
class Doubles:
    pairs: int
    """Across the BAG layer, leaving out failures that drop traffic or cut a fabric off alone."""
    pairs_covered: int
    routed: int
    """Pairs that were routed, each standing for its class."""
    searched: int
    """More pairs that were routed because they might blackhole or cut a fabric off."""
    search_complete: bool
    worst: Pair | None = None
    """Of those that keep every fabric."""
    blackholes: tuple[Pair, ...] = ()
    cutting_off: tuple[Pair, ...] = ()
    """The first few of each."""


def start_doubles(singles: Sweep, runner: Runner, budget: int | None) -> Callable[[], Doubles]:
    """Set the workers going. The function returned waits for the result."""
    classifier = singles.classifier
    seed = classifier.network.region.availability.seed
    harmful = singles.outcomes.cuts_fabric | singles.outcomes.blackholed
    harmful_alone = {singles.selector(at) for at in np.flatnonzero(harmful).tolist()}
    wide_pairs, wide_complete = _wide_pairs(singles, budget)
    failures = [
        union(classifier.network, [classifier.selections[at] for at in own]).cables
        for own in wide_pairs
    ]
    of_wide = runner.start("Searching for harmful pairs", [(Base(), scenarios_of(failures))])

    usable = np.flatnonzero(_across_bag_layer(singles) & ~harmful)
    kinds, counts = singles.classes.scenarios.kind, singles.classes.scenarios.count
    order = usable[np.argsort(singles.outcomes.scale_left[usable], kind="stable")]
    order = order[np.argsort(ordinals(kinds[order]), kind="stable")]
    tried = order[: budget and max(budget // LEAST_SECONDS, 1)]

    # The wider failure goes first, so each pair of kinds is met once.
    wholes = [
        classifier.classes(Base(fail=(singles.selector(at),)), range(kinds[at] + 1), bag_only=True)
        for at in tried
    ]
    fits = budget is None or sum(whole.count for whole in wholes) <= budget
    each = None if fits or budget is None else budget // len(wholes)
    batches = [within_budget(whole, each, singles, seed) for whole in wholes]
    inner, complete = _inner_pairs(singles, harmful_alone, budget)
    results = runner.start_classes("Double failures", batches + inner)

    pairs = math.comb(int(counts[usable].sum()), 2)
    covered = sum(
        counts[at] * _second_weights(classes, kinds[at]).sum()
        for at, classes in zip(tried, batches, strict=True)
    )
    coverage = Doubles(
        pairs=pairs,
        pairs_covered=pairs if fits and len(tried) == len(order) else min(int(covered), pairs - 1),
        routed=sum(classes.count for classes in batches),
        searched=sum(classes.count for classes in inner) + len(wide_pairs),
        search_complete=complete and wide_complete,
    )

    def finish() -> Doubles:
        named, (outcomes,) = classifier.named, of_wide()
        found = [
            _pair(named[first].selector, named[second].selector, outcomes, at)
            for at, (first, second) in enumerate(wide_pairs)
        ]
        for classes, outcomes in zip(batches + inner, results(), strict=True):
            found += _notable(Sweep(classifier, classes, outcomes), harmful_alone)
        return _with_examples(coverage, found, runner)

    return finish


def _across_bag_layer(singles: Sweep) -> Bools:
    """The failures that take only uplinks and spans, and are not a fabric's own switch or card."""
    network, scenarios = singles.classifier.network, singles.classes.scenarios
    across = ~scenarios.has_any(network.is_inside[scenarios.cables])
    switches = np.flatnonzero((scenarios.kind >= DEVICE) & (scenarios.subject >= 0))
    across[switches] &= network.devices.fabric[network.switch_of(scenarios.subject[switches])] < 0
    return across


def _with_examples(coverage: Doubles, found: list[_Found], runner: Runner) -> Doubles:
    found = list({frozenset(pair.fail): pair for pair in found}.values())
    keeping_all = [pair for pair in found if not pair.cuts_fabric]
    keeping_all.sort(key=lambda pair: pair.scale_left)

    def shown(some: list[_Found], most: int = MOST_EXAMPLES) -> tuple[Pair, ...]:
        return tuple(
            Pair(pair.fail, pair.blackholed, pair.cuts_fabric, **runner.figures(Base(pair.fail)))
            for pair in some[:most]
        )

    return replace(
        coverage,
        worst=next(iter(shown(keeping_all, 1)), None),
        blackholes=shown([pair for pair in found if pair.blackholed]),
        cutting_off=shown([pair for pair in found if pair.cuts_fabric]),
    )


def _second_weights(classes: Classes, first_kind: int) -> Floats:
    """A pair of one kind is met from both its ends."""
    scenarios = classes.scenarios
    return np.asarray(scenarios.count * np.where(scenarios.kind == first_kind, 0.5, 1))


def _pair(first: str, second: str, outcomes: Outcomes, at: int) -> _Found:
    flags = bool(outcomes.blackholed[at]), bool(outcomes.cuts_fabric[at])
    return _Found((first, second), *flags, outcomes.scale_left[at])


def _notable(sweep: Sweep, harmful_alone: set[str]) -> list[_Found]:
    """The worst pair that keeps every fabric, and one each that blackholes and cuts off."""
    outcomes, (first,) = sweep.outcomes, sweep.classes.base.fail
    pairs = []
    for chosen in (~outcomes.cuts_fabric, outcomes.blackholed, outcomes.cuts_fabric):
        among = np.flatnonzero(chosen)
        for at in among[np.argsort(outcomes.scale_left[among], kind="stable")]:
            if sweep.selector(at) not in (first, *harmful_alone):
                pairs.append(_pair(first, sweep.selector(at), outcomes, at))
                break
    return pairs


def can_hide_leaf(network: Network, fabric: Fabric) -> bool:
    """Whether two cables, cages or switches could hide one of its leaves from a BAG switch.

    They cannot if every BAG switch reaches the fabric through three or more top switches.
    """
    tops = np.bincount(network.bundles.b[fabric.uplinks.bundles])
    return not fabric.shape.one_router and bool(tops[tops > 0].min() <= 2)


def _inner_pairs(
    singles: Sweep, harmful_alone: set[str], budget: int | None
) -> tuple[list[Classes], bool]:
    """Pairs inside one of each kind of fabric in which they could hide a leaf."""
    classifier = singles.classifier
    network = classifier.network
    pairs = network.traffic.pairs()
    senders, receivers = ({pair[end] for pair in pairs} for end in (0, 1))
    alike = {
        (fabric.type, network.sites[fabric.site].grid, at in senders, at in receivers): at
        for at, fabric in enumerate(network.fabrics)
        if at in network.traffic.fabrics
    }
    batches: list[Classes] = []
    for at in alike.values():
        if not can_hide_leaf(network, network.fabrics[at]):
            continue
        firsts = classifier.in_fabric(Base(), at).scenarios
        for first in (classifier.selector(firsts, i) for i in range(len(firsts))):
            if first not in harmful_alone:
                batches.append(classifier.in_fabric(Base(fail=(first,)), at))
            if budget and sum(batch.count for batch in batches) > budget:
                return batches[:-1], False
    return batches, True


def _largest_shares(network: Network, selections: list[Selection]) -> list[float]:
    """Of any span's or uplink's trunk. One route of a protected span counts as half."""
    trunks = [trunk for trunk in network.trunks if trunk.kind != "inside"]
    limits = np.array([(trunk.cables.start, trunk.cables.stop) for trunk in trunks])
    shares = []
    for own in selections:
        taken = np.diff(own.cables.searchsorted(limits)) / np.diff(limits)
        shares.append(0.5 if own.protected_routes else float(taken.max()))
    return shares


def _wide_pairs(singles: Sweep, budget: int | None) -> tuple[list[tuple[int, int]], bool]:
    """Pairs of planes, routes, halls, feeds and risks that could take all of a span or uplink."""
    classifier = singles.classifier
    shares = _largest_shares(classifier.network, classifier.selections)
    largest = max((share for share in shares if share < 1), default=0)
    large = [at for at, share in enumerate(shares) if 1 - largest <= share < 1]
    candidates = [pair for pair in combinations(large, 2) if shares[pair[0]] + shares[pair[1]] >= 1]
    # Pairs in one place come first, as they are the likeliest to meet on one trunk.
    named = classifier.named
    candidates.sort(key=lambda pair: named[pair[0]].place != named[pair[1]].place)
    chosen = candidates[: budget and budget // 2]
    return chosen, len(chosen) == len(candidates)
