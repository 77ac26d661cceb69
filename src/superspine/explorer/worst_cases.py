"""The worst cases that a check has found, each routed again to say what it loses."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

from superspine.analysis.failures.outcomes import figures_of
from superspine.analysis.fates import find_fates
from superspine.analysis.whatif import Case
from superspine.routing.engine import Routed
from superspine.workload.on_region import PlacedJob

Outcome = Literal["cuts off", "short", "holds"]
TITLES = {"power": "power feed", "risk": "shared risk"}


@dataclass(frozen=True)
class WorstCase:
    title: str
    fail: tuple[str, ...]
    drain: tuple[str, ...]
    outcome: Outcome
    required: bool
    """Whether `demand.survive` has its kind."""
    gpus_cut_off: int
    cut_off: tuple[str, ...]
    drops_traffic: bool
    jobs_lost: tuple[str, ...]
    """Those that stall."""
    job_throughput: float | None
    """Of the job that the explorer shows, against its healthy throughput."""
    cases: int | None
    cases_short: int | None
    most_gpus_cut_off: int | None
    """These three are of all the single failures of its kind."""
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    traffic_scale: float | None
    traffic_scale_as_built: float | None


def worst_cases(
    summary: Mapping[str, Any], healthy: Routed, job: PlacedJob | None
) -> list[WorstCase]:
    """Worst first. `summary` is what `check --json` prints."""
    routed = [_route(title, case, kind, healthy, job) for title, case, kind in _named(summary)]
    worst: dict[str, WorstCase] = {}
    for case in sorted(routed, key=_severity):
        worst.setdefault(case.title, case)
    return list(worst.values())


def _named(summary: Mapping[str, Any]) -> Iterator[tuple[str, Case, Mapping[str, Any]]]:
    """Each one's title and selectors; and for a single failure, the results of its kind."""
    for kind, result in summary.get("failures", {}).items():
        if worst := result["worst_traffic_as_built"]:
            yield f"one {TITLES.get(kind, kind)}", Case((worst,)), result
    if case := (summary.get("maintenance") or {}).get("worst"):
        yield "a failure during maintenance", Case((case["fail"],), (case["drain"],)), {}
    doubles = summary.get("doubles") or {}
    if pair := doubles.get("worst"):
        yield "two at once", Case(tuple(pair["fail"])), {}
    titles = {"blackholes": "two that drop traffic", "cutting_off": "two that cut a fabric off"}
    for key, title in titles.items():
        for pair in doubles.get(key, ()):
            yield title, Case(tuple(pair["fail"])), {}


def _route(
    title: str, case: Case, kind: Mapping[str, Any], healthy: Routed, job: PlacedJob | None
) -> WorstCase:
    routed = case.route(healthy)
    outcome: Outcome = "holds" if routed.carried.holds else "short"
    if routed.cut_off:
        outcome = "cuts off"
    jobs = {name: fate for name, fate in find_fates(routed).items() if fate.kind == "job"}
    return WorstCase(
        title=title,
        fail=case.fail,
        drain=case.drain,
        outcome=outcome,
        required=kind.get("must_survive", False),
        gpus_cut_off=routed.gpus_cut_off,
        cut_off=routed.network.fabric_names(routed.cut_off),
        drops_traffic=routed.carried.drops_traffic,
        jobs_lost=tuple(name for name, fate in jobs.items() if fate.lost or fate.dropped),
        job_throughput=job.cost(routed).throughput if job else None,
        cases=kind.get("scenarios"),
        cases_short=kind.get("short"),
        most_gpus_cut_off=kind.get("gpus_cut_off"),
        **figures_of(routed, routed.network.traffic),
    )


def _severity(case: WorstCase) -> tuple[int, float, int]:
    rank = get_args(Outcome).index(case.outcome)
    return rank, case.traffic_scale_as_built or 0, -case.gpus_cut_off
