"""Repaired hosts, which stay out of jobs for a least time, and until they pass enough checks."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from superspine.base.files import read_text
from superspine.base.findings import refusal
from superspine.base.outputs import replace_file, taking_turns
from superspine.base.units import show_time
from superspine.ops.hosts.evidence import Dump, Report
from superspine.ops.hosts.health import NEEDED, checks_in, gpu_count

MAX_FILE_BYTES = 200_000_000
MOST_SEEN = 200


class Stay(BaseModel):
    model_config = ConfigDict(extra="forbid")

    passes: int = 0
    checked_at: float
    """Only reports from after this count, so that one check is never counted twice."""
    since: float | None = None
    """When it was repaired or last failed. If that is not known, `checked_at` stands for it."""
    seen: list[str] = []
    """Digests of the reports that were read, as a file's time says little."""


class Quarantine(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1]
    hosts: dict[str, Stay]


@dataclass(frozen=True)
class Terms:
    """Where hosts are held, which are to be put there, and what lets them out."""

    file: Path
    repaired: Sequence[str]
    passes: int
    least_s: float


def update_quarantine(
    terms: Terms, hosts: dict[str, Dump], passing: Collection[str], failing: Collection[str]
) -> dict[str, str]:
    """Count this check, and say why each host that is still held is."""
    with taking_turns(terms.file):
        held = _read(terms.file) if terms.file.exists() else Quarantine(version=1, hosts={})
        now, reasons = time.time(), {}
        for name in terms.repaired:
            seen = held.hosts[name].seen if name in held.hosts else []
            held.hosts[name] = Stay(checked_at=now, seen=seen)
        for name, stay in list(held.hosts.items()):
            stay.since = stay.since or stay.checked_at
            reports = hosts[name].reports if name in hosts else []
            counted = _count_check(stay, reports, name in passing)
            if name in failing:
                stay.passes, stay.since = 0, now
            left_s = stay.since + terms.least_s - now
            if stay.passes >= terms.passes and left_s <= 0 and counted:
                del held.hosts[name]
                continue
            reason = f"in quarantine, with {min(stay.passes, terms.passes)} of {terms.passes}"
            reason += " checks passed" + (f" and {show_time(left_s)} to go" if left_s > 0 else "")
            if not counted and name not in failing:
                reason += ", and no newer evidence that passes"
            reasons[name] = reason
        replace_file(terms.file, held.model_dump_json(indent=2) + "\n")
    return reasons


def _count_check(stay: Stay, reports: list[Report], passes: bool) -> bool:
    """Whether the reports that are new would pass the host by themselves."""
    fresh = [report for report in reports if _is_new(report, stay)]
    counts = passes and checks_in(fresh, gpu_count(reports)) >= NEEDED
    if counts:
        stay.passes += 1
        stay.checked_at = max(map(_made_at, fresh))
    if counts or not fresh:
        seen = dict.fromkeys([*stay.seen, *(report.digest for report in reports)])
        stay.seen = list(seen)[-MOST_SEEN:]
    return counts


def _made_at(report: Report) -> float:
    """A report prints whole seconds, and may be older than its file."""
    if report.printed_at is None:
        return report.saved_at
    return min(report.saved_at, report.printed_at + 1)


def _is_new(report: Report, stay: Stay) -> bool:
    return report.digest not in stay.seen and _made_at(report) > stay.checked_at


def _read(path: Path) -> Quarantine:
    try:
        return Quarantine.model_validate_json(read_text(path, MAX_FILE_BYTES))
    except ValidationError as error:
        first = error.errors()[0]
        message = f"this is not a quarantine file of version 1: {first['msg']}"
        raise refusal("bad-value", message, "It was left as it is.", str(path), 1) from None
