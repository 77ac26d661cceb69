"""A region's single failures as events that slow or stop its job."""

import numpy as np

from superspine.analysis.failures.availability import failure_rates
from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.runner import Runner
from superspine.base.workers import Workers
from superspine.routing.engine import Engine
from superspine.spec.region import FAILURE_KINDS
from superspine.workload.goodput.faults import NetworkFault
from superspine.workload.on_region import PlacedJob

# Slowdowns are rounded to this, so that those that hardly matter need no events.
DIGITS = 4


def network_faults(job: PlacedJob, scheduler: str | None) -> list[NetworkFault]:
    """A failure that routing gets round is assumed to interrupt nothing. Leaves that fail are
    counted among the hosts' own faults. The ring is that of all the region's fabrics."""
    network = job.network
    if len(job.used) < 2:
        return []
    healthy, classes = Engine(network).healthy, Classifier(network).classes(Base())
    with Workers(scheduler) as workers:
        runner = Runner(job.design.inputs, healthy, workers)
        (outcomes,) = runner.run_classes("The region's failures", [classes])
    rates, scenarios = failure_rates(network), classes.scenarios
    healthy_s, merged = job.step_s(healthy.ring_gbps), dict[tuple[float, float, bool], float]()
    for at, kind in enumerate(scenarios.kind):
        if (rate := rates.get(FAILURE_KINDS[kind])) is None:
            continue
        cuts, speed = bool(outcomes.cuts_fabric[at]), 1.0
        if not np.isnan(outcomes.rows[at, 0]):
            speed = min(healthy_s / job.step_s(float(outcomes.ring_gbps[at])), 1)
        if cuts:
            speed *= 1 - outcomes.gpus_cut_off[at] / network.gpus
        key = (rate.repair_s, round(float(speed), DIGITS), cuts)
        if cuts or key[1] < 1:
            merged[key] = merged.get(key, 0) + float(scenarios.count[at]) / rate.mtbf_s
    return [NetworkFault(per_s, *key) for key, per_s in merged.items()]
