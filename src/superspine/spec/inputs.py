"""A region file, read and checked."""

import copy
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import yaml

from superspine.base.findings import Finding, InputError
from superspine.spec.borders import read_border_sheets
from superspine.spec.catalog.hardware import Catalog
from superspine.spec.catalog.load import load_catalog
from superspine.spec.document import Document, read_document
from superspine.spec.fields import validate
from superspine.spec.lock import Lock, read_lock
from superspine.spec.origin import KeyPath, Origin
from superspine.spec.overrides import apply_override
from superspine.spec.references import check_references, topology_of
from superspine.spec.region import Region
from superspine.spec.reshape import reshape_backbone

Edit = str | list["Edit"] | dict[str, "Edit"] | None
"""A value as a user would write it. None removes the key."""


@dataclass(frozen=True)
class Inputs:
    """If `demand.job` sets the ring, it is 0 here until the job's need has been put in."""

    region: Region
    catalog: Catalog
    notes: tuple[Finding, ...]
    _document: Document
    lock: Lock = field(default_factory=Lock)
    lock_file: str = ""
    allow_moves: bool = False
    """Whether a change that the lock forbids is made anyway, with a warning."""

    @property
    def origin(self) -> Origin:
        return self._document.origin

    def changed(self, settings: Iterable[str]) -> "Inputs":
        new = _checked(copy.deepcopy(self._document), settings)
        return replace(new, lock=self.lock, lock_file=self.lock_file, allow_moves=self.allow_moves)

    def edited(self, edits: Mapping[KeyPath, Edit]) -> "Inputs":
        """Another region, with no lock. It keeps this ring, and so needs no job file."""
        document = copy.deepcopy(self._document)
        document.data["demand"] |= {"ring": f"{self.region.demand.ring_gbps:f}G", "job": None}
        for (*steps, key), value in edits.items():
            node = document.data
            for step in steps:
                if isinstance(node, dict) and node.get(step) is None:
                    node[step] = {}
                node = node[step]
            node[key] = value
            if value is None:
                del node[key]
        return _checked(document, ())

    def as_yaml(self) -> str:
        """A region file that names no other file."""
        text = yaml.safe_dump(self.edited({})._document.data, sort_keys=False)
        return re.sub(r" null$", "", text, flags=re.MULTILINE)


def read_inputs(path: Path, settings: Iterable[str] = (), lock: Path | None = None) -> Inputs:
    inputs = _checked(read_document(path), settings)
    return inputs if lock is None else replace(inputs, lock=read_lock(lock), lock_file=str(lock))


def _checked(document: Document, settings: Iterable[str]) -> Inputs:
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
        message = "'demand.ring' is missing"
        document.problems.append(document.finding(("demand",), "missing-key", message, hint))
    document.problems.extend(check_references(document))
    if document.problems or region is None or catalog is None:
        raise document.refused()
    return Inputs(region, catalog, tuple(document.notes), document)
