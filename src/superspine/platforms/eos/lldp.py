"""The output of `show lldp neighbors`, as JSON or as text."""

import re
from collections.abc import Iterator
from typing import Any

from superspine.base.findings import refusal
from superspine.platforms.driver import Neighbour, first_name

KEY = "lldpNeighbors"
HEADING = re.compile(r"^Port\s+Neighbor Device ID\s+Neighbor Port ID", re.MULTILINE)


def from_json(data: dict[str, Any]) -> Iterator[Neighbour]:
    for row in data[KEY]:
        peer, peer_port = first_name(row["neighborDevice"]), first_name(row["neighborPort"])
        yield Neighbour(str(row["port"]), peer, peer_port)


def from_text(text: str, file: str) -> Iterator[Neighbour]:
    lines = text.splitlines()
    heading = next(at for at, line in enumerate(lines) if "Neighbor Device ID" in line)
    for number, line in enumerate(lines[heading + 1 :], heading + 2):
        cells = line.split()
        if len(cells) >= 4 and cells[-1].isdigit():
            yield Neighbour(cells[0], first_name(cells[1]), first_name(" ".join(cells[2:-1])))
        elif re.match(r"\s*(Et|Ma)\w*\d", line):
            raise refusal("bad-lldp", "this row is cut short", "Save it again.", file, number)
