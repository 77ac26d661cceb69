"""Runs of nccl-tests against each other: the slow group, and what its hosts have in common."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from statistics import median

from superspine.base.findings import Finding
from superspine.base.units import plural
from superspine.ops.hosts.health import Settings
from superspine.ops.hosts.hosts import UNPLACED, Places, host_name
from superspine.spec.nccl import Run

# Assumed: like runs on healthy hosts are within a tenth of each other.
SLOW_BELOW = 0.9
LEAST_CORRELATION = 0.7
MOST_SUSPECTS = 5

_UNNAMED = ("the log does not name its collective", "Use all_reduce_perf, or a newer nccl-tests.")
_PARTIAL = ("the log does not list all its ranks", "Keep every line that starts with '#  Rank'.")
_LONE = ("there is no like run to compare with", "Run one test on equal groups of hosts.")


@dataclass(frozen=True)
class Suspect:
    setting: str
    value: str
    slow_runs: int
    other_runs: int
    """How many of each had a host with that value."""


@dataclass(frozen=True)
class SlowGroup:
    collective: str
    ranks: int
    size_bytes: int
    bus_gbps: float
    usual_gbps: float
    files: tuple[str, ...]
    other_runs: int
    hosts: tuple[str, ...]
    """Those that are in no fast run."""
    places: tuple[str, ...]
    goes_with: tuple[Suspect, ...]


def hosts_of(run: Run) -> list[str]:
    return [host_name(host, run.file, run.line) for host in run.hosts]


def find_slow(
    runs: Sequence[Run], settings: dict[str, Settings], places: Places
) -> tuple[list[SlowGroup], list[Finding]]:
    """Only runs of one collective, on as many like GPUs and hosts, are compared."""
    alike, apart = defaultdict(list), defaultdict(list)
    for run in runs:
        largest = nlargest(1, run.rows, key=lambda row: row.size_bytes)
        if run.collective == "unnamed":
            apart[_UNNAMED].append(run)
        elif not run.lists_all_ranks(run.collective, largest):
            apart[_PARTIAL].append(run)
        else:
            gpus = frozenset(gpu for _, gpu in run.ranks)
            alike[run.collective, len(run.ranks), len(run.hosts), gpus].append(run)
    groups = []
    for own in alike.values():
        sizes = set.intersection(
            *({row.size_bytes for row in run.rows if row.bus_gbps} for run in own)
        )
        if len(own) < 2 or not sizes:
            apart[_LONE] += own
        elif group := _slow_group(own, max(sizes), settings, places):
            groups.append(group)
    findings = []
    for (cause, hint), own in apart.items():
        message = f"{plural(len(own), 'run')} of nccl-tests not checked for speed: {cause}"
        findings.append(Finding("not-checked", "warning", message, hint, own[0].file, own[0].line))
    return groups, findings


def _slow_group(
    runs: list[Run], size_bytes: int, settings: dict[str, Settings], places: Places
) -> SlowGroup | None:
    rates = [max(row.bus_gbps for row in run.rows if row.size_bytes == size_bytes) for run in runs]
    # The upper quartile, as half of the runs may well be slow.
    usual_gbps = sorted(rates)[len(rates) * 3 // 4]
    slow = [run for run, rate in zip(runs, rates, strict=True) if rate < SLOW_BELOW * usual_gbps]
    if not slow:
        return None
    fast = [run for run in runs if run not in slow]
    hosts = {h for run in slow for h in hosts_of(run)} - {h for run in fast for h in hosts_of(run)}
    return SlowGroup(
        runs[0].collective,
        len(runs[0].ranks),
        size_bytes,
        median(sorted(rates)[: len(slow)]),
        usual_gbps,
        tuple(run.file for run in slow),
        len(fast),
        tuple(sorted(hosts)),
        tuple(sorted({"/".join(places.of(host)) for host in hosts} - {f"{UNPLACED}/{UNPLACED}"})),
        tuple(_suspects(slow, fast, settings))[:MOST_SUSPECTS],
    )


def _suspects(slow: list[Run], fast: list[Run], settings: dict[str, Settings]) -> Iterator[Suspect]:
    """By the phi coefficient, over the runs with a host that gave the setting."""

    def count(runs: list[Run]) -> tuple[Counter[tuple[str, str]], Counter[str]]:
        pairs = [{p for h in hosts_of(run) for p in settings.get(h, {}).items()} for run in runs]
        known = Counter(setting for own in pairs for setting in {setting for setting, _ in own})
        return Counter(pair for own in pairs for pair in own), known

    (in_slow, slow_known), (in_fast, fast_known) = count(slow), count(fast)
    scored = []
    for (setting, value), hits in sorted(in_slow.items()):
        alarms, slows, fasts = in_fast[setting, value], slow_known[setting], fast_known[setting]
        spread = slows * fasts * (hits + alarms) * (slows + fasts - hits - alarms)
        phi = (hits * fasts - alarms * slows) / math.sqrt(spread) if spread else 0
        if phi >= LEAST_CORRELATION:
            scored.append((phi, Suspect(setting, value, hits, alarms)))
    yield from (suspect for _, suspect in sorted(scored, key=lambda pair: -pair[0]))
