"""The design as NetBox's records, in the columns of its bulk import."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from superspine.design import tables
from superspine.design.design import Design
from superspine.design.kinds import EXISTING_SWITCH
from superspine.platforms.context import PORT_MTU_BYTES, Context, File

Row = dict[str, Any]

# A span that is longer than this leaves the campus, and so is a circuit.
CIRCUIT_FROM_M = 3000
MAKER = PROVIDER = "Unspecified"
CIRCUIT_TYPE = "BAG span"
INTERFACE_TYPES = {
    800: "800gbase-x-osfp",
    400: "400gbase-x-osfp",
    200: "200gbase-x-qsfp56",
    100: "100gbase-x-qsfp28",
}
MOST_LABEL = 100
RACK_WIDTH_IN = 19


def files(context: Context) -> Iterator[File]:
    existing = {b.name for fabric in context.design.network.fabrics for b in fabric.shape.borders}
    for number, (kind, rows) in enumerate(records(context.design).items(), 1):
        key = {"devices": "name", "interfaces": "device"}.get(kind, "")
        # NetBox refuses a whole file if one row is there already, as these may well be.
        for suffix, old in (("", False), ("-existing", True)):
            part = [row for row in rows if (row.get(key) in existing) == old]
            if part and kind != "circuit-ends":
                yield f"{number:02}-{kind}{suffix}.csv", _csv(part)
    if any(span.spec.longest_m > CIRCUIT_FROM_M for span in context.design.network.spans):
        message = (
            "NetBox cannot import a circuit's cables from CSV, so circuits are left unattached"
        )
        hint = "--url with --apply attaches them."
        context.tell("note", ("backbone",), "not-expressible", message, hint)


def _csv(rows: list[Row]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _slugged(name: str, key: str = "name", **fields: object) -> Row:
    return {key: name, "slug": re.sub(r"[^a-z0-9_]+", "-", name.lower()), **fields}


def records(design: Design) -> dict[str, list[Row]]:
    """In the order in which they must be created. Cables are those that touch a BAG switch."""
    devices = tables.devices_table(design)
    site_of = dict(devices.select("name", "site").rows())
    switches, racks = design.network.catalog.switches, design.network.region.racks
    found: dict[str, list[Row]] = {
        "sites": [_slugged(site.name, status="planned") for site in design.network.sites],
        "manufacturers": [_slugged(MAKER)],
        "device-roles": [_slugged(role, color="9e9e9e") for role in sorted(set(devices["role"]))],
        "device-types": [
            _slugged(model, "model", manufacturer=MAKER, u_height=switches[model].height_units or 1)
            for model in sorted(set(devices["model"]))
        ],
        "devices": [
            {
                "name": name,
                "role": role,
                "manufacturer": MAKER,
                "device_type": model,
                "site": site,
                "status": "active" if model == EXISTING_SWITCH else "planned",
            }
            for name, role, model, site in devices.select("name", "role", "model", "site").rows()
        ],
    }
    if racks:
        found = _with_racks(found, design, racks.units)
    circuits = ("providers", "circuit-types", "circuits", "circuit-ends")
    kinds = ("interfaces", *circuits, "cables", "ip-addresses")
    found |= {kind: [] for kind in kinds}
    for cable in pl.concat(tables.cable_frames(design, "bag")).iter_rows(named=True):
        _add_cable(found, cable, site_of)
    if found["circuits"]:
        found["providers"], found["circuit-types"] = [_slugged(PROVIDER)], [_slugged(CIRCUIT_TYPE)]
    found["prefixes"] = []
    for prefix, kind, site, fabric, _, device in tables.prefixes_table(design).rows():
        about = f"{kind} of {device or fabric or site or 'the region'}"
        if kind != "existing":
            found["prefixes"].append({"prefix": prefix, "status": "reserved", "description": about})
    return found


def _with_racks(found: dict[str, list[Row]], design: Design, units: int) -> dict[str, list[Row]]:
    """Racks come just before the devices that stand in them."""
    *earlier, (_, devices) = found.items()
    racks, places = [], {}
    for rack in design.racks:
        row: Row = {"site": rack.site.name, "name": rack.name, "status": "planned"}
        about = f"hall {rack.hall}, feed {rack.feed}"
        racks.append(row | {"width": RACK_WIDTH_IN, "u_height": units, "description": about})
        for unit, device in rack.switches.items():
            places[device] = {"rack": rack.name, "position": unit, "face": "front"}
    devices = [row | places.get(device, {}) for device, row in enumerate(devices)]
    return dict(earlier) | {"racks": racks, "devices": devices}


def _add_cable(found: dict[str, list[Row]], cable: Row, site_of: dict[str, str]) -> None:
    label, kbps = cable["id"][-MOST_LABEL:], cable["gbps"] * 1_000_000
    ends = {
        end: {"device": cable[f"{end}_device"], "interface": cable[f"{end}_port"]} for end in "ab"
    }
    for end, at in ends.items():
        kind = INTERFACE_TYPES[cable["gbps"]]
        found["interfaces"].append(
            {
                "device": at["device"],
                "name": at["interface"],
                "type": kind,
                "speed": kbps,
                "mtu": PORT_MTU_BYTES,
            }
        )
        for address in dict.fromkeys(filter(None, (cable[f"{end}_address"], cable[f"{end}_ipv4"]))):
            found["ip-addresses"].append({"address": address, "status": "reserved", **at})

    if cable["route"] and max(cable["length_m"], cable["backup_length_m"] or 0) > CIRCUIT_FROM_M:
        found["circuits"].append(
            {
                "cid": label,
                "provider": PROVIDER,
                "type": CIRCUIT_TYPE,
                "status": "planned",
                "commit_rate": kbps,
                "distance": round(cable["length_m"] / 1000, 2),
                "distance_unit": "km",
                "description": " to ".join(" ".join(at.values()) for at in ends.values())[:200],
            }
        )
        for side, at in zip("AZ", ends.values(), strict=True):
            found["circuit-ends"].append(
                {"circuit": label, "term_side": side, "site": site_of[at["device"]], **at}
            )
        return
    row: Row = {"label": label, "type": "smf-os2", "status": "planned"}
    row |= {"length": round(cable["length_m"], 2), "length_unit": "m"}
    for end, at in ends.items():
        row |= {f"side_{end}_device": at["device"], f"side_{end}_type": "dcim.interface"}
        row[f"side_{end}_name"] = at["interface"]
    found["cables"].append(row)
