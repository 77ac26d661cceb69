"""The templates that every page shares. Users' text is escaped."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from superspine import units
from superspine.findings import listed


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
