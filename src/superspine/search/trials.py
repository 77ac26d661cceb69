"""Trying one candidate: first by what is quick to see, and then under every required failure.

Each miss is an error that `check` would give too, but for doubts and moves.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from superspine.analysis.checks.healthy import check_design
from superspine.analysis.checks.table_sizes import check_tables
from superspine.analysis.failures.classes import Classifier
from superspine.analysis.failures.outcomes import studied
from superspine.analysis.failures.required import Worst, worst_of
from superspine.analysis.failures.scenarios import named_faults
from superspine.base.findings import Finding, InputError
from superspine.base.workers import Workers
from superspine.design.costs import WholeCost
from superspine.design.design import Design, design_region
from superspine.design.lock.moves import first_move
from superspine.design.parts import Part, cards_in, switch_part
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.routing.engine import Engine, Routed
from superspine.spec.inputs import Inputs
from superspine.spec.region import FAILURE_KINDS, FailureKind

# The fewest and widest failures come first.
ROUNDS: tuple[tuple[FailureKind, ...], ...] = (
    ("duct", "risk", "hall", "power", "plane", "route"),
    ("device", "card"),
    ("cage", "cable"),
)
KINDS_IN_ORDER = [kind for kinds in ROUNDS for kind in kinds]
MOST_PROBES_OF_A_KIND = 8


class Stage(IntEnum):
    BUILT = 0
    CHECKED = 1
    ROUTED = 2
    FAILED = 3


@dataclass(frozen=True)
class Miss:
    stage: Stage
    findings: tuple[Finding, ...]
    failure: Worst | None = None

    @property
    def nearness(self) -> tuple[float, ...]:
        """The higher, the more of the requirements it is known to meet."""
        if self.failure:
            return self.stage, KINDS_IN_ORDER.index(self.failure.kind), self.failure.scale
        return self.stage, -len(self.findings)


@dataclass(frozen=True)
class Hopeful:
    """It has been built and priced, and nothing quick refutes it."""

    cost: WholeCost
    power_w: float
    bag_hardware: Counter[Part]
    """The switches and cards of its BAG layers."""
    other_parts: Counter[Part]


@dataclass(frozen=True)
class Passed:
    worst: Worst | None
    """Of the failures that it must survive."""


def screen(inputs: Inputs, doubts: frozenset[str], suspects: Sequence[Worst]) -> Hopeful | Miss:
    """`doubts` are warnings that rule it out too. `suspects` have refuted other candidates."""
    try:
        design = design_region(inputs)
        found = [*check_design(design), *check_tables(design.network)]
    except InputError as error:
        return Miss(Stage.BUILT, error.findings)
    errors = [own for own in found if own.severity == "error" or is_doubt(own, doubts)]
    if errors:
        return Miss(Stage.CHECKED, tuple(errors))
    healthy, traffic = Engine(design.network).healthy, design.network.traffic
    if not healthy.carried.holds:
        message = (
            f"with nothing down, the {traffic.noun} gets only {traffic.show(healthy.carried.scale)}"
        )
        short = inputs.origin.finding(traffic.path, "traffic-short", message)
        return Miss(Stage.ROUTED, (short,))
    if miss := _probe(healthy, [*_names(suspects), *_wide_faults(design.network)]):
        return miss
    if inputs.lock.sites and (move := first_move(design)):
        hint = "`superspine diff` plans a change that moves things."
        return Miss(Stage.BUILT, (inputs.origin.finding((), "locked", move, hint),))
    hardware = _bag_hardware(design.network)
    return Hopeful(design.cost, design.power_w, hardware, Counter(design.parts) - hardware)


def _bag_hardware(network: Network) -> Counter[Part]:
    parts: Counter[Part] = Counter()
    for site in network.sites:
        first = site.devices.start
        parts[switch_part(site.name, site.model, network.switch(first))] = site.grid.count
        for card, cards in cards_in(network, first).items():
            parts[card] = cards * site.grid.count
    return parts


def is_doubt(finding: Finding, doubts: frozenset[str]) -> bool:
    return finding.severity == "warning" and finding.code in doubts


def prove(inputs: Inputs, suspects: Sequence[Worst], workers: Workers) -> Passed | Miss:
    """For one that has been screened."""
    design = design_region(inputs)
    healthy = Engine(design.network).healthy
    if healthy.carried.scale_left is None:
        return Passed(None)
    if miss := _probe(healthy, _names(suspects)):
        return miss
    found = []
    for worst in _worst_of_each_round(design, healthy, workers):
        if worst.scale < 1:
            return _not_survived(design.network, worst)
        found.append(worst)
    return Passed(min(found, key=lambda worst: worst.scale, default=None))


def _worst_of_each_round(design: Design, healthy: Routed, workers: Workers) -> Iterator[Worst]:
    network = design.network
    classifier, traffic = Classifier(network), studied(network.traffic, exhaustive=False)
    for kinds in ROUNDS:
        required = [kind for kind in kinds if kind in network.region.demand.survive]
        if required and (
            worst := worst_of(required, design, healthy, classifier, workers, traffic, "Proving")
        ):
            yield worst


def _names(suspects: Sequence[Worst]) -> list[tuple[FailureKind, str]]:
    return [(own.kind, own.selector) for own in suspects]


def _wide_faults(network: Network) -> Iterator[tuple[FailureKind, str]]:
    """The first hall, feed and plane of each site, the first route of each span, and so on."""
    firsts: dict[FailureKind, dict[str, str]] = {kind: {} for kind in ROUNDS[0]}
    for fault in named_faults(network):
        firsts.get(FAILURE_KINDS[fault.kind], {}).setdefault(fault.place, fault.selector)
    for kind, selectors in firsts.items():
        yield from ((kind, own) for own in list(selectors.values())[:MOST_PROBES_OF_A_KIND])


def _probe(healthy: Routed, faults: Sequence[tuple[FailureKind, str]]) -> Miss | None:
    network = healthy.network
    if healthy.carried.scale_left is None:
        return None
    traffic = studied(network.traffic, exhaustive=False)
    required = [own for own in dict.fromkeys(faults) if own[0] in network.region.demand.survive]
    for kind, selector in sorted(required, key=lambda own: KINDS_IN_ORDER.index(own[0])):
        try:
            cables = select(network, [selector]).cables
        except InputError:
            continue  # This candidate has no such thing.
        carried = healthy.after(cables).carry(traffic)
        if not carried.holds:
            return _not_survived(network, Worst(kind, selector, carried.scale or 0))
    return None


def _not_survived(network: Network, worst: Worst) -> Miss:
    traffic = network.traffic
    effect = "some traffic has no way"
    if worst.scale:
        effect = f"the {traffic.noun} gets only {traffic.show(worst.scale)}"
    message = f"with {worst.selector} down, {effect}"
    found = network.origin.finding(("demand", "survive"), "not-survived", message)
    return Miss(Stage.FAILED, (found,), worst)
