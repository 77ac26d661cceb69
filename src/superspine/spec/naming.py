"""Patterns for the names of switches."""

import re
from string import Formatter
from typing import Annotated, Literal

from pydantic import AfterValidator

from superspine.base.findings import listed
from superspine.base.units import UnitError
from superspine.spec.fabric_types import MAX_HOST_LENGTH
from superspine.spec.fields import Folded, Text, WithoutEmpty, parse_name

NamedRole = Literal["bag", "rtsw", "ftsw", "stsw", "ctsw", "rdsw", "fdsw", "sdsw", "edsw"]
IN_FABRIC = ("site", "fabric", "n")
FIELDS: dict[str, tuple[str, ...]] = {
    "bag": ("site", "plane", "n"),
    "ftsw": (*IN_FABRIC, "pod", "plane"),
    "stsw": (*IN_FABRIC, "plane"),
    **dict.fromkeys(("rtsw", "rdsw", "fdsw"), (*IN_FABRIC, "pod")),
    **dict.fromkeys(("ctsw", "sdsw", "edsw"), IN_FABRIC),
}


def _check_pattern(role: str, pattern: str) -> None:
    fields = listed((f"{{{field}}}" for field in FIELDS[role]), 5)
    hint = f"A pattern for {role} may use {fields}, with a format such as {{n:02}}."
    try:
        used = [part[1:] for part in Formatter().parse(pattern) if part[1] is not None]
    except ValueError as error:
        raise UnitError(f"{pattern!r} is not a pattern: {error}", hint) from None
    for field, form, conversion in used:
        if field not in FIELDS[role]:
            raise UnitError(f"{pattern!r} has {{{field}}}, which a {role} lacks", hint)
        # A nested field or a long width could make a name of any size.
        if conversion or re.search(r"[{}]|\d{4}", form or ""):
            raise UnitError(f"{pattern!r} has a format that is not allowed", hint)
    try:
        trial = pattern.format(site="s", fabric="f", pod=1, plane=1, n=1)
    except ValueError as error:
        raise UnitError(f"{pattern!r} is not a pattern: {error}", hint) from None
    try:
        parse_name(trial, MAX_HOST_LENGTH)
    except UnitError as error:
        raise UnitError(f"what {pattern!r} gives cannot be a name", error.hint) from None


def _checked(patterns: dict[str, str]) -> dict[str, str]:
    for role, pattern in patterns.items():
        _check_pattern(role, pattern)
    return patterns


Naming = Annotated[dict[Annotated[NamedRole, Folded], Text], WithoutEmpty, AfterValidator(_checked)]
