"""Region file entries from NetBox's records."""

import re
import unicodedata
from typing import Any

import yaml

from superspine.base.findings import Finding, listed
from superspine.interop.netbox.records import Border, Records
from superspine.spec.fields import MAX_NAME_LENGTH

UNKNOWN = "unknown"


def _name(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return re.sub(r"[^A-Za-z0-9_.]+", "-", plain).strip("-_.")[:MAX_NAME_LENGTH] or "unnamed"


def region_entries(records: Records) -> tuple[dict[str, object], list[Finding]]:
    """A hall is the border switches of one location, or of one site if they have none."""
    halls: dict[tuple[str, str | None], list[Border]] = {}
    for border in sorted(records.borders, key=lambda border: border.name):
        halls.setdefault((border.site, border.location), []).append(border)
    entries: dict[str, Any] = {"fabric_types": {}, "sites": {}}
    findings: list[Finding] = []
    for (site, location), borders in halls.items():
        name = _name(location or site)
        if sum(_name(other[1] or other[0]).lower() == name.lower() for other in halls) > 1:
            stem = f"{_name(site)}-{name}"[: MAX_NAME_LENGTH - 3]
            name = f"{stem}-{len(entries['fabric_types']) + 1}"
        entries["fabric_types"][name] = _hall(records, name, site, location, borders, findings)
        fabrics = entries["sites"].setdefault(_name(site), {"fabrics": {}})["fabrics"]
        fabrics[name] = {"type": name, "distance": UNKNOWN}
    if spans := _spans(records):
        entries["backbone"] = {"spans": spans}
    if unknown := _unknown(entries, ""):
        message = f"NetBox does not say: {listed(unknown, 12)}"
        hint = f"Replace each '{UNKNOWN}' before planning."
        findings.append(Finding("unknown", "warning", message, hint))
    return entries, findings


def _hall(
    records: Records,
    name: str,
    site: str,
    location: str | None,
    borders: list[Border],
    findings: list[Finding],
) -> dict[str, object]:
    speeds = {gbps for border in borders for gbps in border.free_ports.values()}
    fastest = max(speeds, default=None)
    if len(speeds) > 1:
        message = (
            f"{name} has free ports of several speeds, and only those of {fastest}G are listed"
        )
        hint = "A fabric's uplinks have one speed."
        findings.append(Finding("mixed-speeds", "note", message, hint))
    left_out: dict[str, list[str]] = {}
    for border in borders:
        for port, speed in border.left_out.items():
            left_out.setdefault(speed, []).append(f"{border.name} {port}")
    for speed, ports in left_out.items():
        message = f"{name} has free ports of {speed} that are not listed: {listed(ports)}"
        hint = "An uplink is 100G to 800G. Split a 1.6T port in two, and list its halves."
        findings.append(Finding("ports-left-out", "note", message, hint))
    place = location or site
    return {
        "kind": "existing",
        "gpu": records.facts.get((site, place, "gpu"), UNKNOWN),
        "gpus": records.facts.get((site, place, "gpus"), UNKNOWN),
        "uplink_speed": f"{fastest}G" if fastest else UNKNOWN,
        "prefixes": sorted(records.prefixes.get((site, place), [])) or UNKNOWN,
        "borders": [
            {
                "name": border.name,
                "asn": border.asn or UNKNOWN,
                "ports": ", ".join(
                    port for port, gbps in border.free_ports.items() if gbps == fastest
                ),
            }
            for border in borders
        ],
    }


def _spans(records: Records) -> list[dict[str, object]]:
    """The longest circuit between two sites, with its tails; unknown if any part of one is."""
    lengths: dict[tuple[str, ...], list[float | None]] = {}
    for circuit in records.circuits:
        known = [length_m for length_m in circuit.segments_m if length_m]
        total_m = sum(known) if len(known) == len(circuit.segments_m) else None
        lengths.setdefault(tuple(sorted(map(_name, circuit.sites))), []).append(total_m)
    spans: list[dict[str, object]] = []
    for sites, found in sorted(lengths.items()):
        distance = f"{max(filter(None, found)) / 1000:.10g}km" if all(found) else UNKNOWN
        if sites[0] != sites[1]:
            spans.append({"between": list(sites), "distance": distance})
    return spans


def _unknown(value: Any, path: str) -> list[str]:
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return [found for key, item in items for found in _unknown(item, f"{path}.{key}")]
    return [path[1:]] if value == UNKNOWN else []


def entries_text(entries: dict[str, object]) -> str:
    heading = "# From NetBox. Add version, name, demand and bag to make a region file.\n"
    return heading + yaml.safe_dump(entries, sort_keys=False, default_flow_style=None, width=100)
