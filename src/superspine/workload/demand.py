"""`demand: {job: FILE}`: the ring that a job needs, worked out before the region is designed."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from superspine.base.units import show_gbps
from superspine.spec.inputs import Inputs, read_inputs


def load_inputs(path: Path, settings: Iterable[str] = (), lock: Path | None = None) -> Inputs:
    return with_job_demand(read_inputs(path, settings, lock))


def with_job_demand(inputs: Inputs) -> Inputs:
    region, origin = inputs.region, inputs.origin
    if region.demand.ring_gbps or region.demand.job is None:
        return inputs
    # Imported here, so that a region with no job never loads the step-time model.
    from superspine.spec.job_file import read_job
    from superspine.workload.step.crossing import Crossing
    from superspine.workload.step.placement import place
    from superspine.workload.step.timing import estimate_step

    placement = place(read_job(Path(origin.file).parent / region.demand.job), inputs)
    crossing = Crossing(placement.workload, estimate_step(placement.workload), len(placement.used))
    if crossing.fabrics < 2:
        message = "this job lies within one fabric, and so asks nothing of the ring"
        raise origin.refusal(("demand", "job"), "bad-value", message, "Give `ring` instead.")
    ring_gbps = float(f"{crossing.needed_gbps:.6g}")
    message = f"the job needs a ring of {show_gbps(ring_gbps)}, over {crossing.fabrics} fabrics"
    hint = "That rests on the assumptions that `superspine train` lists."
    note = origin.finding(("demand", "job"), "job-demand", message, hint, "note")
    demand = region.demand.model_copy(update={"ring_gbps": ring_gbps})
    region = region.model_copy(update={"demand": demand})
    return replace(inputs, region=region, notes=(*inputs.notes, note))
