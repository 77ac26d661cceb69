"""Two failures at once: by class across the BAG layer, and a search for the harmful pairs."""

from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from superspine.analysis.failures.classes import Base, Classes
from superspine.analysis.failures.outcomes import Outcomes
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.sampling import within_budget
from superspine.analysis.failures.singles import Sweep
from superspine.base.arrays import Floats, Ints, ordinals
from superspine.network.network import Network
from superspine.network.selectors import union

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
    worst: Pair | None
    """Of those that keep every fabric."""
    blackholes: tuple[Pair, ...]
    cutting_off: tuple[Pair, ...]
    """The first few of each."""


def study_doubles(singles: Sweep, runner: Runner, budget: int | None) -> Doubles:
    classifier = singles.classifier
    seed = classifier.network.region.availability.seed
    harmful = singles.outcomes.cuts_fabric | singles.outcomes.blackholed
    harmful_alone = {singles.selector(at) for at in np.flatnonzero(harmful).tolist()}

    everything = classifier.classes(Base(), bag_only=True)
    (alone,) = runner.run_classes("Double failures", [everything])
    usable = np.flatnonzero(~alone.cuts_fabric & ~alone.blackholed)
    firsts = everything.scenarios.take(usable)
    order = np.argsort(alone.scale_left[usable], kind="stable")
    order = order[np.argsort(ordinals(firsts.kind[order]), kind="stable")]
    tried = order[: budget and max(budget // LEAST_SECONDS, 1)]

    # The wider failure goes first, so each pair of kinds is met once.
    wholes = []
    for at in tried:
        base = Base(fail=(classifier.selector(firsts, at),))
        wholes.append(classifier.classes(base, range(firsts.kind[at] + 1), bag_only=True))
    fits = budget is None or sum(len(whole.leaders) for whole in wholes) <= budget
    each = None if fits or budget is None else budget // len(wholes)
    batches = [within_budget(whole, each, singles, seed) for whole in wholes]
    inner, complete = _inner_pairs(singles, harmful_alone, budget)
    results = runner.run_classes("Double failures", batches + inner)
    found = []
    for classes, outcomes in zip(batches + inner, results, strict=True):
        found += _notable(Sweep(classifier, classes, outcomes), harmful_alone)
    wide, wide_complete = _wide_pairs(singles, runner, budget)
    found = list({frozenset(pair.fail): pair for pair in wide + found}.values())

    total = int(firsts.count.sum())
    pairs = total * (total - 1) // 2
    covered = sum(
        firsts.count[at] * _second_weights(classes, firsts.kind[at]).sum()
        for at, classes in zip(tried, batches, strict=True)
    )
    keeping_all = [pair for pair in found if not pair.cuts_fabric]
    keeping_all.sort(key=lambda pair: pair.scale_left)

    def shown(some: list[_Found], most: int = MOST_EXAMPLES) -> tuple[Pair, ...]:
        return tuple(
            Pair(pair.fail, pair.blackholed, pair.cuts_fabric, **runner.figures(Base(pair.fail)))
            for pair in some[:most]
        )

    return Doubles(
        pairs=pairs,
        pairs_covered=pairs if fits and len(tried) == len(order) else min(int(covered), pairs - 1),
        routed=sum(len(classes.leaders) for classes in batches),
        searched=sum(len(classes.leaders) for classes in inner) + len(wide),
        search_complete=complete and wide_complete,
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


def _fewest_tops(network: Network, fabric: int) -> int:
    """The fewest top switches through which any one BAG switch reaches the fabric."""
    tops = np.bincount(network.bundles.b[network.fabrics[fabric].uplinks.bundles])
    return int(tops[tops > 0].min())


def _inner_pairs(
    singles: Sweep, harmful_alone: set[str], budget: int | None
) -> tuple[list[Classes], bool]:
    """Pairs inside each fabric that some BAG switch reaches through only one or two top switches.

    Elsewhere two cables, cages or switches cannot hide a leaf from a BAG switch.
    """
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
        if network.fabrics[at].shape.one_router or _fewest_tops(network, at) > 2:
            continue
        firsts = classifier.in_fabric(Base(), at).scenarios
        for first in (classifier.selector(firsts, i) for i in range(len(firsts))):
            if first not in harmful_alone:
                batches.append(classifier.in_fabric(Base(fail=(first,)), at))
            if budget and sum(len(batch.leaders) for batch in batches) > budget:
                return batches[:-1], False
    return batches, True


def _largest_share(network: Network, cables: Ints) -> float:
    trunks = [trunk for trunk in network.trunks if trunk.kind != "inside"]
    ends = cables.searchsorted([(trunk.cables.start, trunk.cables.stop) for trunk in trunks])
    return float((np.diff(ends).ravel() / [trunk.links for trunk in trunks]).max())


def _wide_pairs(singles: Sweep, runner: Runner, budget: int | None) -> tuple[list[_Found], bool]:
    """Pairs of planes, routes, halls, feeds and risks that could take all of a span or uplink."""
    classifier = singles.classifier
    network = classifier.network
    shares = [
        0.5 if selection.protected_routes else _largest_share(network, selection.cables)
        for selection in classifier.selections
    ]
    largest = max((share for share in shares if share < 1), default=0)
    large = [at for at, share in enumerate(shares) if 1 - largest <= share < 1]
    candidates = [pair for pair in combinations(large, 2) if sum(shares[at] for at in pair) >= 1]
    # Pairs in one place come first, as they are the likeliest to meet on one trunk.
    named = classifier.named
    candidates.sort(key=lambda pair: named[pair[0]].place != named[pair[1]].place)
    chosen = candidates[: budget and budget // 2]
    failures = [
        union(network, [classifier.selections[at] for at in pair]).cables for pair in chosen
    ]
    (outcomes,) = runner.run("Searching for harmful pairs", [(Base(), failures)])
    pairs = [
        _pair(named[first].selector, named[second].selector, outcomes, at)
        for at, (first, second) in enumerate(chosen)
    ]
    return pairs, len(chosen) == len(candidates)
