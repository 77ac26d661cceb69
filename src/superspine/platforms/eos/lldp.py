"""The output of `show lldp neighbors`, with or without `detail`, as JSON or as text."""

import re
from collections.abc import Iterator
from typing import Any

from superspine.base.findings import refusal
from superspine.platforms.driver import Neighbour, heard_on

KEY = "lldpNeighbors"
HEADING = re.compile(r"^Port\s+Neighbor Device ID\s+Neighbor Port ID", re.MULTILINE)
DETAIL = re.compile(r"^Interface (\S+) detected (\d+) LLDP neighbors", re.MULTILINE)


def from_json(data: dict[str, Any]) -> Iterator[Neighbour]:
    if isinstance(data[KEY], list):
        for row in data[KEY]:
            yield heard_on(row["port"], row["neighborDevice"], row["neighborPort"])
        return
    for port, heard in data[KEY].items():
        for row in heard["lldpNeighborInfo"]:
            far = row["neighborInterfaceInfo"]
            kind, description = far.get("interfaceIdType"), far.get("interfaceDescription")
            yield heard_on(port, row.get("systemName"), far["interfaceId"], kind, description)


def from_detail(text: str, file: str) -> Iterator[Neighbour]:
    headings = list(DETAIL.finditer(text))
    ends = [heading.start() for heading in headings[1:]]
    for heading, end in zip(headings, [*ends, len(text)], strict=True):
        blocks = re.split(r"^ +- Port ID type: *", text[heading.end() : end], flags=re.MULTILINE)
        if len(blocks) <= int(heading[2]):
            line = text.count("\n", 0, heading.start()) + 1
            message = f"the neighbours of {heading[1]} are cut short"
            raise refusal("bad-lldp", message, "Save it again.", file, line)
        for block in blocks[1:]:
            kind = re.split(r" ?\(|\n", block, maxsplit=1)[0]
            peer, description = _first("System Name", block), _first("Port Description", block)
            yield heard_on(heading[1], peer, _first("Port ID", block), kind, description)


def _first(key: str, block: str) -> str | None:
    """A second `Port ID` may follow, which is that of link aggregation."""
    found = re.search(rf"^[ -]+{key} *: *(.*)$", block, re.MULTILINE)
    return found[1] if found else None


def from_text(text: str, file: str) -> Iterator[Neighbour]:
    lines = text.splitlines()
    heading = next(at for at, line in enumerate(lines) if "Neighbor Device ID" in line)
    for number, line in enumerate(lines[heading + 1 :], heading + 2):
        cells = line.split()
        if len(cells) >= 4 and cells[-1].isdigit():
            yield heard_on(cells[0], cells[1], " ".join(cells[2:-1]))
        elif re.match(r"\s*(Et|Ma)\w*\d", line):
            raise refusal("bad-lldp", "this row is cut short", "Save it again.", file, number)
