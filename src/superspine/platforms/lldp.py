"""LLDP neighbours, from lldpd or EOS, as JSON or as text."""

import json
import re
from collections.abc import Iterator
from typing import Any

from superspine.base.findings import refusal
from superspine.platforms.driver import Neighbour, heard_on
from superspine.platforms.eos import lldp as eos

_HINT = "Save `lldpcli -f json show neighbors`, or EOS's `show lldp neighbors detail`."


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
            return list(eos.from_json(data) if eos.KEY in data else _lldpd_json(data["lldp"]))
        except (LookupError, TypeError, AttributeError, ValueError):
            message = "this JSON holds no LLDP neighbours"
            raise refusal("bad-lldp", message, _HINT, file, 1) from None
    if eos.DETAIL.search(text):
        return list(eos.from_detail(text, file))
    if eos.HEADING.search(text):
        return list(eos.from_text(text, file))
    if re.search(r"^(LLDP neighbors:|Interface:)", text, re.MULTILINE):
        return list(_lldpd_text(text))
    raise refusal("bad-lldp", "this is not LLDP output from lldpd or EOS", _HINT, file, 1)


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
        kind = _many(port["id"])[0].get("type")
        yield heard_on(name, peer, _value(port["id"]), kind, _value(port.get("descr")))


def _lldpd_text(text: str) -> Iterator[Neighbour]:
    for block in re.split(r"^Interface: *", text, flags=re.MULTILINE)[1:]:
        fields = dict(re.findall(r"^ +(SysName|PortID|PortDescr): +(.*)$", block, re.MULTILINE))
        kind, _, port_id = fields.get("PortID", "").partition(" ")
        port, peer = block.partition(",")[0], fields.get("SysName")
        yield heard_on(port, peer, port_id, kind, fields.get("PortDescr"))
