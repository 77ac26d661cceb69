"""The region file's JSON Schema, with the catalogue's part in it."""

from typing import Any

from superspine.spec.catalog.hardware import Catalog
from superspine.spec.region import Region


def region_schema() -> dict[str, Any]:
    schema = Region.model_json_schema()
    catalog = Catalog.model_json_schema()
    definitions = catalog.pop("$defs")
    # An override gives only the figures that it changes.
    for part in (catalog, *definitions.values()):
        part.pop("required", None)
    schema["$defs"] |= definitions
    schema["properties"]["catalog"] = catalog
    _tidy(schema)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _tidy(part: Any) -> None:
    """Drop defaults that are in the models' units, and so not as a user would write them."""
    if isinstance(part, list):
        for item in part:
            _tidy(item)
    elif isinstance(part, dict):
        if "examples" in part or "$ref" in part or isinstance(part.get("default"), list | dict):
            part.pop("default", None)
        for item in part.values():
            _tidy(item)
