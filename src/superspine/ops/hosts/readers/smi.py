"""The four forms of nvidia-smi: `-q`, `-q -x`, `--query-gpu --format=csv` and the plain table."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from xml.etree import ElementTree

from superspine.ops.hosts.evidence import BrokenBlockError, Dump, Gpu, Report
from superspine.ops.hosts.readers.fields import field_at, gpu_from

Values = list[tuple[str, str]]

_GPU_HEADING = r"GPU ([0-9A-Fa-f]{4,8}:[0-9A-Fa-f:.]+)\s*$"
_TEXT_TOP = r"(Timestamp|Attached GPUs|(Driver|KMD|CUDA|CUDA UMD) Version) +: "
_DATE = r"\w{3} \w{3} +\d+ \d\d:\d\d:\d\d \d{4}\s*$"
TEXT_START = rf"=+NVSMI LOG=+|{_TEXT_TOP}|{_GPU_HEADING}"
XML_START = r"\s*(<\?xml |<!DOCTYPE nvidia_smi_log|<nvidia_smi_log)"
CSV_START = r'[\s"]*[A-Za-z][\w. ]*(\[[^\]]+\])?[\s"]*[,;\t]'
TABLE_START = rf"{_DATE}|\| NVIDIA-SMI "

_NOT_OF_GPUS = {"pid", "process_name", "retired_pages.address"}
_SWITCHED = {"On": "Enabled", "Off": "Disabled"}


def _time(text: str) -> float | None:
    """nvidia-smi names no zone, so this machine's is assumed."""
    for form in ("%a %b %d %H:%M:%S %Y", "%Y/%m/%d %H:%M:%S.%f"):
        with suppress(ValueError):
            return datetime.strptime(text.strip(), form).timestamp()
    return None


def _count(text: str) -> int:
    return int(text) if re.fullmatch(r"[0-9]{1,4}", text) else 0


def _report(top: dict[str, str], gpus: list[Values]) -> Report:
    """From the values that are the whole host's, and each GPU's own."""
    shared = list(top.items())
    attached = _count(top.get("attached_gpus", ""))
    printed_at = _time(top.get("timestamp", ""))
    return Report([gpu_from(shared + own) for own in gpus], attached, printed_at)


def read_text_form(lines: list[str], start: int, dump: Dump) -> int:
    top: dict[str, str] = {}
    gpus: list[Values] = []
    at = start + lines[start].startswith("=")
    while at < len(lines):
        line = lines[at]
        if heading := re.match(_GPU_HEADING, line):
            gpus.append([("gpu_bus_id", heading[1])])
            at = _read_sections(lines, at + 1, gpus[-1])
            continue
        if re.match(_TEXT_TOP, line) and not gpus:
            key, _, value = line.partition(" : ")
            top[key.strip().lower().replace(" ", "_")] = value.strip()
        elif line.strip():
            break
        at += 1
    report = _report(top, gpus)
    # With `-i`, fewer GPUs are shown, and each is whole.
    is_whole = gpus and any(path.startswith("/Processes") for path, _ in gpus[-1])
    if len(gpus) < report.attached and not is_whole and at == len(lines):
        cause = f"the output is cut short: it has {len(gpus)} of {report.attached} GPUs"
        raise BrokenBlockError(cause, at - 1)
    if gpus and not is_whole and any(path == "/Product Brand" for path, _ in gpus[-1]):
        dump.doubts.append("its `nvidia-smi -q` ends early")
    dump.reports.append(report)
    return at


def _read_sections(lines: list[str], start: int, values: Values) -> int:
    """The indented lines of one GPU, each under the less indented ones above it."""
    depths, paths = [0], [""]
    for at in range(start, len(lines)):
        key, colon, value = lines[at].partition(" : ")
        name = key.lstrip()
        if not name:
            continue
        depth = len(key) - len(name)
        if not depth:
            return at
        while depths[-1] >= depth:
            depths.pop()
            paths.pop()
        path = f"{paths[-1]}/{name.rstrip()}"
        depths.append(depth)
        paths.append(path)
        if colon:
            values.append((path, value.strip()))
    return len(lines)


def read_xml(lines: list[str], start: int, dump: Dump) -> int:
    if not any("nvidia_smi_log" in line for line in lines[start : start + 4]):
        return start
    ends = (at for at in range(start, len(lines)) if "</nvidia_smi_log>" in lines[at])
    if (end := next(ends, None)) is None:
        raise BrokenBlockError("the output is cut short: its XML does not end", len(lines) - 1)
    try:
        root = ElementTree.fromstring("\n".join(lines[start : end + 1]).lstrip())
    except ElementTree.ParseError as error:
        cause = f"the XML is broken: {str(error).partition(':')[0]}"
        raise BrokenBlockError(cause, start + error.position[0] - 1) from None
    top = {child.tag: (child.text or "").strip() for child in root if child.tag != "gpu"}
    gpus = [[("gpu_bus_id", gpu.get("id", "")), *_leaves(gpu, "")] for gpu in root.findall("gpu")]
    dump.reports.append(_report(top, gpus))
    return end + 1


def _leaves(element: ElementTree.Element, path: str) -> Iterator[tuple[str, str]]:
    for child in element:
        if not len(child):
            yield f"{path}/{child.tag}", (child.text or "").strip()
        # Clocks are most of the file. Nothing that is read lies as deep as the limit.
        elif child.tag != "supported_clocks" and path.count("/") < 8:
            yield from _leaves(child, f"{path}/{child.tag}")


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]


def _columns(line: str, delimiter: str) -> list[str]:
    """Empty unless the line is the heading of a table of nvidia-smi's."""
    columns = [cell.partition("[")[0].strip().lower() for cell in _cells(line, delimiter)]
    known = [own for own in columns if re.fullmatch(r"[\w.]+", own) and field_at(own)]
    # Its help lists sections in capitals, some of which are columns too.
    known = [own for own in known if "." in own or own in line]
    is_heading = len(columns) > 1 and (known or {"pid", "process_name"} <= set(columns))
    return columns if is_heading else []


def read_csv(lines: list[str], start: int, dump: Dump) -> int:
    delimiter = max(",;\t", key=lines[start].count)
    if not (columns := _columns(lines[start], delimiter)):
        return start

    def is_row(line: str) -> bool:
        fits = len(_cells(line, delimiter)) == len(columns) and not _columns(line, delimiter)
        return fits and not re.match(r"[#=|+<]|GPU \d|\w+:|\[ *\d", line)

    of_gpus, rows, at = _NOT_OF_GPUS.isdisjoint(columns), [], start + 1
    while at < len(lines):
        if re.search(r"\w", lines[at]):
            if not is_row(lines[at]):
                break
            rows.append(dict(zip(columns, _cells(lines[at], delimiter), strict=True)))
        at += 1
    if of_gpus and at < len(lines) and not _columns(lines[at], delimiter):
        rest = [line for line in lines[at + 1 : at + 4] if line.strip()]
        is_torn = delimiter in lines[at] and re.match(r"\d|NVIDIA [^:]*$|GPU-", lines[at])
        if is_torn and not rest and len(_cells(lines[at], delimiter)) < len(columns):
            raise BrokenBlockError("the output is cut short: this row lacks columns", at)
        if is_torn or (rest and is_row(rest[0])):
            dump.doubts.append("a row of its CSV was not understood, so GPUs may be missing")
    if of_gpus and rows:
        gpus = [gpu_from(row.items()) for row in rows]
        for position, gpu in enumerate(gpus):
            if gpu.index is None and gpu.bus_id is None:
                gpu.index = position
        attached, printed_at = _count(rows[0].get("count", "")), _time(rows[0].get("timestamp", ""))
        dump.reports.append(Report(gpus, attached, printed_at))
    return at


def read_table(lines: list[str], start: int, dump: Dump) -> int:
    banners = (at for at, line in enumerate(lines[start : start + 3], start) if "| NVIDIA-" in line)
    if (banner := next(banners, None)) is None:
        return start
    driver = re.search(r"(?:Driver|KMD) Version: *([^\s|]+)", lines[banner])
    boxes: list[list[list[str]]] = [[]]
    at, in_gpus = banner + 1, True
    while at < len(lines) and lines[at].lstrip()[:1] in ("|", "+", ""):
        line = lines[at].strip()
        # Below the GPUs are tables of MIG devices and of processes.
        in_gpus &= not re.match(r"\| (MIG devices|Processes|Compute processes):", line)
        if at > banner + 1 and line.startswith("| NVIDIA-SMI "):
            break
        if line.startswith(("+", "|-", "|=")):
            boxes.append([])
        elif in_gpus and line:
            boxes[-1].append([cell.strip() for cell in line.split("|")[1:-1]])
        at += 1
    if boxes[-1] and at == len(lines):
        raise BrokenBlockError("the output is cut short: its table does not end", at - 1)
    gpus = [gpu for box in boxes if (gpu := _table_gpu(box, driver[1] if driver else ""))]
    dump.reports.append(Report(gpus, printed_at=_time(lines[start])))
    return at


def _table_gpu(box: list[list[str]], driver: str) -> Gpu | None:
    """A GPU is a box of two or three rows, with three cells in each."""
    if len(box) < 2 or any(len(row) != 3 for row in box):
        return None
    (title, bus, errors), (power, memory, _) = box[:2]
    named = re.fullmatch(r"(\d+) +(.*?) +(\S+)", title)
    if not named:
        return None
    values = [
        ("index", named[1]),
        ("name", "" if named[2].endswith("...") else named[2]),
        ("persistence_mode", _SWITCHED.get(named[3], "")),
        ("driver_version", driver),
        ("pci.bus_id", bus.partition(" ")[0]),
        ("power.limit", power.rpartition(" ")[2]),
        ("memory.total", memory.rpartition(" ")[2]),
        ("mig.mode.current", box[2][2] if len(box) > 2 else ""),
    ]
    if errors in _SWITCHED:
        values.append(("ecc.mode.current", _SWITCHED[errors]))
    else:
        values.append(("ecc.errors.uncorrected.volatile.total", errors))
    if any("ERR!" in cell for row in box for cell in row):
        values.append(("", "ERR!"))
    return gpu_from(values)
