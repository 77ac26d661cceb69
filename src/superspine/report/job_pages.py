"""The pages and JSON files of `train` and `power`."""

from pathlib import Path
from typing import Any

from superspine.base.units import show_bytes, show_gbps, show_length, show_power, show_time
from superspine.report.charts import Chart, line_chart
from superspine.report.rendering import write_page


def _ring_charts(summary: dict[str, Any]) -> list[Chart]:
    charts = []
    for title, key, label in (
        ("Step time against the ring, by the length of each edge", "step_time_s", show_time),
        ("Bytes in flight on one edge", "in_flight_bytes", show_bytes),
    ):
        series: dict[str, list[tuple[float, float]]] = {}
        for point in summary["step_by_ring"]:
            series.setdefault(show_length(point["length_m"]), []).append(
                (point["ring_gbps"], point[key])
            )
        if series:
            charts.append(line_chart(title, "ring", series, (show_gbps, label), log_x=True))
    return charts


def write_training(name: str, summary: dict[str, Any], folder: Path) -> None:
    write_page(folder, "training", name, summary, charts=_ring_charts(summary))


def write_power(name: str, summary: dict[str, Any], folder: Path) -> None:
    def minutes(series: dict[str, Any]) -> dict[str, Any]:
        return {
            name: [(time_s / 60, value) for time_s, value in own] for name, own in series.items()
        }

    labels, rating = ("{:g}".format, show_power), {"rating": summary["feed_rating_w"]}
    site = max(summary["sites"], key=lambda site: site["peak_w"])
    first_s = site["around_a_fault_w"]["load"][0][0]
    near = {
        key: [(t - first_s, w) for t, w in own] for key, own in site["around_a_fault_w"].items()
    }
    charts = [
        line_chart(
            "One feed's load, averaged", "minutes", minutes(summary["feed_w"]), labels, rating
        ),
        line_chart("Each GPU's limit", "minutes", minutes(summary["gpu_limit_w"]), labels),
        line_chart(f"{site['site']}: steps, then a fault", "seconds", near, labels),
    ]
    write_page(folder, "power", name, summary, charts=charts)
