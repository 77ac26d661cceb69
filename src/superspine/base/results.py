"""Results are frozen dataclasses. They become JSON here, as they leave the program."""

import json
from dataclasses import fields
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

NOT_IN_JSON = {"json": False}
"""The metadata of a field that only our own code reads."""


def _fields(result: "DataclassInstance") -> dict[str, object]:
    shown = [own.name for own in fields(result) if own.metadata != NOT_IN_JSON]
    return {name: getattr(result, name) for name in shown}


def json_text(result: object) -> str:
    return json.dumps(result, indent=2, default=_fields) + "\n"


def to_json(result: object) -> dict[str, Any]:
    document: dict[str, Any] = json.loads(json.dumps(result, default=_fields))
    return document
