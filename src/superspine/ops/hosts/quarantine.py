"""Repaired hosts, which stay out of jobs until they have passed enough checks."""

import time
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from superspine.base.files import read_text
from superspine.base.findings import refusal
from superspine.base.outputs import replace_file, taking_turns
from superspine.ops.hosts.hosts import Host

MAX_FILE_BYTES = 200_000_000


class Stay(BaseModel):
    model_config = ConfigDict(extra="forbid")

    passes: int = 0
    checked_at: float
    """Only counters saved after this count, so that one check is never counted twice."""


class Quarantine(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    hosts: dict[str, Stay]


def update_quarantine(
    path: Path,
    repaired: Sequence[str],
    hosts: dict[str, Host],
    failing: Collection[str],
    passes: int,
) -> dict[str, str]:
    """Count this check, and say why each host that is still held is."""
    with taking_turns(path):
        held = _read(path) if path.exists() else Quarantine(version=1, hosts={})
        held.hosts |= {name: Stay(checked_at=time.time()) for name in repaired}
        reasons = _count_check(held, hosts, failing, passes)
        replace_file(path, held.model_dump_json(indent=2) + "\n")
    return reasons


def _count_check(
    held: Quarantine, hosts: dict[str, Host], failing: Collection[str], passes: int
) -> dict[str, str]:
    reasons = {}
    for name, stay in list(held.hosts.items()):
        fresh = name in hosts and hosts[name].saved_at > stay.checked_at
        if fresh:
            stay.passes, stay.checked_at = stay.passes + 1, hosts[name].saved_at
        if name in failing:
            stay.passes = 0
        if stay.passes >= passes:
            del held.hosts[name]
        else:
            waiting = "" if fresh else ", and no newer error counters"
            reasons[name] = f"in quarantine, with {stay.passes} of {passes} checks passed{waiting}"
    return reasons


def _read(path: Path) -> Quarantine:
    try:
        return Quarantine.model_validate_json(read_text(path, MAX_FILE_BYTES))
    except ValidationError as error:
        first = error.errors()[0]
        message = f"this is not a quarantine file of version 1: {first['msg']}"
        raise refusal("bad-value", message, "It was left as it is.", str(path), 1) from None
