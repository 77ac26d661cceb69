"""A job file as read: the job, its GPU's figures, and every constant behind a result."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from superspine.spec.catalog.accelerators import Efficiency, Figures, Hardware, accelerators
from superspine.spec.catalog.load import built_in
from superspine.spec.document import Document, section
from superspine.spec.fields import Model, validate
from superspine.spec.job import Job, Section
from superspine.spec.overrides import changed_copy, read_changed
from superspine.spec.region import Region


@dataclass(frozen=True)
class Constant:
    key: str
    value: str | None
    yours: bool
    about: str

    @property
    def assumed(self) -> bool:
        return "assumed" in self.about.lower() and not self.yours


class JobFile:
    def __init__(self, document: Document) -> None:
        self._document, self.origin = document, document.origin
        model = document.data.get("model")
        self.model_path = model if isinstance(model, str) else None

    @cached_property
    def job(self) -> Job:
        data = self._document.data
        if self.model_path is not None:
            data = data | {"model": None}
        job = validate(Job, data, self._document)
        if job is None or self._document.problems:
            raise self._document.refused()
        return job

    def changed(self, settings: Iterable[str]) -> "JobFile":
        return JobFile(changed_copy(self._document, settings))

    def figures(self, gpu: str, link_gbps: float | None) -> tuple[Hardware, Efficiency]:
        """The catalogue's, with this file's laid over them."""
        entry, networked = accelerators().gpus[gpu], built_in()["gpus"][gpu]
        figures = {"link": f"{link_gbps:f}G" if link_gbps else networked["link"]}
        figures |= {"host": networked.get("per_host", "8"), **entry.figures, **self.job.hardware}
        constants = accelerators().generations[entry.generation].figures | self.job.efficiency
        hardware = validate(Hardware, figures, self._document, ("hardware",))
        efficiency = validate(Efficiency, constants, self._document, ("efficiency",))
        if hardware is None or efficiency is None:
            raise self._document.refused()
        return hardware, efficiency

    def constants(self, values: Model, path: str, usual: Figures) -> Iterator[Constant]:
        """Those of the section at that dotted path. `usual` has the catalogue's for it."""
        written = section(self._document.data, *path.split("."))
        for name, field in type(values).model_fields.items():
            key, value = field.alias or name, getattr(values, name)
            if isinstance(value, Section):
                yield from self.constants(value, f"{path}.{key}", Figures())
            elif not isinstance(value, tuple):
                default = field.default if isinstance(field.default, str) else value
                shown = written.get(key) or usual.figures.get(key, default)
                about = " ".join((field.description or "").split())
                if key in usual.figures:
                    about = f"{about} ({usual.source})".strip()
                yield Constant(f"{path}.{key}", _text(shown), written.get(key) is not None, about)


def _text(value: object) -> str | None:
    if value is None:
        return None
    return f"{value:g}" if isinstance(value, float) else str(value)


def read_job(path: Path, settings: Iterable[str] = ()) -> JobFile:
    return JobFile(read_changed(path, settings, "job", "llama-405b"))


def split_settings(settings: Iterable[str], has_region: bool) -> tuple[list[str], list[str]]:
    """Those for the job and those for its region, whose files share no key but `version`."""
    own, others = list[str](), list[str]()
    for setting in settings:
        key = re.split(r"[.=\[]", setting.strip())[0]
        (others if has_region and key in Region.model_fields else own).append(setting)
    return own, others
