"""Reading what was saved of each host, and where that host stands."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from superspine.base import progress
from superspine.base.files import InputFiles, files_under, read_output
from superspine.base.findings import Finding, InputError, refusal, suggest
from superspine.base.units import UnitError
from superspine.base.workers import TaskGroup, Workers
from superspine.network.network import Network
from superspine.ops.hosts import owners
from superspine.ops.hosts.dumps import parse_dump
from superspine.ops.hosts.evidence import Dump, Skipped
from superspine.spec.fields import parse_name
from superspine.spec.sheets import read_sheet

MAX_DUMP_BYTES = 500_000_000
MAX_HOST_LENGTH = 253
FILES_PER_TASK = 500
UNPLACED = "unplaced"
NOT_A_DUMP = "not the output of mlxconfig, ethtool -i, nvidia-smi, dmesg or DCGM exporter"
NOT_A_DUMP_HINT = "Save it again, or move it out. Logs of nccl-tests go to --nccl."
_PLACE_COLUMNS = {
    "host": ("host", "hostname", "host name", "node", "name"),
    "fabric": ("fabric", "zone", "cluster"),
    "site": ("site", "building", "location"),
}


def host_name(text: str, file: str | None = None, line: int | None = None) -> str:
    """The short name, as Slurm and nccl-tests know it."""
    try:
        name = parse_name(text.strip(), MAX_HOST_LENGTH).lower()
    except UnitError as error:
        raise refusal("bad-value", str(error), error.hint, file, line) from None
    return name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0]


def read_hosts(paths: Sequence[Path]) -> dict[str, Dump]:
    """From FOLDER/HOST/any, FOLDER/HOST.txt, or one file from pdsh or clush."""
    files = [(root, path) for root in paths for path in files_under([root])]
    tasks = [files[at : at + FILES_PER_TASK] for at in range(0, len(files), FILES_PER_TASK)]
    progress.report("Reading hosts")
    if len(tasks) > 2:
        for _, path in files:
            InputFiles.current().add(path)
        with Workers() as workers:
            results = TaskGroup(workers, _read_files, tasks).results(lambda _: None)
    else:
        results = [_read_files(task) for task in tasks]
    if problems := [finding for _, own in results for finding in own]:
        raise InputError(dict.fromkeys(problems))
    hosts: dict[str, Dump] = defaultdict(Dump)
    for dumps, _ in results:
        for name, dump in dumps.items():
            hosts[name].add(dump)
    if files and not any(dump.understood for dump in hosts.values()):
        raise refusal("bad-log", f"this is {NOT_A_DUMP}", NOT_A_DUMP_HINT, str(files[0][1]), 1)
    return _without_aliases(hosts)


def _without_aliases(hosts: dict[str, Dump]) -> dict[str, Dump]:
    """`n2_anything.txt` is of n2, if that has GPUs and the file tells of none."""
    for name, dump in list(hosts.items()):
        stem = re.sub(r"([_-][a-z]+)+$", "", name)
        if stem != name and not dump.reports and stem in hosts and hosts[stem].reports:
            hosts[stem].add(hosts.pop(name))
    return dict(sorted(hosts.items()))


def _read_files(files: list[tuple[Path, Path]]) -> tuple[dict[str, Dump], list[Finding]]:
    hosts: dict[str, Dump] = defaultdict(Dump)
    problems: list[Finding] = []
    for root, path in files:
        try:
            for name, dump in _dumps(root, path).items():
                for report in dump.reports:
                    report.saved_at = path.stat().st_mtime
                hosts[host_name(name, str(path))].add(dump)
        except InputError as error:
            problems += error.findings
    return hosts, problems


def _dumps(root: Path, path: Path) -> dict[str, Dump]:
    text = read_output(path, MAX_DUMP_BYTES)
    # A log that was filtered for Xid lines is empty on most hosts.
    if not text.strip() and not owners.is_kernel_log(path):
        raise refusal("bad-log", "the file is empty", NOT_A_DUMP_HINT, str(path), 1)
    lines, named = text.splitlines(), owners.named_by_path(root, path)
    parts, strays = owners.by_prefix(lines)
    if not parts and ("DCGM_" in text or " kernel: " in text):
        parts, strays = owners.by_label(lines, named)
    dumps = {name: _part(name, own, str(path)) for name, own in parts.items()}
    if not any(dump.understood for dump in dumps.values()):
        return {named or path.resolve().parent.name: parse_dump(lines, str(path))}
    if strays:
        number, line = strays[0]
        first = next(dump for dump in dumps.values() if dump.understood)
        first.skipped.append(Skipped(str(path), number, line.strip()[:60], len(strays)))
    return dumps


def _part(host: str, lines: owners.Lines, file: str) -> Dump:
    try:
        return parse_dump([line for _, line in lines], file, [number for number, _ in lines])
    except InputError as error:
        found = error.findings[0]
        raise refusal("bad-log", f"{host}: {found.message}", found.hint, file, found.line) from None


class Places:
    """From a sheet; or a host's name starts with its fabric's, as in the Slurm export."""

    def __init__(self, network: Network | None, sheet: Path | None) -> None:
        self.sites: dict[str, str] = {}
        if network:
            self.sites = {own.name: network.sites[own.site].name for own in network.fabrics}
        self.listed: dict[str, tuple[str, str]] = {}
        fabrics = {name.lower(): name for name in self.sites}
        for row in read_sheet(sheet, _PLACE_COLUMNS, ("host", "fabric")) if sheet else ():
            where = (str(sheet), row.line)
            if "host" not in row.cells or "fabric" not in row.cells:
                raise refusal("bad-sheet", "a row needs a host and a fabric", "Fill it in.", *where)
            fabric = fabrics.get(row.cells["fabric"].lower(), row.cells["fabric"])
            if network and fabric not in self.sites:
                message = f"the region has no fabric {fabric!r}"
                raise refusal("unknown-name", message, suggest(fabric, self.sites), *where)
            place = (self.sites.get(fabric) or row.cells.get("site", UNPLACED), fabric)
            name = host_name(row.cells["host"], *where)
            if self.listed.setdefault(name, place) != place:
                raise refusal("bad-sheet", f"{name} is in two places", "Keep one row.", *where)

    def of(self, host: str) -> tuple[str, str]:
        """Its site and its fabric."""
        fitting = [fabric for fabric in self.sites if host.startswith(f"{fabric.lower()}-")]
        if host in self.listed or not fitting:
            return self.listed.get(host, (UNPLACED, UNPLACED))
        fabric = max(fitting, key=len)
        return self.sites[fabric], fabric
