"""The templates that every page shares. Users' text is escaped."""

from dataclasses import asdict
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from superspine.base import units
from superspine.base.findings import listed
from superspine.base.outputs import write_files
from superspine.base.results import json_text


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
        scale=units.show_scale,
        metres=units.show_length,
        bytes=units.show_bytes,
        watts=units.show_power,
        us=units.show_us,
        time=units.show_time,
        downtime=units.show_downtime,
        cost=units.show_cost,
        count=units.show_count,
        plural=units.plural,
        listed=listed,
        parts=asdict,
        share=units.show_share,
        hours=lambda seconds: f"{seconds / 3600:,.0f} h",
        n=lambda number: f"{number:,.0f}",
        percent=lambda share, digits=1: f"{share:.{digits}%}",
    )
    return environment


def render(template: str, **values: object) -> str:
    return _templates().get_template(template).render(**values)


def write_page(folder: Path, kind: str, name: str, result: object, **values: object) -> None:
    """KIND.html from the template of that name, and the result beside it as KIND.json."""
    page = render(f"{kind}.html", name=name, s=result, **values)
    write_files(folder, [(f"{kind}.html", page), (f"{kind}.json", json_text(result))])
