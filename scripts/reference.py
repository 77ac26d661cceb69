"""Write docs/reference from the source, and the tables of docs/platforms.md."""

import ast
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from finding_codes import MEANINGS
from platform_tables import sources_page, with_tables
from pydantic import BaseModel
from pydantic.fields import FieldInfo

import superspine
from superspine.base import units
from superspine.spec.dimmer import DimmerFile
from superspine.spec.inventory import Inventory
from superspine.spec.job import Job
from superspine.spec.region import Region
from superspine.spec.scenario import Scenario

SOURCE = Path(superspine.__file__).parent
FOLDER = Path(__file__).parent.parent / "docs/reference"
NOTICE = "`make reference` writes this page from the source."
FORMATS = {
    "region": (Region, "region-file"),
    "job": (Job, "training"),
    "scenario": (Scenario, "simulating"),
    "inventory": (Inventory, "routers"),
    "dimmer": (DimmerFile, "dimmer"),
}
# Names carry their units.
UNITS = {
    "gbps": ("rate", units.show_gbps),
    "m": ("length", units.show_length),
    "s": ("time", units.show_time),
    "bytes": ("size", lambda size: f"{size}B"),
    "w": ("power", units.show_power),
    "db": ("loss", lambda loss_db: f"{loss_db:g}dB"),
    "j": ("energy", lambda joules: f"{joules}J"),
}
KINDS = {bool: "true or false", int: "whole number", float: "number", str: "text"}
REPORTERS = ("Finding", "refusal", "finding", "_refuse", "tell")
CODE = re.compile("(?!(error|warning|note)$)[a-z-]+")


def parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    if get_origin(annotation) is not Literal:
        for inner in get_args(annotation):
            yield from parts(inner)


def is_model(part: Any) -> bool:
    return isinstance(part, type) and not get_origin(part) and issubclass(part, BaseModel)


def unit_of(name: str, field: FieldInfo) -> tuple[str, Any] | None:
    return UNITS.get(name.rpartition("_")[2]) if field.alias else None


def takes(name: str, field: FieldInfo) -> str:
    inner = list(parts(field.annotation))
    origins = [get_origin(part) for part in inner]
    choices = [
        f"`{own}`" for part in inner if get_origin(part) is Literal for own in get_args(part)
    ]
    kinds = [KINDS[part] for part in inner if isinstance(part, type) and part in KINDS]
    if any(map(is_model, inner)):
        kinds, choices = ["keys, below"], []
    elif unit := unit_of(name, field):
        kinds = [unit[0]]
    elif "40%" in repr([field.metadata, field.annotation]):
        kinds = ["share"]
    text = ", ".join(choices + kinds[-1:]) if choices or kinds else "text"
    if dict in origins:
        return f"by name: {text}"
    return f"list: {text}" if tuple in origins and name != "asn" else text


def default_of(name: str, field: FieldInfo) -> str:
    value = field.default
    if field.is_required():
        return "required"
    if value is None or value in ((), {}) or isinstance(value, BaseModel):
        return ""
    if isinstance(value, bool):
        return f"`{str(value).lower()}`"
    if isinstance(value, tuple):
        return f"`{('-' if name == 'asn' else ', ').join(map(str, value))}`"
    if isinstance(value, int | float) and math.isfinite(value):
        if unit := unit_of(name, field):
            return f"`{unit[1](value)}`" if value else ""
        return f"`{value:.0%}`" if takes(name, field) == "share" else f"`{value:g}`"
    return f"`{value}`"


def tables(model: type[BaseModel], path: str) -> Iterator[str]:
    kind = model.model_fields.get("kind")
    only_kind = get_args(kind.annotation) if kind else ()
    title = f"`{path}`" if path else "Top level"
    yield f"## {title}" + (f" of kind `{only_kind[0]}`" if len(only_kind) == 1 else "")
    if model.__doc__:
        yield " ".join(model.__doc__.split())
    rows, below = ["| key | takes | default | notes |", "|---|---|---|---|"], []
    for name, field in model.model_fields.items():
        key, inner = field.alias or name, list(parts(field.annotation))
        notes = " ".join((field.description or "").split())
        rows.append(f"| `{key}` | {takes(name, field)} | {default_of(name, field)} | {notes} |")
        origins = [get_origin(part) for part in inner]
        step = ".NAME" if dict in origins else ".N" if tuple in origins else ""
        below += [(part, f"{path}.{key}{step}".lstrip(".")) for part in inner if is_model(part)]
    yield "\n".join(rows)
    for part, inner_path in below:
        yield from tables(part, inner_path)


def format_page(name: str) -> str:
    model, guide = FORMATS[name]
    opening = (
        f"{NOTICE} See [the guide](../{guide}.md) for examples,\n"
        "and [values](../region-file.md#values) for how rates, lengths, "
        "times and shares are written."
    )
    return "\n\n".join([f"# Keys of the {name} file", opening, *tables(model, "")]) + "\n"


def codes_in(node: ast.AST) -> list[str]:
    """A code is a reporter's first plain word, or is given or returned as a `code`."""
    words: list[ast.AST] = []
    if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in REPORTERS:
        words = list(node.args[:3])
    elif isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "code":
        words = [node.value.body, node.value.orelse] if isinstance(node.value, ast.IfExp) else []
    elif isinstance(node, ast.FunctionDef) and node.name in ("_explain", "_faults"):
        words = [own.elts[0] for own in ast.walk(node) if len(getattr(own, "elts", ())) == 3]
        words = [own for own in words if "-" in ast.unparse(own)]
    texts = [own.value for own in words if isinstance(own, ast.Constant)]
    return [text for text in texts if isinstance(text, str) and CODE.fullmatch(text)]


def codes_page() -> str:
    packages = defaultdict(set)
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            for code in codes_in(node):
                packages[code].add(path.relative_to(SOURCE).parts[0].removesuffix(".py"))
    if differing := set(packages) ^ set(MEANINGS):
        raise ValueError(f"finding_codes.py and the source differ in {sorted(differing)}")
    rows = [
        f"| `{code}` | {MEANINGS[code]} | {', '.join(sorted(own)) if len(own) < 4 else 'many'} |"
        for code, own in sorted(packages.items())
    ]
    opening = (
        f"{NOTICE} Each finding has a `code`, a `severity` (error,\nwarning or note), a `message`, "
        "and where it can a `hint`, a `file` and a `line`. Match on the code: "
        "the\nwords may change."
    )
    table = ["| code | meaning | raised in |", "|---|---|---|", *rows]
    return "\n".join(["# Finding codes", "", opening, "", *table, ""])


def pages() -> dict[Path, str]:
    texts = {name: format_page(name) for name in FORMATS} | {"findings": codes_page()}
    guide = FOLDER.with_name("platforms.md")
    texts["platforms"] = sources_page(NOTICE)
    whole = {FOLDER / f"{name}.md": text for name, text in texts.items()}
    return whole | {guide: with_tables(guide.read_text())}


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text)
