"""The templates that every page shares. Users' text is escaped."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from superspine.base import units
from superspine.base.findings import Finding, listed
from superspine.base.outputs import write_files


@cache
def _templates() -> Environment:
    environment = Environment(
        loader=PackageLoader("superspine.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        gbps=units.show_gbps,
        metres=units.show_length,
        bytes=units.show_bytes,
        watts=units.show_power,
        us=units.show_us,
        time=units.show_time,
        count=units.show_count,
        plural=units.plural,
        listed=listed,
        share=units.show_share,
        hours=lambda seconds: f"{seconds / 3600:,.0f} h",
        n=lambda number: f"{number:,.0f}",
        percent=lambda share, digits=1: f"{share:.{digits}%}",
    )
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(**values)


def write_page(folder: Path, kind: str, name: str, result: dict[str, Any], **values: Any) -> None:
    """KIND.html from the template of that name, and the result beside it as KIND.json."""
    findings = [Finding(**found) for found in result["findings"]]
    page = render(f"{kind}.html", name=name, s=result, findings=findings, **values)
    files = {f"{kind}.html": page, f"{kind}.json": json.dumps(result, indent=2) + "\n"}
    write_files(folder, files.items())
