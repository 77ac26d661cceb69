"""Names and text in all file formats, and validation that reports by file and line."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import ErrorDetails

from superspine.base import units
from superspine.base.findings import Finding, nearest, suggest
from superspine.base.units import UnitError
from superspine.spec.document import Document
from superspine.spec.origin import KeyPath

MAX_NAME_LENGTH = 40
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")

Edit = str | list["Edit"] | dict[str, "Edit"] | None
"""A value as a user would write it. None removes the key."""


def from_text(parse: Callable[[str], Any]) -> BeforeValidator:
    def validate(value: Any) -> Any:
        if not isinstance(value, str):
            raise UnitError("this should be a single value", "Write one value after the colon.")
        return parse(value)

    return BeforeValidator(validate)


def parse_name(text: str, most: int = MAX_NAME_LENGTH) -> str:
    """Names end up in host names, file names, configs and selectors, so they are kept plain."""
    if _NAME.fullmatch(text) and len(text) <= most:
        return text
    raise UnitError(
        f"{text[:60]!r} cannot be a name",
        f"Use up to {most} letters (A to Z), digits, '-', '_' and '.', "
        "starting with a letter or a digit.",
    )


def _parse_line(text: str) -> str:
    # Joiners and selectors do not print, but they are part of emoji and of several scripts.
    visible = re.sub("[\u200c\u200d\ufe0f]", "", text)
    if not visible.strip() or not visible.isprintable() or len(text) > 200:
        message = f"{text[:60]!r} is not one line of text"
        raise UnitError(message, "Use 1 to 200 printable characters.")
    return text


def written_as(*kinds: str, example: str) -> WithJsonSchema:
    return WithJsonSchema({"type": list(kinds), "examples": [example]})


def _parse_version(text: str) -> int:
    version = units.parse_count(text)
    if version != 1:
        hint = "This Superspine reads version 1. A higher one needs a newer Superspine."
        raise UnitError(f"format version {version} is not known", hint)
    return version


def _rejoined(items: Any) -> Any:
    """Inside brackets, YAML splits `route:hub,far/1` at its comma."""
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        return items
    selectors: list[str] = []
    for item in items:
        if selectors and ":" not in item:
            selectors[-1] += f",{item}"
        else:
            selectors.append(item)
    return selectors


def _without_empty(entries: object) -> object:
    """So that `--set demand.traffic.NAME=` takes an entry out, as it does any key."""
    if isinstance(entries, dict):
        return {name: entry for name, entry in entries.items() if entry is not None}
    return entries


WithoutEmpty = BeforeValidator(_without_empty)
Folded = from_text(lambda text: text.strip().lower())
Version = Annotated[int, from_text(_parse_version), WithJsonSchema({"const": 1})]
Name = Annotated[str, from_text(parse_name), written_as("string", "number", example="east")]
Text = Annotated[str, from_text(_parse_line), written_as("string", "number", example="text")]
System = Annotated[
    Literal["eos", "fboss", "sonic", "cumulus", "frr", "frr8"] | str,
    from_text(lambda text: parse_name(text.strip().lower())),
]
"""A built-in platform, or one that the region adds to the catalogue."""
Selectors = Annotated[tuple[Text, ...], BeforeValidator(_rejoined)]


class Model(BaseModel):
    # A command uses few of the models, so each is built on first use.
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _prepare(cls, data: Any, info: ValidationInfo) -> Any:
        if not isinstance(data, dict):
            return data
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        if info.context is not None:
            info.context[id(data)] = keys
        # A known key with nothing after it means the same as no key.
        return {key: value for key, value in data.items() if value is not None or key not in keys}


M = TypeVar("M", bound=Model)


def validate(model: type[M], data: Any, document: Document, at: KeyPath = ()) -> M | None:
    """The model, or None with every cause added to the document's problems."""
    valid_keys: dict[int, list[str]] = {}
    try:
        return model.model_validate(data, context=valid_keys)
    except ValidationError as failure:
        errors = failure.errors()

    misspelt = set()
    found: list[tuple[KeyPath, Finding]] = []
    # A list whose items were refused also counts as too short, which says nothing new.
    inner = {error["loc"][:end] for error in errors for end in range(len(error["loc"]))}
    for error in errors:
        if error["type"] == "too_short" and error["loc"] in inner:
            continue
        path, parent = _written_path(data, error["loc"])
        keys = valid_keys.get(id(parent), [])
        if error["type"] == "extra_forbidden":
            misspelt.add((*path[:-1], nearest(str(path[-1]), keys)))
        code, message, hint = _explain(error, at + path, keys)
        found.append((path, document.finding(at + path, code, message, hint)))
    for path, finding in found:
        if finding.code != "missing-key" or path not in misspelt:
            document.problems.append(finding)
    return None


def validated(model: type[M], document: Document) -> M:
    """The whole document as that model, or a refusal with every cause."""
    result = validate(model, document.data, document)
    if result is None or document.problems:
        raise document.refused()
    return result


def _written_path(data: Any, location: KeyPath) -> tuple[KeyPath, Any]:
    """Pydantic's location without the steps that it adds for unions and keys."""
    path: KeyPath = ()
    parent = None
    for position, step in enumerate(location):
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, dict) and step in data):
            parent, data, path = data, data[step], (*path, step)
        elif position == len(location) - 1 and isinstance(data, dict):
            is_tag = step == "[key]" or step == str(data.get("kind")).lower()
            if not is_tag:
                parent, path = data, (*path, step)
    return path, parent


def _explain(error: ErrorDetails, path: KeyPath, keys: list[str]) -> tuple[str, str, str]:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    where = ".".join(_printable(step) for step in path) or "the file"
    if kind == "extra_forbidden":
        return "unknown-key", f"unknown key '{where}'", suggest(str(path[-1]), keys)
    if kind == "missing":
        return "missing-key", f"'{where}' is missing", "Add it; `superspine init` prints examples."
    if isinstance(context.get("error"), UnitError):
        return "bad-value", f"{where}: {_printable(context['error'])}", context["error"].hint
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", context["expected"])
        return "bad-value", f"{where}: {value!r} is not a choice", suggest(str(value), choices)
    if kind in ("model_type", "dict_type", "model_attributes_type"):
        return "bad-value", f"{where} should hold keys and values", "Write 'key: value' lines."
    if kind in ("tuple_type", "list_type"):
        return "bad-value", f"{where} should be a list", "Write it like [a, b]."
    if kind == "too_short":
        return "bad-value", f"{where} has too few items", f"Give {context['min_length']} or more."
    if kind == "too_long":
        return "bad-value", f"{where} has too many items", f"Give {context['max_length']} at most."
    message = error["msg"].replace("Input", "the value")
    return "bad-value", f"{where}: {message}", "The manual's reference lists what each key takes."


def _printable(value: object) -> str:
    text = str(value)
    return text if text.isprintable() else repr(text)[1:-1]
