"""Creating a design's records in NetBox. Nothing that is there is changed or deleted."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from superspine.base import progress
from superspine.base.findings import Finding, listed
from superspine.design.design import Design
from superspine.interop.netbox.client import batches, connected, matching
from superspine.interop.netbox.rows import Row, records


@dataclass(frozen=True)
class Found:
    present: int
    missing: int


Counts = dict[str, Found]


def push_design(design: Design, url: str, apply: bool) -> tuple[Counts, tuple[Finding, ...]]:
    """For each kind of record, how many were there and how many were missing."""
    with connected(url) as api:
        push = _Push(api, records(design), apply)
        push.run()
    findings = []
    if push.occupied:
        ports = listed(push.occupied)
        message = f"NetBox has other cables in {ports}, so those links were left out"
        hint = "Free the ports, or correct the region."
        findings.append(Finding("port-in-use", "error", message, hint))
    return push.counts, tuple(findings)


class _Push:
    def __init__(self, api: Any, rows: dict[str, list[Row]], apply: bool) -> None:
        self.api, self.rows, self.apply = api, rows, apply
        self.counts: Counts = {}
        self.occupied: list[str] = []
        self.known: dict[str, dict[Hashable, Row]] = {}

    def id_of(self, kind: str, key: Hashable) -> int:
        return int(self.known[kind][key]["id"])

    def ensure(
        self,
        kind: str,
        endpoint: Any,
        present: dict[Hashable, Row],
        wanted: dict[Hashable, Row],
        payload: Callable[[Row], Row],
    ) -> None:
        missing = [key for key in wanted if key not in present]
        self.counts[kind] = Found(len(wanted) - len(missing), len(missing))
        self.known[kind] = present
        for batch in batches(missing if self.apply else []):
            progress.report(f"Creating {kind}", len(present), len(wanted))
            created = endpoint.create([payload(wanted[key]) for key in batch])
            present.update(zip(batch, map(dict, created), strict=True))

    def named(self, kind: str, endpoint: Any, key: str, **references: str) -> None:
        """Records that one field names. `references` gives the kind that other fields refer to."""
        wanted: dict[Hashable, Row] = {row[key].lower(): row for row in self.rows[kind]}
        names = [row[key] for row in self.rows[kind]]
        lookup = key if key in ("address", "prefix") else f"{key}__ie"
        present: dict[Hashable, Row] = {
            r[key].lower(): r for r in matching(endpoint, lookup, names)
        }

        def payload(row: Row) -> Row:
            row = row | {
                f: self.id_of(to, row[f].lower()) for f, to in references.items() if f in row
            }
            if "interface" in row:
                row["assigned_object_type"] = "dcim.interface"
                row["assigned_object_id"] = self.port(row)
            return row

        self.ensure(kind, endpoint, present, wanted, payload)

    def port(self, row: Row) -> int:
        return self.id_of("interfaces", (row["device"].lower(), row["interface"]))

    def run(self) -> None:
        dcim, ipam, circuits = self.api.dcim, self.api.ipam, self.api.circuits
        self.named("sites", dcim.sites, "name")
        self.named("manufacturers", dcim.manufacturers, "name")
        self.named("device-roles", dcim.device_roles, "name")
        self.named("device-types", dcim.device_types, "model", manufacturer="manufacturers")
        if "racks" in self.rows:
            self._racks()
        references = {
            "rack": "racks",
            "role": "device-roles",
            "device_type": "device-types",
            "site": "sites",
        }
        self.named("devices", dcim.devices, "name", **references)
        self._interfaces()
        self.named("providers", circuits.providers, "name")
        self.named("circuit-types", circuits.circuit_types, "name")
        self.named("circuits", circuits.circuits, "cid", provider="providers", type="circuit-types")
        self._circuit_ends()
        self._cables()
        self.named("ip-addresses", ipam.ip_addresses, "address")
        self.named("prefixes", ipam.prefixes, "prefix")

    def _racks(self) -> None:
        """A rack's name is its own only within its site."""
        endpoint, rows = self.api.dcim.racks, self.rows["racks"]
        sites = {row["name"].lower(): row["site"].lower() for row in rows}
        named = matching(endpoint, "name__ie", [row["name"] for row in rows])
        found = [r for r in named if r["site"]["name"].lower() == sites[r["name"].lower()]]
        self.ensure(
            "racks",
            endpoint,
            {r["name"].lower(): r for r in found},
            {row["name"].lower(): row for row in rows},
            lambda row: row | {"site": self.id_of("sites", row["site"].lower())},
        )

    def _interfaces(self) -> None:
        wanted: dict[Hashable, Row] = {
            (r["device"].lower(), r["name"]): r for r in self.rows["interfaces"]
        }
        cabled = {row["device"].lower() for row in self.rows["interfaces"]}
        ids = [device["id"] for name, device in self.known["devices"].items() if name in cabled]
        found = matching(self.api.dcim.interfaces, "device_id", ids)
        self.ensure(
            "interfaces",
            self.api.dcim.interfaces,
            {(r["device"]["name"].lower(), r["name"]): r for r in found},
            wanted,
            lambda row: row | {"device": self.id_of("devices", row["device"].lower())},
        )

    def _circuit_ends(self) -> None:
        endpoint = self.api.circuits.circuit_terminations
        found = matching(endpoint, "circuit_id", [c["id"] for c in self.known["circuits"].values()])
        self.ensure(
            "circuit-ends",
            endpoint,
            {(r["circuit"]["cid"].lower(), r["term_side"]): r for r in found},
            {(r["circuit"].lower(), r["term_side"]): r for r in self.rows["circuit-ends"]},
            lambda row: {
                "circuit": self.id_of("circuits", row["circuit"].lower()),
                "term_side": row["term_side"],
                "termination_type": "dcim.site",
                "termination_id": self.id_of("sites", row["site"].lower()),
            },
        )

    def _cables(self) -> None:
        """A cable is known by its ports. A circuit's tail has no length, as the design has none."""
        wanted: dict[tuple[tuple[str, str], ...], Row] = {}
        for row in self.rows["cables"]:
            ends = [(row[f"side_{e}_device"].lower(), row[f"side_{e}_name"]) for e in "ab"]
            wanted[tuple(ends)] = row
        for row in self.rows["circuit-ends"]:
            wanted[((row["device"].lower(), row["interface"]),)] = row | {"label": row["circuit"]}

        present: dict[Hashable, Row] = {}
        for ports, row in wanted.items():
            cables = [self.known["interfaces"].get(port, {}).get("cable") or {} for port in ports]
            if any(cables):
                present[ports] = row
                joined = len(cables) == 2 and all(cables) and cables[0]["id"] == cables[1]["id"]
                if not joined and (len(cables) == 2 or not self._on_circuit(row, cables[0])):
                    self.occupied += [
                        " ".join(p) for p, cable in zip(ports, cables, strict=True) if cable
                    ]
        self.ensure(
            "cables", self.api.dcim.cables, present, dict(wanted.items()), self._cable_payload
        )

    def _on_circuit(self, row: Row, cable: Row) -> bool:
        end = self.known["circuit-ends"].get((row["circuit"].lower(), row["term_side"]), {})
        return bool(end.get("cable")) and end["cable"]["id"] == cable["id"]

    def _cable_payload(self, row: Row) -> Row:
        if "circuit" in row:
            end = self.id_of("circuit-ends", (row["circuit"].lower(), row["term_side"]))
            ends = [("dcim.interface", self.port(row)), ("circuits.circuittermination", end)]
        else:
            ports = (
                {"device": row[f"side_{e}_device"], "interface": row[f"side_{e}_name"]}
                for e in "ab"
            )
            ends = [("dcim.interface", self.port(port)) for port in ports]
        payload: Row = {key: row[key] for key in ("label", "length", "length_unit") if key in row}
        for side, (kind, number) in zip("ab", ends, strict=True):
            payload[f"{side}_terminations"] = [{"object_type": kind, "object_id": number}]
        return payload | {"type": "smf-os2", "status": "planned"}
