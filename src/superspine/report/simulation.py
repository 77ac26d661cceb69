"""The page and the JSON file of `simulate`."""

import re
from operator import attrgetter
from pathlib import Path

from superspine.base.units import show_bytes, show_gbps, show_us
from superspine.packets.results import PacketRun
from superspine.packets.sweep import Runs
from superspine.report.charts import Chart, line_chart
from superspine.report.rendering import write_page

MOST_POINTS = 200


def _finished_by(run: PacketRun) -> list[tuple[float, float]]:
    times = run.completion_times_us
    ranks = sorted({*range(0, len(times), len(times) // MOST_POINTS + 1), len(times) - 1} - {-1})
    return [(times[at], (at + step) / len(run.flows)) for at in ranks for step in (0, 1)]


def _charts(runs: dict[str, PacketRun]) -> list[Chart]:
    finished = {name: _finished_by(run) for name, run in runs.items()}
    charts = [line_chart("Flows finished", "completion time", finished, (show_us, "{:.0%}".format))]
    for title, value, label in (
        ("Delivered, over all flows", attrgetter("delivered_gbps"), show_gbps),
        ("The deepest queue", attrgetter("deepest_queue_bytes"), show_bytes),
        ("Links paused", attrgetter("paused_links"), "{:g}".format),
        ("Drops so far", attrgetter("drops"), "{:,.9g}".format),
    ):
        series = {n: [(at.time_us, value(at)) for at in run.timeline] for n, run in runs.items()}
        if any(y for points in series.values() for _, y in points):
            charts.append(line_chart(title, "time", series, (show_us, label)))
    return charts


def write_simulation(name: str, result: Runs, folder: Path) -> None:
    runs = {
        " ".join(re.sub(r"^[^=]*\.", "", change) for change in varied) or "the run": run
        for varied, run in result.runs
    }
    values = {"runs": runs, "charts": _charts(runs), "findings": result.findings}
    write_page(folder, "simulation", name, result.to_json(), **values)
