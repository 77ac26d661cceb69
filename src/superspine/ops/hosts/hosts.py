"""Which host each saved file is of, and where that host stands."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from superspine.base import progress
from superspine.base.files import InputFiles, files_under, read_output
from superspine.base.findings import Finding, InputError, refusal, suggest
from superspine.base.units import UnitError
from superspine.base.workers import TaskGroup, Workers
from superspine.interop.hostlist import expand
from superspine.network.network import Network
from superspine.ops.hosts.dumps import parse_dump
from superspine.ops.hosts.evidence import Dump
from superspine.ops.hosts.readers import dcgm
from superspine.spec.fields import parse_name
from superspine.spec.sheets import read_sheet

MAX_DUMP_BYTES = 500_000_000
MAX_HOST_LENGTH = 253
FILES_PER_TASK = 500
UNPLACED = "unplaced"
NOT_A_DUMP = "not the output of mlxconfig, ethtool -i, nvidia-smi, dmesg or DCGM exporter"
NOT_A_DUMP_HINT = "Save it again, or move it out. Logs of nccl-tests go to --nccl."
_TOOLS = "mlxconfig|mstconfig|ethtool|nvidia|smi|nvlink|ecc|dmesg|kern|kernel|xid|dcgm|metrics"
# What follows the host in a file's name. A dot starts a domain, so `host_name` drops the rest.
_TOOL_SUFFIX = re.compile(rf"[._-]({_TOOLS})([._-].*)?$|\.[a-z]+$", re.IGNORECASE)
_NAMED_FOR_TOOL = re.compile(rf"({_TOOLS})([._-].*)?$|(txt|log|csv|out)$", re.IGNORECASE)
# The kernel's own lines can start like a host's.
_PREFIXED = re.compile(r"(?!NVRM:|kernel:)([A-Za-z0-9][\w.-]*):(?: |$)(.*)")
# As `clush -b` and dshbak head the output that several hosts share.
_GATHERED = re.compile(r"^-{5,}\n([A-Za-z0-9][\w.,\[\]-]*)(?: \(\d+\))?\n-{5,}$", re.MULTILINE)
_NO_LOGIN = re.compile(
    r"(?:pdsh@\S+|clush): (\S+?)(?: \(\d+\))?: (?:ssh )?exited with exit code 255"
)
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
    if not text.strip():
        raise refusal("bad-log", "the file is empty", NOT_A_DUMP_HINT, str(path), 1)
    lines = text.splitlines()
    in_folder = path.parent not in (root, root.parent)
    named_for_tool = _NAMED_FOR_TOOL.match(path.name)
    parts = _by_host(lines) if _may_be_of_many(lines) else {}
    if not parts and not in_folder and "DCGM_" in text:
        parts = _by_label(lines)
        # In a container the label names a pod, so the file's own name comes first.
        parts = parts if len(parts) > 1 or named_for_tool else {}
    dumps = {name: _part(name, own, str(path)) for name, own in parts.items()}
    if any(dump.understood for dump in dumps.values()):
        return dumps
    name = _TOOL_SUFFIX.sub("", path.name)
    if in_folder or named_for_tool:
        name = path.resolve().parent.name
    return {name: parse_dump(lines, str(path))}


def _may_be_of_many(lines: list[str]) -> bool:
    head = [line for line in lines[:200] if line.strip()][:20]
    return any(
        _PREFIXED.match(line) or _NO_LOGIN.match(line) or line.startswith("-----") for line in head
    )


def _by_host(lines: list[str]) -> dict[str, list[tuple[int, str]]]:
    """Each host's lines with their numbers, from `HOST: line` or from gathered blocks."""
    by_host, block, block_from = defaultdict(list), list[str](), 0
    for at, line in enumerate(lines):
        if failure := _NO_LOGIN.match(line):
            for name in expand(failure[1]):
                by_host[name].append((at + 1, "ssh exited with exit code 255"))
        elif line[:1] == "-" and (heading := _GATHERED.match("\n".join(lines[at : at + 3]))):
            block, block_from = list(expand(heading[1])), at + 3
        elif block:
            for name in block if at >= block_from else ():
                by_host[name].append((at + 1, line))
        elif (prefixed := _PREFIXED.match(line)) and prefixed[1] not in ("clush", "Warning"):
            by_host[prefixed[1]].append((at + 1, prefixed[2]))
    return by_host


def _by_label(lines: list[str]) -> dict[str, list[tuple[int, str]]]:
    by_host = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if label := dcgm.HOST_LABEL.match(line):
            by_host[label[1]].append((number, line))
    return by_host


def _part(host: str, lines: list[tuple[int, str]], file: str) -> Dump:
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
