"""The whole failure analysis of a design, and its findings."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from superspine.analysis.failures.availability import Availability, AvailabilityStudy, moment_work
from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.doubles import Doubles, start_doubles
from superspine.analysis.failures.fixes import Fix, find_fix
from superspine.analysis.failures.maintenance import Maintenance, start_maintenance
from superspine.analysis.failures.outcomes import studied
from superspine.analysis.failures.platform_losses import PlatformLoss, platform_losses
from superspine.analysis.failures.router import Question
from superspine.analysis.failures.runner import LARGE_CABLES, Runner
from superspine.analysis.failures.singles import KindResult, Sweep
from superspine.analysis.fates import find_fates, troubles
from superspine.analysis.whatif import Case
from superspine.base.findings import Finding, listed
from superspine.base.results import NOT_IN_JSON
from superspine.base.workers import Workers
from superspine.design.design import Design
from superspine.network.network import Network
from superspine.routing.bound import Bound
from superspine.routing.engine import Routed

# At the default rates. It serves only to guess the time left.
OPEN_FAULTS_PER_CABLE = 1e-4
USUAL_PAIRS_PER_FABRIC = 2
LEAST_SAMPLES = 40


@dataclass(frozen=True)
class Effort:
    """How many scenarios each study may route. Counts, not times, so that results repeat."""

    maintenance: int | None
    planes: int | None
    """How many are drained. Each needs its failures sorted into classes again."""
    doubles: int | None
    wide_pairs: int
    samples: int


def _effort(cables: int, exhaustive: bool) -> Effort:
    """A large region's scenarios are dear, so its budgets grow only as its single failures do.

    Its wide faults and sampled moments take more cables, so it gets fewer of those.
    """
    if exhaustive:
        return Effort(maintenance=None, planes=None, doubles=None, wide_pairs=20_000, samples=3000)
    if cables <= LARGE_CABLES:
        return Effort(maintenance=4000, planes=40, doubles=2000, wide_pairs=2000, samples=450)
    return Effort(
        maintenance=max(cables // 1000, 600),
        planes=8,
        doubles=max(cables // 3000, 200),
        wide_pairs=min(1_500_000_000 // cables, 2000),
        samples=min(max(round(360 * (1e6 / cables) ** 1.5), LEAST_SAMPLES), 360),
    )


def _for_traffic(effort: Effort, network: Network) -> Effort:
    """A wide fault, or a moment with many, touches every pair of fabrics that has traffic."""
    share = min(USUAL_PAIRS_PER_FABRIC * len(network.fabrics) / len(network.traffic.pairs()), 1)
    samples = max(round(effort.samples * share), LEAST_SAMPLES)
    return replace(effort, wide_pairs=round(effort.wide_pairs * share), samples=samples)


@dataclass(frozen=True)
class Resilience:
    failures: dict[str, KindResult]
    fixes: dict[str, Fix] = field(metadata=NOT_IN_JSON)
    maintenance: Maintenance
    doubles: Doubles
    availability: Availability
    platforms: dict[str, PlatformLoss]
    hose_bounded: bool
    """Whether the scales in these studies are safe bounds, and not exact."""


def study_resilience(
    design: Design, bound: Bound, workers: Workers, exhaustive: bool
) -> Resilience:
    network, healthy = design.network, bound.routed
    runner = Runner(design.inputs, healthy, workers, studied(network.traffic, exhaustive))
    cables = len(network.cables.bundle)
    effort = _effort(cables, exhaustive)
    if cables > LARGE_CABLES and not exhaustive:
        effort = _for_traffic(effort, network)
    classifier = Classifier(network)
    classes = classifier.classes(Base())
    settings = network.region.availability
    samples = settings.samples or effort.samples
    sampling_work = samples * moment_work(cables * OPEN_FAULTS_PER_CABLE)
    runner.work_to_come = (effort.maintenance or 0) / 2 + sampling_work
    question = Question(runner.traffic, with_ring=True)
    as_built = runner.start_classes("Single failures", [classes], question)
    moments = AvailabilityStudy(classifier, runner, effort.wide_pairs)
    title = "Single failures, with exact weights"
    exact = runner.start_classes(title, [classes], replace(question, exact=True))

    # The workers go on with those while this process chooses what to route next.
    singles = Sweep(classifier, classes, *as_built())
    availability = moments.start(singles, samples, settings.seed)
    runner.work_to_come = 0
    maintenance = start_maintenance(singles, runner, effort.maintenance, effort.planes)
    doubles = start_doubles(singles, runner, effort.doubles)
    failures = singles.by_kind(bound, *exact())
    short = [
        kind for kind in network.region.demand.survive if kind in failures and failures[kind].short
    ]
    named = [name for own in failures.values() for name in (own.worst, own.worst_as_built)]
    for own in () if network.traffic.is_ring else failures.values():
        named += [own.worst_traffic, own.worst_traffic_as_built]
    worst_cases = [name for name in dict.fromkeys(named) if name]
    return Resilience(
        failures=failures,
        platforms=platform_losses(healthy, runner.traffic, worst_cases),
        availability=availability(),
        maintenance=maintenance(),
        doubles=doubles(),
        fixes={kind: find_fix(design, kind, failures[kind], runner) for kind in short},
        hose_bounded=runner.traffic.bounded,
    )


def _effect(routed: Routed) -> str:
    """What is wrong in a state that does not hold."""
    traffic, carried = routed.network.traffic, routed.carried
    if not traffic.is_ring:
        return listed(troubles(find_fates(routed))) or "the hose's safe bound is below its need"
    if carried.scale_left is None:
        return "no two fabrics stay joined"
    if carried.scale_left >= 1:
        return "a fabric is cut off"
    if carried.drops_traffic:
        return "traffic is dropped"
    effect = f"the ring falls to {traffic.show_shortfall(carried.scale_left)}"
    if (routed.exact.carried.scale_left or 0) >= 1:
        effect += ", as the switches round their weights"
    return effect


def resilience_findings(healthy: Routed, resilience: Resilience) -> Iterator[Finding]:
    origin = healthy.network.origin
    for kind, fix in resilience.fixes.items():
        result = resilience.failures[kind]
        effect = _effect(Case((result.first_short or "",)).route(healthy))
        count = f"{kind} failures that are not survived: {result.short:,} of {result.scenarios:,}"
        message = f"{count}; with {result.first_short} down, {effect}"
        yield origin.finding(("demand", "survive"), "not-survived", message, fix.text)

    case = resilience.maintenance.worst
    if case and not case.holds and not resilience.fixes:
        effect = _effect(Case((case.fail,), (case.drain,)).route(healthy))
        message = f"if {case.fail} fails while {case.drain} is drained, {effect}"
        hint = "More planes or a larger maintenance buffer would cover a failure during a drain."
        yield origin.finding(
            ("demand", "maintenance_buffer"), "maintenance-risk", message, hint, "warning"
        )
    for pair in resilience.doubles.blackholes[:1]:
        message = f"two failures can drop traffic, such as {pair.fail[0]} with {pair.fail[1]}"
        hint = "`superspine whatif` explains it, and gives a remedy."
        yield origin.finding(
            ("routing", "aggregation"), "double-blackhole", message, hint, "warning"
        )
    if resilience.hose_bounded:
        cause = "the hose is too large to work out exactly under every failure"
        message = f"{cause}, so the studies of failures give a safe bound for it"
        hint = "The true scale is no lower. `whatif` is exact, and so is --exhaustive."
        yield origin.finding(("demand", "traffic"), "hose-bound", message, hint, "note")
    maintenance, doubles = resilience.maintenance, resilience.doubles
    all_pairs = doubles.pairs_covered == doubles.pairs and doubles.search_complete
    if maintenance.scenarios_covered < maintenance.scenarios or not all_pairs:
        message = (
            "single failures are all covered, but those during maintenance or in pairs are sampled"
        )
        hint = "The report says how many. --exhaustive covers every class."
        yield origin.finding(("demand",), "sampled", message, hint, "note")
