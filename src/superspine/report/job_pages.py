"""The pages and JSON files of `train` and `power`."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from superspine.base.units import show_bytes, show_gbps, show_length, show_power, show_time
from superspine.report.charts import Points, line_chart
from superspine.report.job_verdicts import (
    LEAST_GAIN,
    better_ways,
    layouts_verdict,
    power_verdict,
    training_verdict,
)
from superspine.report.rendering import write_page

if TYPE_CHECKING:
    from superspine.workload.layouts import LayoutSearch
    from superspine.workload.power.estimate import PowerEstimate
    from superspine.workload.training import TrainingEstimate


def write_training(name: str, estimate: "TrainingEstimate", folder: Path) -> None:
    steps, in_flight = defaultdict(list), defaultdict(list)
    for point in estimate.step_by_ring:
        steps[show_length(point.length_m)].append((point.ring_gbps, point.step_time_s))
        in_flight[show_length(point.length_m)].append((point.ring_gbps, point.in_flight_bytes))
    titles = "Step time against the ring, by the length of each edge", "Bytes in flight on one edge"
    charts = [
        line_chart(titles[0], "ring", steps, (show_gbps, show_time), log_x=True),
        line_chart(titles[1], "ring", in_flight, (show_gbps, show_bytes), log_x=True),
    ]
    write_page(
        folder,
        "training",
        name,
        estimate,
        charts=charts if steps else [],
        verdict=training_verdict(estimate),
        better_ways=better_ways(estimate),
        least_gain=LEAST_GAIN,
    )


def write_layouts(name: str, search: "LayoutSearch", folder: Path) -> None:
    write_page(folder, "layouts", name, search, verdict=layouts_verdict(search))


def _shifted(series: Mapping[str, Points], start_s: float, unit_s: float) -> dict[str, Points]:
    return {name: [((s - start_s) / unit_s, w) for s, w in own] for name, own in series.items()}


def write_power(name: str, estimate: "PowerEstimate", folder: Path) -> None:
    labels, rating = ("{:g}".format, show_power), {"rating": estimate.feed_rating_w}
    feed, limit = _shifted(estimate.feed_w, 0, 60), _shifted(estimate.gpu_limit_w, 0, 60)
    site = max(estimate.sites, key=lambda site: site.peak_w)
    first_s, _ = site.around_a_fault_w["load"][0]
    near = _shifted(site.around_a_fault_w, first_s, 1)
    charts = [
        line_chart("One feed's load, averaged", "minutes", feed, labels, rating),
        line_chart("Each GPU's limit", "minutes", limit, labels),
        line_chart(f"The job's share of {site.site}: steps, then a fault", "seconds", near, labels),
    ]
    write_page(folder, "power", name, estimate, charts=charts, verdict=power_verdict(estimate))
