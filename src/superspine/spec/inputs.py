"""A region file, read and checked."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from superspine.base.findings import InputError
from superspine.spec.borders import read_border_sheets
from superspine.spec.catalog.hardware import Catalog
from superspine.spec.catalog.load import load_catalog
from superspine.spec.document import Document, read_document
from superspine.spec.fields import validate
from superspine.spec.lock import Lock, read_lock
from superspine.spec.overrides import apply_override
from superspine.spec.references import check_references, topology_of
from superspine.spec.region import Region
from superspine.spec.reshape import reshape_backbone
from superspine.workload.demand import with_job_demand


@dataclass(frozen=True)
class Inputs:
    region: Region
    catalog: Catalog
    document: Document
    lock: Lock = field(default_factory=Lock)
    lock_file: str = ""
    allow_moves: bool = False
    """Whether a change that the lock forbids is made anyway, with a warning."""

    def changed(self, settings: Iterable[str]) -> "Inputs":
        new = inputs_from(copy.deepcopy(self.document), settings)
        return replace(self, region=new.region, catalog=new.catalog, document=new.document)


def load_inputs(path: Path, settings: Iterable[str] = (), lock: Path | None = None) -> Inputs:
    inputs = inputs_from(read_document(path), settings)
    return inputs if lock is None else replace(inputs, lock=read_lock(lock), lock_file=str(lock))


def inputs_from(document: Document, settings: Iterable[str] = ()) -> Inputs:
    if not isinstance(document.data, dict):
        hint = "`superspine init` prints one to start from."
        raise document.refusal((), "bad-value", "this is not a region file", hint)
    written_topology = topology_of(document)
    for setting in settings:
        try:
            apply_override(document, setting)
        except InputError as error:
            document.problems.extend(error.findings)
    if topology_of(document) != written_topology:
        reshape_backbone(document)
    read_border_sheets(document)
    catalog = load_catalog(document)
    region = validate(Region, document.data, document)
    if region and not region.demand.ring_gbps and not region.demand.job:
        hint = "Give `ring`, or a `job` to derive it from."
        document.problems.append(
            document.finding(("demand",), "missing-key", "'demand.ring' is missing", hint)
        )
    problems = [*document.problems, *check_references(document)]
    if problems or region is None or catalog is None:
        raise InputError(sorted(dict.fromkeys(problems), key=lambda found: found.line or 0))
    if not region.demand.ring_gbps:
        region = with_job_demand(region, catalog, document)
    return Inputs(region, catalog, document)
