"""Which host each saved file is of, and where that host stands."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from superspine.base.files import files_under, read_output
from superspine.base.findings import InputError, for_each, refusal, suggest
from superspine.base.units import UnitError
from superspine.network.network import Network
from superspine.ops.hosts.dumps import Dump, parse_dump
from superspine.ops.hosts.hostlist import expand
from superspine.spec.fields import parse_name
from superspine.spec.sheets import read_sheet

MAX_DUMP_BYTES = 500_000_000
MAX_HOST_LENGTH = 253
UNPLACED = "unplaced"
_TOOL_SUFFIX = re.compile(
    r"([._-](mlxconfig|mstconfig|ethtool|nvidia|smi|nvlink|ecc)([._-].*)?|\.(txt|log|csv|out))$",
    re.IGNORECASE,
)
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


@dataclass
class Host:
    dump: Dump = field(default_factory=Dump)
    saved_at: float = 0
    """When its newest error counters were saved."""


def host_name(text: str, file: str | None = None, line: int | None = None) -> str:
    """The short name, as Slurm and nccl-tests know it."""
    try:
        name = parse_name(text.strip(), MAX_HOST_LENGTH).lower()
    except UnitError as error:
        raise refusal("bad-value", str(error), error.hint, file, line) from None
    return name if re.fullmatch(r"[\d.]+", name) else name.partition(".")[0]


def read_hosts(paths: Sequence[Path]) -> dict[str, Host]:
    """From FOLDER/HOST/any, FOLDER/HOST.txt, or one file from pdsh or clush."""
    hosts: dict[str, Host] = defaultdict(Host)

    def read(place: tuple[Path, Path]) -> None:
        root, path = place
        for name, dump in _dumps(root, path).items():
            hosts[name].dump.add(dump)
            if dump.has_counters:
                hosts[name].saved_at = max(hosts[name].saved_at, path.stat().st_mtime)

    for_each(read, [(root, path) for root in paths for path in files_under([root])])
    return dict(sorted(hosts.items()))


def _by_host(text: str) -> dict[str, list[tuple[int, str]]]:
    """Each host's lines with their numbers, from `HOST: line` or from gathered blocks."""
    by_host, block = defaultdict(list), list[str]()
    lines = text.split("\n")
    for at, line in enumerate(lines):
        if failure := _NO_LOGIN.match(line):
            for name in expand(failure[1]):
                by_host[name].append((at + 1, "ssh exited with exit code 255"))
        elif heading := _GATHERED.match("\n".join(lines[at : at + 3])):
            block = list(expand(heading[1]))
        elif block:
            for name in block:
                by_host[name].append((at + 1, line))
        elif prefixed := re.match(r"([A-Za-z0-9][\w.-]*):(?: |$)(.*)", line):
            by_host[prefixed[1]].append((at + 1, prefixed[2]))
    return by_host


def _part(host: str, lines: list[tuple[int, str]], file: str) -> Dump:
    try:
        return parse_dump("\n".join(line for _, line in lines), file)
    except InputError as error:
        found = error.findings[0]
        line = lines[min(found.line or 1, len(lines)) - 1][0]
        raise refusal("bad-log", f"{host}: {found.message}", found.hint, file, line) from None


def _dumps(root: Path, path: Path) -> dict[str, Dump]:
    text = read_output(path, MAX_DUMP_BYTES)
    if not _GATHERED.search(text) and (dump := parse_dump(text, str(path))):
        named_for_tool = _TOOL_SUFFIX.match(f".{path.name}")
        in_folder = named_for_tool or path.parent not in (root, root.parent)
        name = path.resolve().parent.name if in_folder else _TOOL_SUFFIX.sub("", path.name)
        return {host_name(name, str(path)): dump}
    dumps = {name: _part(name, lines, str(path)) for name, lines in _by_host(text).items()}
    if not any(dumps.values()):
        cause = "this is not the output of mlxconfig, ethtool -i or nvidia-smi"
        hint = "Save it again, or move it out. Logs of nccl-tests go to --nccl."
        raise refusal("bad-log", cause if text.strip() else "the file is empty", hint, str(path), 1)
    return {host_name(name, str(path)): dump for name, dump in dumps.items() if dump}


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
