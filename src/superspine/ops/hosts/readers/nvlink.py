"""`nvidia-smi nvlink -s` and `-e`, and the list of GPUs that `-L` gives in the same form."""

import re

from superspine.ops.hosts.evidence import Dump, Gpu, Report

# Assumed: where errors that a link corrects stop being noise.
MOST_RETRIED_ERRORS = 100

START = r"GPU (\d{1,4}): (.*?)(?: \(UUID: .*)?\s*$"
_HEADING = re.compile(START)
_LINK = re.compile(r"\s*Link (\d{1,4}): (.*)")
_RATE = re.compile(r"([\d.]+) GB/s")
_RETRIED = re.compile(r"(Replay|CRC|Data CRC) Errors")
_FATAL = re.compile(r"(?!FEC|Raw).* Errors|Link recovery failed events|Tx discards")
_ALL_DOWN = re.compile(r"NVML: Unable to retrieve NVLink .* all links are inactive", re.IGNORECASE)
_OTHER = re.compile(r"\s*($|MIG \S+ +Device|Device does not have or support Nvlink)", re.IGNORECASE)


def read_nvlink(lines: list[str], start: int, dump: Dump) -> int:
    gpus, at = [], start
    while at < len(lines) and (heading := _HEADING.match(lines[at])):
        gpus.append(Gpu(index=int(heading[1]), model=heading[2]))
        at = _read_links(lines, at + 1, int(heading[1]), dump)
    dump.reports.append(Report(gpus))
    return at


def _read_links(lines: list[str], at: int, gpu: int, dump: Dump) -> int:
    up, down, has_state = 0, 0, False
    while at < len(lines):
        if link := _LINK.match(lines[at]):
            said = link[2].strip()
            if rate := _RATE.fullmatch(said):
                up, has_state = up + 1, True
                dump.settings["NVLink rate (GB/s)"].add(rate[1])
            elif said == "<inactive>":
                down, has_state = down + 1, True
            elif ": " in said:
                name, _, count = said.rpartition(": ")
                take_link_errors(f"GPU {gpu} NVLink {link[1]}", name, count, dump)
            else:
                dump.doubts.append(f"GPU {gpu} NVLink {link[1]} is {said[:60]!r}")
        elif _ALL_DOWN.match(lines[at]):
            has_state = True
        elif not _OTHER.match(lines[at]):
            break
        at += 1
    if has_state:
        dump.add_links(gpu, up, down)
    return at


def take_link_errors(link: str, counter: str, count: str, dump: Dump) -> None:
    if not _FATAL.fullmatch(counter) or count == "N/A":
        return
    if not re.fullmatch(r"[0-9]{1,30}", count):
        dump.doubts.append(f"{link} gives {count[:60]!r} for {counter}")
        return
    dump.has_link_errors = True
    if int(count) > (MOST_RETRIED_ERRORS if _RETRIED.fullmatch(counter) else 0):
        dump.faults.append(f"{link} has {count} {counter}")
