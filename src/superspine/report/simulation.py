"""The page and the JSON file of `simulate`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from superspine.base.findings import Finding, by_severity, listed
from superspine.base.units import plural, show_bytes, show_gbps, show_us
from superspine.packets.remedies import Remedy, harm
from superspine.packets.results import PacketRun
from superspine.packets.sweep import Runs
from superspine.report.charts import Chart, line_chart
from superspine.report.rendering import write_page
from superspine.report.verdicts import Step, Verdict, first_error, in_words, step_for
from superspine.spec.origin import set_flags

MOST_POINTS = 200
# No run is drawn on less than this share of a plot's time axis.
LEAST_OF_AXIS = 1 / 3
# Runs that end within this share of each other are as fast.
SAME_TIME = 0.01


@dataclass(frozen=True)
class Run:
    number: int
    varied: tuple[str, ...]
    result: PacketRun

    @property
    def name(self) -> str:
        return f"run {self.number}" if self.varied else "the run"

    @property
    def settings(self) -> str:
        return ", ".join(map(in_words, self.varied))

    @property
    def label(self) -> str:
        return f"{self.name}: {self.settings}" if self.varied else self.name

    @property
    def duration_us(self) -> float:
        return max((at.time_us for at in self.result.timeline), default=0)


def _finished_by(run: PacketRun) -> list[tuple[float, float]]:
    times = run.completion_times_us
    ranks = sorted({*range(0, len(times), len(times) // MOST_POINTS + 1), len(times) - 1} - {-1})
    return [(times[at], (at + step) / len(run.flows)) for at in ranks for step in (0, 1)]


def _short_count(count: float) -> str:
    return f"{count / 1e6:g}M" if count >= 1e6 else f"{count:,g}"


def _charts(runs: Sequence[Run]) -> Iterator[Chart]:
    finished = {run.label: _finished_by(run.result) for run in runs}
    if any(finished.values()):
        yield line_chart("Flows finished", "completion time", finished, (show_us, "{:.0%}".format))
    for title, value, label in (
        ("Delivered, over all flows", attrgetter("delivered_gbps"), show_gbps),
        ("The deepest queue", attrgetter("deepest_queue_bytes"), show_bytes),
        ("Links paused", attrgetter("paused_links"), "{:g}".format),
        ("Drops so far", attrgetter("drops"), _short_count),
    ):
        series = {
            run.label: [(at.time_us, value(at)) for at in run.result.timeline] for run in runs
        }
        if any(y for points in series.values() for _, y in points):
            yield line_chart(title, "time", series, (show_us, label))


def _alike_in_time(runs: Sequence[Run]) -> list[list[Run]]:
    groups: list[list[Run]] = []
    for run in sorted(runs, key=attrgetter("duration_us")):
        if not groups or groups[-1][0].duration_us < run.duration_us * LEAST_OF_AXIS:
            groups.append([])
        groups[-1].append(run)
    return [sorted(group, key=attrgetter("number")) for group in groups]


def _plots(runs: Sequence[Run]) -> Iterator[tuple[str, list[Chart]]]:
    """Each group's heading and plots. A stuck or far longer run would flatten the others."""
    finished = [run for run in runs if not run.result.unfinished]
    stuck = [run for run in runs if run.result.unfinished]
    for ending, alike in (("Finished", finished), ("Stuck", stuck)):
        for group in _alike_in_time(alike):
            names = group[0].label if len(group) == 1 else listed((own.name for own in group), 12)
            yield f"{ending}, {names}", list(_charts(group))


def _outcome(runs: Sequence[PacketRun]) -> str:
    drops = sum(run.drops for run in runs)
    dropped = f"{plural(drops, 'packet')} dropped" if drops else "nothing dropped"
    if unfinished := sum(run.unfinished for run in runs):
        return f"{plural(unfinished, 'flow')} did not finish, with {dropped}"
    last_us = max(run.last_finish_us or 0 for run in runs)
    return f"every flow finished within {show_us(last_us)}, with {dropped}"


def _step_for(finding: Finding) -> Step:
    """The simulator's hints explain these two, and do not say what to do."""
    if finding.code == "pfc-deadlock":
        cure = "Change the links or the routes, so that no ring of buffers is left."
        return Step(f"{cure} A watchdog only breaks the ring by dropping.")
    if finding.code == "unfinished":
        return Step("Find where the flows stop, in the plots and the busiest links below.")
    return step_for(finding)


def _harmed_verdict(runs: Sequence[Run], worst: Run, remedy: Remedy | None) -> Verdict:
    findings = [found for run in runs for found in run.result.findings]
    outcome = _outcome([worst.result])
    headline = first_error(worst.result.findings) or f"Packets were lost: {outcome}."
    detail = ""
    if worst.varied:
        harmed = sum(any(harm(run.result)) for run in runs)
        count = f"{harmed:,} of {plural(len(runs), 'run')} had drops or an error"
        detail = f"That is {worst.name}, where {worst.settings}. {count}."
    steps = []
    if remedy:
        words = f"Use what was run and did better: {_outcome(remedy.runs)}."
        steps.append(Step(words, set_flags(remedy.set)))
    if remedy is None or any(any(harm(run)) for run in remedy.runs):
        left = remedy.runs[0] if remedy else worst.result
        steps += map(_step_for, by_severity(left.findings))
    return Verdict(headline, detail, steps, findings)


def _clean_verdict(runs: Sequence[Run]) -> Verdict:
    findings = [found for run in runs for found in run.result.findings]
    ranked = sorted(runs, key=lambda run: run.result.last_finish_us or 0)
    fastest, slowest = ranked[0], ranked[-1]
    least_us, most_us = fastest.result.last_finish_us or 0, slowest.result.last_finish_us or 0
    headline = f"Nothing was dropped, and every flow finished within {show_us(most_us)}."
    detail, step = "", Step("Nothing here needs mending. Try a heavier load, or another seed.")
    if most_us > least_us * (1 + SAME_TIME):
        detail = f"The slowest is {slowest.name}, where {slowest.settings}."
        words = f"Take the fastest, {fastest.name}, which finished in {show_us(least_us)}."
        step = Step(words, set_flags(fastest.varied))
    return Verdict(headline, detail, [step], findings)


def write_simulation(name: str, result: Runs, remedy: Remedy | None, folder: Path) -> None:
    runs = [Run(number, varied, run) for number, (varied, run) in enumerate(result.runs, 1)]
    worst = max(runs, key=lambda run: harm(run.result))
    if any(harm(worst.result)):
        verdict = _harmed_verdict(runs, worst, remedy)
    else:
        verdict = _clean_verdict(runs)
    plots = list(_plots(runs))
    write_page(
        folder, "simulation", name, result.to_json(), runs=runs, verdict=verdict, plots=plots
    )
