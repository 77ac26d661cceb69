"""Every constant behind a result, with the key that overrides it."""

from collections.abc import Iterator, Sequence
from typing import Any

from superspine.spec.catalog.accelerators import accelerators
from superspine.spec.fields import Model
from superspine.spec.job import Section
from superspine.spec.references import section
from superspine.workload.step.workload import Workload


def _text(value: object) -> str | None:
    if value is None:
        return None
    return f"{value:g}" if isinstance(value, float) else str(value)


def _rows(
    values: Model, written: dict[str, Any], usual: dict[str, Any], path: str, source: str
) -> Iterator[dict[str, Any]]:
    for name, field in type(values).model_fields.items():
        key, value = field.alias or name, getattr(values, name)
        if isinstance(value, Section):
            yield from _rows(value, section(written, key), {}, f"{path}.{key}", source)
        elif not isinstance(value, tuple):
            default = field.default if isinstance(field.default, str) else value
            shown = written.get(key) or usual.get(key, default)
            about = " ".join((field.description or "").split())
            yield {
                "key": f"{path}.{key}",
                "value": _text(shown),
                "yours": written.get(key) is not None,
                "about": f"{about} ({source})".strip() if key in usual else about,
            }


def list_constants(workload: Workload, sections: Sequence[str]) -> list[dict[str, Any]]:
    known = accelerators()
    entries = {
        "hardware": known["gpus"][workload.gpu],
        "efficiency": known["generations"][workload.generation],
    }
    networked = {"link": f"{workload.hardware.link_gbps:g}G"}
    rows: list[dict[str, Any]] = []
    for name in sections:
        entry = entries.get(name, {"figures": {}, "source": ""})
        values = getattr(workload if name in entries else workload.job, name)
        rows += _rows(
            values,
            section(workload.document.data, name),
            networked | entry["figures"],
            name,
            entry["source"],
        )
    return rows
