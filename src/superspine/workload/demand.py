"""`demand: {job: FILE}`: the ring that a job needs of this region."""

from pathlib import Path

from superspine.base.units import show_gbps
from superspine.design.fabrics import shape_of
from superspine.spec.catalog.hardware import Catalog
from superspine.spec.document import Document
from superspine.spec.region import Region
from superspine.workload.step.crossing import Crossing
from superspine.workload.step.placement import FabricSize, place
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import read_job


def fabric_sizes(region: Region, catalog: Catalog) -> list[FabricSize]:
    """In ring order."""
    shapes = {name: shape_of(spec, catalog, None) for name, spec in region.fabric_types.items()}
    return [
        FabricSize(
            name, shapes[f.type].gpus, region.fabric_types[f.type].gpu, shapes[f.type].gpu_gbps
        )
        for site in region.sites.values()
        for name, f in site.fabrics.items()
    ]


def with_job_demand(region: Region, catalog: Catalog, document: Document) -> Region:
    assert region.demand.job is not None
    job = read_job(Path(document.file).parent / region.demand.job)
    placement = place(job, fabric_sizes(region, catalog))
    crossing = Crossing(placement.workload, estimate_step(placement.workload), len(placement.used))
    if crossing.fabrics < 2:
        message = "this job lies within one fabric, and so asks nothing of the ring"
        raise document.refusal(("demand", "job"), "bad-value", message, "Give `ring` instead.")
    ring_gbps = float(f"{crossing.needed_gbps:.6g}")
    message = f"the job needs a ring of {show_gbps(ring_gbps)}, over {crossing.fabrics} fabrics"
    hint = "That rests on the assumptions that `superspine train` lists."
    document.notes[:] = [note for note in document.notes if note.code != "job-demand"]
    document.notes.append(document.finding(("demand", "job"), "job-demand", message, hint, "note"))
    return region.model_copy(
        update={"demand": region.demand.model_copy(update={"ring_gbps": ring_gbps})}
    )
