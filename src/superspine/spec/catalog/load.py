"""The built-in catalogue, with a region file's additions laid over it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from superspine.base.findings import Finding, suggest
from superspine.spec.catalog.hardware import Catalog
from superspine.spec.document import Document, read_document
from superspine.spec.fields import validate
from superspine.spec.origin import KeyPath
from superspine.spec.references import section

USER_SOURCE = "the region file"


@cache
def built_in() -> dict[str, Any]:
    return section(read_document(Path(__file__).with_name("hardware.yaml")).data)


def load_catalog(document: Document) -> Catalog | None:
    """The catalogue, or None with the causes added to the document's problems."""
    additions = section(document.data, "catalog")
    data = _overlaid(built_in(), additions)
    for kind in ("gpus", "chips", "switches", "optics"):
        for name, entry in section(additions, kind).items():
            _credit_user(data[kind][name], entry)
    _credit_user(data["fibre"], additions.get("fibre"))
    document.problems.extend(_check_names(document, data))
    return validate(Catalog, data, document, at=("catalog",))


@cache
def built_in_catalog() -> Catalog:
    return Catalog.model_validate(built_in())


def _overlaid(base: Any, changes: Any) -> Any:
    if changes is None:
        return base
    if not isinstance(changes, dict):
        return changes
    merged = dict(section(base))
    for key, value in changes.items():
        merged[key] = _overlaid(merged.get(key), value)
    return merged


def _credit_user(merged: Any, entry: Any) -> None:
    if isinstance(entry, dict):
        own = {key: USER_SOURCE for key in entry if key != "sources"}
        merged["sources"] = {**section(merged, "sources"), **own, **section(entry, "sources")}


def _check_names(document: Document, data: dict[str, Any]) -> Iterator[Finding]:
    switches = section(data, "switches")
    families = {str(section(switch).get("family")) for switch in switches.values()} - {"None"}
    chassis = [*switches, *sorted(families)]
    uses: list[tuple[KeyPath, Any, list[str]]] = []
    for name, fabric_type in section(document.data, "fabric_types").items():
        uses.append((("fabric_types", name, "gpu"), fabric_type, list(section(data, "gpus"))))
        uses.append((("fabric_types", name, "leaf_model"), fabric_type, list(switches)))
        uses.append((("fabric_types", name, "spine_model"), fabric_type, list(switches)))
    uses.append((("bag", "chassis"), section(document.data, "bag"), chassis))
    for name, site in section(document.data, "sites").items():
        uses.append((("sites", name, "bag", "chassis"), section(site, "bag"), chassis))
    for name, switch in switches.items():
        uses.append((("catalog", "switches", name, "chip"), switch, list(section(data, "chips"))))

    for path, holder, choices in uses:
        value = section(holder).get(str(path[-1]))
        if not isinstance(value, str) or value in choices:
            continue
        same = [choice for choice in choices if choice.casefold() == value.casefold()]
        if same:
            holder[path[-1]] = same[0]
        else:
            message = f"the catalogue has no {value!r} to use as '{path[-1]}'"
            yield document.finding(path, "unknown-name", message, suggest(value, choices))
