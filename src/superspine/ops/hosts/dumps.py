"""Saved output of a host's tools, split into the blocks that each reader knows."""

import hashlib
import re
from collections.abc import Callable, Sequence

from superspine.base.findings import refusal
from superspine.ops.hosts.evidence import BrokenBlockError, Dump, Skipped
from superspine.ops.hosts.readers import dcgm, kernel, nics, nvlink, smi

_DEAD = (
    r"NVIDIA-SMI has failed|Unable to determine the device handle|No devices were found"
    r"|Failed to initialize NVML|NVML: Unable to retrieve|.*nvidia-smi: (command )?not found"
    r"|ssh: (connect to host|Could not resolve)|ssh: .*timed out|command timeout"
    r"|(ssh )?exited with exit code (124|137|255)"
)
# Comments, rules and blank lines.
_SAYS_NOTHING = re.compile(r"#|[\s+=-]*$")


def _read_failure(lines: list[str], start: int, dump: Dump) -> int:
    dump.faults.append(lines[start].strip()[:120])
    return start + 1


# A reader gives the line after its block, or its own start if the block is not its own after all.
_READERS: list[tuple[re.Pattern[str], Callable[[list[str], int, Dump], int]]] = [
    (re.compile(smi.TEXT_START), smi.read_text_form),
    (re.compile(smi.XML_START), smi.read_xml),
    (re.compile(smi.TABLE_START), smi.read_table),
    (re.compile(smi.CSV_START), smi.read_csv),
    (re.compile(nvlink.START), nvlink.read_nvlink),
    (re.compile(nics.MLXCONFIG_START), nics.read_mlxconfig),
    (re.compile(nics.ETHTOOL_START), nics.read_ethtool),
    (re.compile(dcgm.START), dcgm.read_dcgm),
    (re.compile(_DEAD), _read_failure),
    (re.compile(kernel.START), kernel.read_kernel_log),
]


def parse_dump(lines: list[str], file: str, numbers: Sequence[int] = ()) -> Dump:
    """`numbers` are the lines' own in the file, if they are only a part of it."""
    numbers = numbers or range(1, len(lines) + 1)
    dump, skipped, at = Dump(), [], 0
    while at < len(lines):
        if _SAYS_NOTHING.match(lines[at]):
            at += 1
            continue
        try:
            end = _read_block(lines, at, dump)
        except BrokenBlockError as error:
            line = numbers[min(error.at, len(lines) - 1)]
            raise refusal("bad-log", str(error), "Save it again.", file, line) from None
        if end == at:
            skipped.append(at)
        at = max(end, at + 1)
    if skipped:
        first = skipped[0]
        dump.skipped.append(Skipped(file, numbers[first], lines[first].strip()[:60], len(skipped)))
    return dump


def _read_block(lines: list[str], start: int, dump: Dump) -> int:
    known = len(dump.reports)
    for opening, read in _READERS:
        if opening.match(lines[start]) and (end := read(lines, start, dump)) > start:
            dump.understood = True
            for report in dump.reports[known:]:
                said = [line for line in lines[start:end] if line[:1] != "#"]
                text = "".join(said).replace(" ", "")
                report.digest = hashlib.sha256(text.encode()).hexdigest()[:16]
            return end
    return start
