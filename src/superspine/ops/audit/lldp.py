"""LLDP neighbours, from lldpd or EOS, as JSON or as text."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from superspine.base.findings import refusal

_MAC = re.compile(r"([0-9a-f]{2}[:-]){5}[0-9a-f]{2}|([0-9a-f]{4}\.){2}[0-9a-f]{4}", re.IGNORECASE)
_HINT = "Save `lldpcli -f json show neighbors`, or EOS's `show lldp neighbors | json`."


@dataclass(frozen=True)
class Neighbour:
    port: str
    peer: str | None
    peer_port: str | None
    """None where LLDP gave only a MAC address."""


def _named(*candidates: object) -> str | None:
    names = [str(text).strip().strip('"') for text in candidates if text]
    return next((name for name in names if not _MAC.fullmatch(name)), None)


def parse_neighbours(text: str, file: str) -> list[Neighbour]:
    if opening := re.search(r"^\s*\{", text, re.MULTILINE):
        try:
            data, _ = json.JSONDecoder().raw_decode(text, opening.end() - 1)
        except json.JSONDecodeError as error:
            message = f"the JSON is cut short or damaged: {error.msg}"
            raise refusal("bad-lldp", message, "Save it again.", file, error.lineno) from None
        except (RecursionError, ValueError):
            data = {}
        try:
            return list(_eos_json(data) if "lldpNeighbors" in data else _lldpd_json(data["lldp"]))
        except (LookupError, TypeError, AttributeError, ValueError):
            raise refusal(
                "bad-lldp", "this JSON holds no LLDP neighbours", _HINT, file, 1
            ) from None
    if re.search(r"^Port\s+Neighbor Device ID\s+Neighbor Port ID", text, re.MULTILINE):
        return list(_eos_text(text, file))
    if re.search(r"^(LLDP neighbors:|Interface:)", text, re.MULTILINE):
        return list(_lldpd_text(text))
    raise refusal("bad-lldp", "this is not LLDP output from lldpd or EOS", _HINT, file, 1)


def _eos_json(data: dict[str, Any]) -> Iterator[Neighbour]:
    for row in data["lldpNeighbors"]:
        yield Neighbour(
            str(row["port"]), _named(row["neighborDevice"]), _named(row["neighborPort"])
        )


def _eos_text(text: str, file: str) -> Iterator[Neighbour]:
    lines = text.splitlines()
    heading = next(at for at, line in enumerate(lines) if "Neighbor Device ID" in line)
    for number, line in enumerate(lines[heading + 1 :], heading + 2):
        cells = line.split()
        if len(cells) >= 4 and cells[-1].isdigit():
            yield Neighbour(cells[0], _named(cells[1]), _named(" ".join(cells[2:-1])))
        elif re.match(r"\s*(Et|Ma)\w*\d", line):
            raise refusal("bad-lldp", "this row is cut short", "Save it again.", file, number)


def _many(value: Any) -> list[Any]:
    """lldpd's `json` writes a list only for two or more, and its `json0` always."""
    return value if isinstance(value, list) else [value] if value else []


def _value(value: Any) -> Any:
    first = next(iter(_many(value)), None)
    return first.get("value") if isinstance(first, dict) else first


def _lldpd_json(data: Any) -> Iterator[Neighbour]:
    for entry in (e for part in _many(data) for e in _many(part.get("interface"))):
        name, entry = (entry["name"], entry) if "name" in entry else next(iter(entry.items()))
        chassis, port = _many(entry["chassis"])[0], _many(entry["port"])[0]
        peer = _value(chassis.get("name")) if "id" in chassis else next(iter(chassis))
        yield Neighbour(
            str(name), _named(peer), _named(_value(port["id"]), _value(port.get("descr")))
        )


def _lldpd_text(text: str) -> Iterator[Neighbour]:
    for block in re.split(r"^Interface: *", text, flags=re.MULTILINE)[1:]:
        fields = dict(re.findall(r"^ +(SysName|PortID|PortDescr): +(.*)$", block, re.MULTILINE))
        port = _named(fields.get("PortID", "").partition(" ")[2], fields.get("PortDescr"))
        yield Neighbour(block.partition(",")[0], _named(fields.get("SysName")), port)
