"""Logs of nccl-tests, as its many versions and launchers write them."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from superspine.base.files import read_output
from superspine.base.findings import Finding, refusal

MAX_LOG_BYTES = 200_000_000
# Bus bandwidth is algorithm bandwidth times this, times (ranks - 1) / ranks.
PASSES_OF = {"all_reduce": 2, "all_gather": 1, "reduce_scatter": 1}
_PASSES_OF_ANY = PASSES_OF | {"alltoall": 1, "gather": 1, "scatter": 1}
# A log gives GB/s to two decimals.
ROUNDING_GBPS = 8 * 0.016
# What mpirun, srun and pdsh put before each line.
_PREFIX = re.compile(r"^\s*(\[\d+,\d+\]<std\w+>: ?|[\w.-]+:(?=\s))?")
_RANK = re.compile(r"#\s+Rank\s+(\d{1,9})\s.*?\bon\s+(\S+)\s+device\s+\d+\s+\[[^\]]*\]\s*(.*)")
_ROW = re.compile(r"\s*\d+(\s+\d+(\s+[a-z]\w*(\s|$)|\s*$)|\s*$)")
_NOISE = re.compile(r"[\w.-]{1,200}:\d+:\d+ \[\d+\] .*NCCL (INFO|WARN).*")
_CRASH = re.compile(r"Test (NCCL|CUDA) failure.*")
_HINT = "Give the whole output of a program such as all_reduce_perf."


@dataclass(frozen=True)
class Row:
    size_bytes: int
    time_us: float
    algorithm_gbps: float
    bus_gbps: float


@dataclass
class Run:
    """One table. Figures are those out of place."""

    file: str
    line: int
    name: str | None = None
    ranks: list[tuple[str, str]] = field(default_factory=list)
    """Each one's host and GPU; empty if the log does not list them."""
    highest_rank: int = -1
    columns: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    ended: bool = False
    wrong: bool = False
    """Whether any result failed its check."""
    crash: str | None = None
    """The error that ended it."""

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(host for host, _ in self.ranks))

    @property
    def collective(self) -> str:
        """Old versions print no name, but only AllReduce has more bus than algorithm bandwidth."""
        if self.name:
            return self.name
        largest = max(self.rows, key=lambda row: row.size_bytes, default=Row(0, 0, 0, 0))
        ratio = largest.bus_gbps / largest.algorithm_gbps if largest.algorithm_gbps else 0
        return "all_reduce" if ratio > 1.01 else "unnamed"

    def lists_all_ranks(self, collective: str, rows: Iterable[Row]) -> bool:
        """In those rows, the ratio of the two bandwidths shows how many ranks there really were."""
        ranks = len(self.ranks)
        if not ranks or self.highest_rank >= ranks:
            return False
        if collective not in _PASSES_OF_ANY:
            return True
        ratio = _PASSES_OF_ANY[collective] * (ranks - 1) / ranks
        return all(abs(row.bus_gbps - ratio * row.algorithm_gbps) <= ROUNDING_GBPS for row in rows)


def read_nccl(path: Path) -> tuple[list[Run], list[Finding]]:
    return parse_nccl(read_output(path, MAX_LOG_BYTES), str(path))


def parse_nccl(text: str, file: str) -> tuple[list[Run], list[Finding]]:
    runs: list[Run] = []
    findings, torn = [], ""
    lines = text.rstrip().split("\n")
    for number, raw in enumerate(lines, 1):
        line = _PREFIX.sub("", raw, count=1)
        if runs and not runs[-1].ended and (crash := _CRASH.search(line)):
            runs[-1].crash = runs[-1].crash or crash[0].strip()[:200]
            continue
        if "NCCL " in line and (noise := _NOISE.search(line)):
            # Another thread's message can land in the middle of a row, whose rest follows later.
            torn += line[: noise.start()] if _ROW.match(line) else ""
            continue
        line, torn = f"{torn} {line}".strip(), ""
        if line.startswith("#"):
            _comment(line, runs, file, number)
        elif runs and runs[-1].columns and not runs[-1].ended and _ROW.match(line):
            _row(line.split(), runs[-1], number, last=number == len(lines))
    if not runs:
        raise refusal("bad-log", "this is not the output of nccl-tests", _HINT, file, 1)
    for run in runs:
        if run.crash and run.ranks:
            continue
        if not run.rows:
            cause = run.crash or "the log is cut short before any row"
            message = f"the test has no results: {cause}"
            raise refusal("bad-log", message, _HINT, file, run.line)
        if not run.ended:
            message = "the table has no footer, so the log may be cut short"
            findings.append(Finding("short-log", "warning", message, _HINT, file, run.line))
    return runs, findings


def _comment(line: str, runs: list[Run], file: str, number: int) -> None:
    name = re.match(r"# Collective test starting: (\w+?)(_perf\w*)?$", line)
    rank, heading = _RANK.match(line), re.match(r"#\s+size\s+count\s", line)
    if (name or rank or heading or line.startswith("# nThread")) and (not runs or runs[-1].columns):
        runs.append(Run(file, number))
    if name:
        runs[-1].name = name[1]
    elif rank:
        runs[-1].ranks.append((rank[2], rank[3]))
        runs[-1].highest_rank = max(runs[-1].highest_rank, int(rank[1]))
    elif heading:
        runs[-1].columns = line[1:].split()
    elif runs and (footer := re.match(r"# Out of bounds values : (\d+)", line)):
        runs[-1].ended, runs[-1].wrong = True, footer[1].strip("0") != ""
    elif runs and line.startswith("# Avg bus bandwidth"):
        runs[-1].ended = True


def _row(cells: list[str], run: Run, number: int, last: bool) -> None:
    try:
        if len(cells) < len(run.columns):
            raise ValueError
        # The column before algbw is `time` or `cputime`. Logs count in GB/s.
        at = run.columns.index("algbw")
        time_us, algorithm, bus = (float(cell) for cell in cells[at - 1 : at + 2])
        if not all(0 <= value < math.inf for value in (time_us, algorithm, bus)):
            raise ValueError
        run.rows.append(Row(int(cells[0]), time_us, 8 * algorithm, 8 * bus))
    except ValueError:
        cause = "the log is cut short in this row" if last else "this row does not fit its heading"
        raise refusal("bad-log", cause, _HINT, run.file, number) from None
