"""What NetBox knows of existing fabrics, from its API or from its CSV exports."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_network
from pathlib import Path
from typing import Any

from superspine.base.findings import refusal, suggest
from superspine.base.units import UnitError, parse_length_m
from superspine.interop.netbox.client import connected, matching
from superspine.spec.fabric_types import LINK_SPEEDS_GBPS
from superspine.spec.sheets import read_sheet

ASN_FIELDS = ("asn", "bgp_asn", "bgp asn")
HALL_FIELDS = ("gpu", "gpus")


@dataclass
class Border:
    name: str
    site: str
    location: str | None
    asn: str | None
    free_ports: dict[str, int] = field(default_factory=dict)
    """With each one's speed."""
    left_out: dict[str, str] = field(default_factory=dict)
    """Free ports that cannot be uplinks as they are, each with its speed or else its type."""

    def offer(self, name: str, kind: str, kbps: int | None, usable: bool) -> None:
        if not usable or re.search(r"virtual|bridge|\blag\b", kind, re.IGNORECASE):
            return
        # As in "OSFP1600 (1.6TE)" and "400gbase-x-osfp".
        named = re.findall(r"(\d+(?:\.\d+)?) ?([gt])(?:base|b?e\b|\b)", kind.lower())
        gbps = float(named[-1][0]) * (1000 if named[-1][1] == "t" else 1) if named else None
        gbps = kbps / 1_000_000 if kbps else gbps
        if gbps in LINK_SPEEDS_GBPS:
            self.free_ports[name] = int(gbps)
        else:
            self.left_out[name] = f"{gbps:g}G" if gbps else kind


@dataclass(frozen=True)
class Circuit:
    sites: tuple[str, str]
    segments_m: tuple[float | None, ...]
    """The circuit itself, and the cable at each end."""


@dataclass
class Records:
    borders: list[Border] = field(default_factory=list)
    prefixes: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    """By site, and location or else site again."""
    facts: dict[tuple[str, str, str], str] = field(default_factory=dict)
    """The same places' custom fields."""
    circuits: list[Circuit] = field(default_factory=list)


def _length_m(text: str) -> float | None:
    try:
        return parse_length_m(text) or None
    except UnitError:
        return None


def _measure(record: dict[str, Any] | None, key: str) -> float | None:
    if not record or not record.get(f"{key}_unit"):
        return None
    return _length_m(f"{record[key]} {record[f'{key}_unit']['value']}")


def read_api(url: str, role: str) -> Records:
    records = Records()
    with connected(url) as api:
        roles = list(api.dcim.device_roles.all())
        ids = [r.id for r in roles if role.lower() in (r.name.lower(), r.slug)]
        devices = [
            device for device in matching(api.dcim.devices, "role_id", ids) if device["name"]
        ]
        if not devices:
            hint = suggest(role, [r.slug for r in roles if r.id not in ids])
            raise refusal("unknown-name", f"NetBox has no device with the role {role!r}", hint)
        sites = {site["id"]: site for site in map(dict, api.dcim.sites.all())}
        borders = {device["id"]: _border(device, sites) for device in devices}
        records.borders = list(borders.values())
        for port in matching(api.dcim.interfaces, "device_id", list(borders)):
            free = not (port["cable"] or port["mark_connected"] or port["mgmt_only"] or port["lag"])
            offer = borders[port["device"]["id"]].offer
            offer(port["name"], port["type"]["value"], port["speed"], free and port["enabled"])

        places = {("dcim.site", n): (s["name"], s) for n, s in sites.items()}
        for location in map(dict, api.dcim.locations.all()):
            places["dcim.location", location["id"]] = (location["site"]["name"], location)
        for site, place in places.values():
            for key in HALL_FIELDS:
                if place["custom_fields"].get(key):
                    records.facts[site, place["name"], key] = str(place["custom_fields"][key])
        site_ids = sorted({device["site"]["id"] for device in devices})
        for prefix in matching(api.ipam.prefixes, "site_id", site_ids):
            site, place = places[prefix["scope_type"], prefix["scope_id"]]
            records.prefixes.setdefault((site, place["name"]), []).append(prefix["prefix"])
        records.circuits = _api_circuits(api, places)
    return _outermost(records)


def _border(device: dict[str, Any], sites: dict[int, Any]) -> Border:
    """The AS number is a custom field of the device, or else the only one of its site."""
    asn = next(filter(None, map(device["custom_fields"].get, ASN_FIELDS)), None)
    of_site = sites[device["site"]["id"]]["asns"]
    asn = asn or (of_site[0] if len(of_site) == 1 else None)
    number = asn["asn"] if isinstance(asn, dict) else asn
    location = device["location"] and device["location"]["name"]
    return Border(device["name"], device["site"]["name"], location, number and str(number))


def _api_circuits(api: Any, places: dict[tuple[str, int], Any]) -> list[Circuit]:
    ends: dict[int, list[dict[str, Any]]] = {}
    for end in map(dict, api.circuits.circuit_terminations.all()):
        if (end["termination_type"], end["termination_id"]) in places:
            ends.setdefault(end["circuit"]["id"], []).append(end)
    tails = [end["cable"]["id"] for pair in ends.values() for end in pair if end["cable"]]
    cables = {cable["id"]: cable for cable in matching(api.dcim.cables, "id", tails)}
    circuits = []
    for circuit in matching(
        api.circuits.circuits, "id", [n for n, pair in ends.items() if len(pair) == 2]
    ):
        pair = ends[circuit["id"]]
        a, z = (places[end["termination_type"], end["termination_id"]][0] for end in pair)
        lengths = [_measure(end["cable"] and cables[end["cable"]["id"]], "length") for end in pair]
        circuits.append(Circuit((a, z), (_measure(circuit, "distance"), *lengths)))
    return circuits


def _outermost(records: Records) -> Records:
    """A hall advertises its containers, not each subnet in them."""
    for place, texts in records.prefixes.items():
        try:
            prefixes = [ip_network(text, strict=False) for text in dict.fromkeys(texts)]
        except ValueError as error:
            raise refusal("bad-value", f"a prefix of {place[1]}: {error}", "Correct it.") from None
        records.prefixes[place] = [
            str(prefix)
            for prefix in prefixes
            if not any(o.prefixlen < prefix.prefixlen and prefix[0] in o for o in prefixes)
        ]
    return records


def _plain(*names: str) -> dict[str, tuple[str, ...]]:
    return {name: (name,) for name in names}


def _export(
    folder: Path, kind: str, columns: dict[str, tuple[str, ...]], *required: str
) -> list[dict[str, str]]:
    """Without the file, there are no rows."""
    named = re.compile(rf"(^|[\W_]){kind}\W*\d*\W*\.(csv|xlsx)$", re.IGNORECASE)
    paths = [path for path in sorted(folder.iterdir()) if named.search(path.name)]
    rows = [row for path in paths for row in read_sheet(path, columns, required)]
    return [row.cells for row in rows]


def read_exports(folder: Path, role: str) -> Records:
    """From "Export, All Data" on NetBox's lists. Circuits need the API."""
    if not folder.is_dir():
        message = "this is not a folder"
        raise refusal("unreadable", message, "Put NetBox's exports in one.", str(folder))
    columns = _plain("name", "site", "role", "location") | {"asn": ASN_FIELDS}
    devices = _export(folder, "devices", columns, "name", "site", "role")
    wanted = re.sub(r"[\W_]+", "", role.lower())
    borders = {
        row["name"]: Border(row["name"], row.get("site", ""), row.get("location"), row.get("asn"))
        for row in devices
        if "name" in row and re.sub(r"[\W_]+", "", row.get("role", "").lower()) == wanted
    }
    if not borders:
        hint = suggest(role, {row.get("role", "") for row in devices})
        message = f"no file of devices here has one with the role {role!r}"
        raise refusal("unknown-name", message, hint, str(folder))

    records = Records(list(borders.values()))
    columns = _plain("name", "device", "type", "cable", "enabled", "lag", "management only")
    columns |= _plain("mark connected", "speed kbps")
    for port in _export(folder, "interfaces", columns, "name", "device", "type", "cable"):
        taken = "cable" in port or "lag" in port or port.get("enabled", "").lower() == "false"
        flags = [port.get(column, "").lower() for column in ("management only", "mark connected")]
        taken = taken or "true" in flags
        if port.get("device") in borders:
            speed = port.get("speed kbps", "")
            kbps = int(speed) if speed.isdecimal() else None
            border = borders[port["device"]]
            border.offer(port.get("name", ""), port.get("type", ""), kbps, not taken)

    places = {(b.site, b.location or b.site) for b in borders.values()}
    for row in _export(folder, "prefixes", _plain("prefix", "scope"), "prefix", "scope"):
        owners = [place for place in places if place[1] == row.get("scope")]
        # An export names a scope without its site, so a name used at two sites cannot be told.
        if len(owners) == 1:
            records.prefixes.setdefault(owners[0], []).append(row.get("prefix", ""))
    fields = _plain("name", "site", *HALL_FIELDS)
    sites = _export(folder, "sites", fields, "name")
    for row in sites + _export(folder, "locations", fields, "name", "site"):
        name = row.get("name", "")
        records.facts |= {(row.get("site", name), name, k): row[k] for k in HALL_FIELDS if k in row}
    return _outermost(records)
