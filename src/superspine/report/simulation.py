"""The page and the JSON file of `simulate`."""

import re
from pathlib import Path
from typing import Any

from superspine.base.units import show_bytes, show_gbps, show_us
from superspine.report.charts import Chart, line_chart
from superspine.report.rendering import write_page

MOST_POINTS = 200


def _labelled(result: dict[str, Any]) -> dict[str, dict[str, Any]]:
    runs = result.get("runs", [result | {"set": ["the run"]}])
    return {" ".join(re.sub(r"^[^=]*\.", "", change) for change in run["set"]): run for run in runs}


def _finished_by(run: dict[str, Any]) -> list[tuple[float, float]]:
    times = sorted(flow["fct_us"] for flow in run["flows"] if flow["fct_us"] is not None)
    ranks = sorted({*range(0, len(times), len(times) // MOST_POINTS + 1), len(times) - 1} - {-1})
    return [(times[at], (at + step) / len(run["flows"])) for at in ranks for step in (0, 1)]


def _charts(runs: dict[str, dict[str, Any]]) -> list[Chart]:
    over_time = [
        ("Delivered, over all flows", "delivered_gbps", show_gbps),
        ("The deepest queue", "deepest_queue_bytes", show_bytes),
        ("Links paused", "paused_links", lambda count: f"{count:g}"),
        ("Drops so far", "drops", lambda count: f"{count:,.9g}"),
    ]
    charts = [
        line_chart(
            title,
            "time",
            {
                name: [(at["time_us"], at[key]) for at in run["timeline"]]
                for name, run in runs.items()
            },
            (show_us, label),
        )
        for title, key, label in over_time
        if any(at[key] for run in runs.values() for at in run["timeline"])
    ]
    finished = {name: _finished_by(run) for name, run in runs.items()}
    labels = (show_us, "{:.0%}".format)
    return [line_chart("Flows finished", "completion time", finished, labels), *charts]


def write_simulation(name: str, result: dict[str, Any], folder: Path) -> None:
    runs = _labelled(result)
    write_page(folder, "simulation", name, result, runs=runs, charts=_charts(runs))
