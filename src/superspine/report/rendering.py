"""The templates that every page shares. Users' text is escaped."""

import math
from dataclasses import asdict
from functools import cache
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from superspine.base import units
from superspine.base.findings import listed
from superspine.base.outputs import write_files
from superspine.base.results import json_text
from superspine.report import verdicts
from superspine.spec.origin import set_flags


def _show_margin(share: float) -> str:
    """Rounded down, so that a shortfall never reads as +0%."""
    return f"{math.floor(round(100 * share, 6)):+,}%"


def _ending(name: str, most: int) -> str:
    """Racks and switches differ at the ends of their names."""
    return name if len(name) <= most else f"…{name[1 - most :]}"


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
        delay=units.show_delay,
        downtime=units.show_downtime,
        cost=units.show_cost,
        count=units.show_count,
        plural=units.plural,
        listed=listed,
        parts=asdict,
        flags=set_flags,
        each_flag=verdicts.each_flag,
        hint=verdicts.hint_of,
        place=verdicts.place_of,
        ending=_ending,
        margin=_show_margin,
        share=units.show_share,
        hours=lambda seconds: f"{round(seconds / 3600, 2 if seconds < 36_000 else 0):,.12g} h",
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
