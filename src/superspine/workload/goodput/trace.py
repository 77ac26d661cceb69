"""A recorded trace of host faults."""

import json
import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from superspine.base.arrays import Floats, Ints
from superspine.base.files import read_text
from superspine.base.findings import refusal
from superspine.base.units import UnitError, parse_time_s
from superspine.spec.sheets import read_sheet

MAX_TRACE_BYTES = 200_000_000
DAY_S = 86_400
_COLUMNS = {
    "host": ("host", "node", "node id"),
    "start": ("start", "time"),
    "repair": ("repair", "duration"),
}

Fault = tuple[str, float, float]
"""Its host, its start, and how long it lasts."""


@dataclass(frozen=True, eq=False)
class Trace:
    time_s: Floats
    repair_s: Floats
    host: Ints
    hosts_seen: int
    length_s: float


def read_trace(path: Path) -> Trace:
    faults = _events(path) if path.suffix.lower() == ".json" else _rows(path)
    if not faults:
        raise refusal("bad-trace", "the trace has no faults", "Check the file.", str(path), 1)
    names, times, repairs = zip(*faults, strict=True)
    hosts = np.unique(names, return_inverse=True)[1]
    ends = [start + (repair if repair < math.inf else 0) for _, start, repair in faults]
    return Trace(np.array(times), np.array(repairs), hosts, int(hosts.max()) + 1, max(ends) + 1)


def _events(path: Path) -> list[Fault]:
    """Starts and ends, in days. An end closes its host's oldest open fault."""
    hint = "It should be a list of node_id, event_time and event_type, as InfiniteHBD's is."
    faults: list[Fault] = []
    still_open: dict[str, list[int]] = {}
    try:
        events = json.loads(read_text(path, MAX_TRACE_BYTES))
        for event in sorted(
            events, key=lambda e: (e["event_time"], e["event_type"] != "fault_start")
        ):
            host, time_s = str(event["node_id"]), float(event["event_time"]) * DAY_S
            if not 0 <= time_s < 1e12:
                raise ValueError
            if event["event_type"] == "fault_start":
                still_open.setdefault(host, []).append(len(faults))
                faults.append((host, time_s, math.inf))
            elif still_open.get(host):
                at = still_open[host].pop(0)
                faults[at] = (host, faults[at][1], time_s - faults[at][1])
    except json.JSONDecodeError as error:
        message = f"not valid JSON: {error.msg}"
        raise refusal("syntax", message, hint, str(path), error.lineno) from None
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError):
        raise refusal("bad-trace", "this is not a trace of faults", hint, str(path), 1) from None
    return faults


def _rows(path: Path) -> list[Fault]:
    """Starts are all times from the trace's beginning, or all dates, from the earliest."""
    faults, rows = [], read_sheet(path, _COLUMNS, _COLUMNS)
    dated = any(re.search(r"\d[-/:]\d", row.cells.get("start", "")) for row in rows)
    for row in rows:
        try:
            start_s = (_parse_date_s if dated else parse_time_s)(row.cells.get("start", ""))
            repair_s = parse_time_s(row.cells.get("repair", ""))
        except UnitError as error:
            raise refusal("bad-value", str(error), error.hint, str(path), row.line) from None
        faults.append((row.cells.get("host", ""), start_s, repair_s))
    first_s = min(start_s for _, start_s, _ in faults) if dated else 0
    return [(host, start_s - first_s, repair_s) for host, start_s, repair_s in faults]


def _parse_date_s(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text.replace("/", "-"))
    except ValueError:
        hint = "Write every start like 2026-01-31 10:00, or every one like 36h."
        raise UnitError(f"{text[:60]!r} is not a date with its year first", hint) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
