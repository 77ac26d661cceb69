"""The built-in catalogue, with a region file's additions laid over it."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from superspine.base.findings import Finding, listed, suggest
from superspine.spec.catalog.hardware import Catalog, Chip, Switch
from superspine.spec.document import Document, read_document, section
from superspine.spec.fields import Model, validate
from superspine.spec.origin import KeyPath

USER_SOURCE = "the region file"
# The rest of a built-in platform's abilities are fixed by what its exporter writes.
ADJUSTABLE_ABILITIES = ("rounding", "weight_steps", "max_paths", "reads", "sources")
MAY_LACK_FIGURES: dict[str, type[Model]] = {"switches": Switch, "chips": Chip}


@cache
def built_in() -> dict[str, Any]:
    hardware, platforms = (
        section(read_document(Path(__file__).with_name(name)).data)
        for name in ("hardware.yaml", "platforms.yaml")
    )
    return hardware | {"platforms": platforms}


def load_catalog(document: Document) -> Catalog | None:
    """The catalogue, or None with the causes added to the document's problems."""
    additions = section(document.data, "catalog")
    data = _overlaid(built_in(), additions)
    for kind in ("gpus", "chips", "switches", "platforms", "optics"):
        for name, entry in section(additions, kind).items():
            _credit_user(data[kind][name], entry)
    for kind in ("fibre", "line_system"):
        _credit_user(data[kind], additions.get(kind))
    uses = _uses(document, data)
    document.problems.extend(_check_names(document, uses))
    document.problems.extend(_check_abilities(document))
    document.problems.extend(_ask_for_figures(document, data, uses))
    return validate(Catalog, _complete_part(data), document, at=("catalog",))


@cache
def built_in_catalog() -> Catalog:
    return Catalog.model_validate(_complete_part(built_in()))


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


Use = tuple[KeyPath, dict[str, Any], list[str]]
"""Where the file may name an entry, the mapping that holds that key, and the names it may give."""


def _uses(document: Document, data: dict[str, Any]) -> list[Use]:
    switches, systems = section(data, "switches"), list(section(data, "platforms"))
    families = {str(section(switch).get("family")) for switch in switches.values()} - {"None"}
    of_fabric = {"gpu": list(section(data, "gpus")), "os": systems}
    of_fabric |= {"leaf_model": list(switches), "spine_model": list(switches)}
    of_bag = {"chassis": [*switches, *sorted(families)], "os": systems}
    of_switch = {"chip": list(section(data, "chips")), "os": systems}

    holders: list[tuple[KeyPath, Any, dict[str, list[str]]]] = []
    for name, fabric_type in section(document.data, "fabric_types").items():
        holders.append((("fabric_types", name), fabric_type, of_fabric))
    holders.append((("bag",), section(document.data, "bag"), of_bag))
    for name, site in section(document.data, "sites").items():
        holders.append((("sites", name, "bag"), section(site, "bag"), of_bag))
    for name, switch in switches.items():
        holders.append((("catalog", "switches", name), switch, of_switch))
    return [
        ((*path, key), section(holder), choices)
        for path, holder, keys in holders
        for key, choices in keys.items()
    ]


def _check_names(document: Document, uses: list[Use]) -> Iterator[Finding]:
    for path, holder, choices in uses:
        key = str(path[-1])
        value = holder.get(key)
        if not isinstance(value, str) or value in choices:
            continue
        same = [choice for choice in choices if choice.casefold() == value.strip().casefold()]
        if same:
            holder[key] = same[0]
        else:
            message = f"the catalogue has no {value!r} to use as '{key}'"
            yield document.finding(path, "unknown-name", message, suggest(value, choices))


def _check_abilities(document: Document) -> Iterator[Finding]:
    for name, entry in section(document.data, "catalog", "platforms").items():
        path = ("catalog", "platforms", name)
        if name != name.lower():
            message = f"the platform's name {name!r} has capitals"
            yield document.finding(path, "bad-value", message, f"Write {name.lower()}.")
        for key in section(entry) if name in built_in()["platforms"] else ():
            if key not in ADJUSTABLE_ABILITIES:
                message = f"'{key}' of the built-in platform {name} cannot be changed"
                hint = f"Change only {listed(ADJUSTABLE_ABILITIES, 5)}, or add a platform."
                yield document.finding((*path, key), "bad-value", message, hint)


def _missing_figures(data: dict[str, Any], kind: str, name: str) -> list[str]:
    """Of a built-in entry. An entry that the user adds is validated like the rest of the file."""
    if name not in built_in()[kind]:
        return []
    fields = MAY_LACK_FIGURES[kind].model_fields
    required = [field.alias or key for key, field in fields.items() if field.is_required()]
    entry = section(data, kind).get(name)
    if not isinstance(entry, dict):
        return []
    return [f"catalog.{kind}.{name}.{key}" for key in required if entry.get(key) is None]


def _lacks(data: dict[str, Any], switch: str) -> list[str]:
    chip = str(section(data, "switches", switch).get("chip"))
    return _missing_figures(data, "switches", switch) + _missing_figures(data, "chips", chip)


def _ask_for_figures(
    document: Document, data: dict[str, Any], uses: list[Use]
) -> Iterator[Finding]:
    for path, holder, _ in uses:
        name = holder.get(str(path[-1]))
        if path[-1] not in ("chassis", "leaf_model", "spine_model") or not isinstance(name, str):
            continue
        switches = section(data, "switches")
        family = [model for model in switches if section(switches, model).get("family") == name]
        missing = dict.fromkeys(key for model in [name, *family] for key in _lacks(data, model))
        if missing:
            message = f"no public figure was found for {', '.join(missing)}, which {name} needs"
            hint = "Take each from the data sheet, and add it to the region file under that key."
            yield document.finding(path, "missing-figure", message, hint)


def _complete_part(data: dict[str, Any]) -> dict[str, Any]:
    """Without the entries that lack a figure, which only matters to a region that uses them."""
    complete = dict(data)
    for kind in MAY_LACK_FIGURES:
        if isinstance(data[kind], dict):
            complete[kind] = {
                name: entry
                for name, entry in data[kind].items()
                if not (
                    _lacks(data, name) if kind == "switches" else _missing_figures(data, kind, name)
                )
            }
    return complete
