"""An existing fabric's border switches from a sheet, put into the document as if written there."""

import re
from pathlib import Path
from typing import Any

from superspine.base import units
from superspine.base.findings import Finding, InputError, listed
from superspine.spec.document import Document, section
from superspine.spec.origin import KeyPath
from superspine.spec.sheets import NumberCell, SheetRow, read_sheet

COLUMNS = {
    "name": ("switch", "name", "switch name", "hostname", "host name", "device",
             "device name", "border", "border switch"),
    "asn": ("asn", "as", "as number", "bgp asn", "bgp as", "local as"),
    "ports": ("free ports", "ports", "port", "free port", "interfaces", "interface",
              "free interfaces"),
    "prefixes": ("prefixes", "prefix", "subnets", "subnet", "networks"),
    "plane": ("plane", "fabric plane", "network plane"),
    "uplink_speed": ("speed", "port speed", "uplink speed"),
    "total_gpus": ("hall gpus", "total gpus", "fabric gpus"),
    "gpus": ("gpus", "gpu count"),
}  # fmt: skip
# For a cell that has been refused, so that it is not refused a second time.
STAND_IN_ASN = "1"


def read_border_sheets(document: Document) -> None:
    for name, spec in section(document.data, "fabric_types").items():
        sheet = section(spec).get("borders")
        if isinstance(sheet, str):
            path = Path(document.file).parent / sheet.replace("\\", "/")
            try:
                rows = read_sheet(path, COLUMNS, required=("name", "asn", "ports"))
            except InputError as error:
                document.problems.extend(error.findings)
                raise InputError(document.problems) from None
            _Reader(document, ("fabric_types", name), spec, str(path)).read(rows)


class _Reader:
    def __init__(self, document: Document, at: KeyPath, spec: dict[str, Any], file: str) -> None:
        self.document, self.at, self.spec, self.file = document, at, spec, file

    def problem(self, row: SheetRow, message: str, hint: str) -> None:
        self.document.problems.append(
            Finding("bad-sheet", "error", message, hint, self.file, row.line)
        )

    def warn(self, row: SheetRow, code: str, message: str, hint: str) -> None:
        self.document.notes.append(Finding(code, "warning", message, hint, self.file, row.line))

    def came_from(self, row: SheetRow, *path: str | int) -> None:
        self.document.sheet_lines[(*self.at, *path)] = (self.file, row.line)

    def read(self, rows: list[SheetRow]) -> None:
        """A switch may take several rows; one with no name continues the row above."""
        rows = [row for row in rows if "ports" in row.cells or not _is_total(row)]
        borders: dict[str, dict[str, Any]] = {}
        name = ""
        for row in rows:
            name = row.cells.get("name", name)
            border = borders.setdefault(name.casefold(), {"name": name, "ports": []})
            position = list(borders).index(name.casefold())
            if not border["ports"]:
                self.came_from(row, "borders", position)
            if row.cells.get("ports") in border["ports"]:
                message = f"{name} has the same ports on an earlier row, so this one adds none"
                self.warn(row, "doubtful", message, "If it is another switch, correct its name.")
            if "ports" in row.cells:
                border["ports"].append(row.cells["ports"])
            if "prefixes" in row.cells:
                border.setdefault("prefixes", []).append(row.cells["prefixes"])
                self.came_from(row, "borders", position, "prefixes")
            if "plane" in row.cells:
                plane = row.cells["plane"]
                if border.setdefault("plane", plane).casefold() != plane.casefold():
                    self.problem(row, f"{name} is in two planes", "Give each switch one.")
            if "asn" in row.cells:
                asn = self._asn(row)
                if border.setdefault("asn", asn) != asn:
                    self.problem(row, f"{name} has two AS numbers", "Give each switch one.")
        for position, border in enumerate(borders.values()):
            if "asn" not in border:
                _, line = self.document.sheet_lines[(*self.at, "borders", position)]
                self.problem(
                    SheetRow(line, {}), f"{border['name']!r} has no AS number", "Fill in its ASN."
                )
                border["asn"] = STAND_IN_ASN
        self.spec["borders"] = list(borders.values())
        self._prefixes(rows, list(borders.values()))
        self._one_value(rows, "uplink_speed", "uplink_speed")
        self._one_value(rows, "total_gpus", "gpus")
        self._gpus(rows)

    def _prefixes(self, rows: list[SheetRow], borders: list[dict[str, Any]]) -> None:
        """They are each switch's own if every switch, or every plane, has some. If not, they are
        the whole hall's."""
        of_plane: dict[str, list[str]] = {}
        for border in borders:
            side = border.get("plane", border["name"]).casefold()
            of_plane.setdefault(side, []).extend(border.get("prefixes", ()))
        if all(of_plane.values()) and not self.spec.get("prefixes"):
            for border in borders:
                if "prefixes" not in border:
                    border["prefixes"] = of_plane[border["plane"].casefold()]
            return
        for border in borders:
            border.pop("prefixes", None)
        rows = [row for row in rows if "prefixes" in row.cells]
        if len({tuple(own) for own in of_plane.values() if own}) > 1:
            self._tell_shared(rows[0], [side for side, own in of_plane.items() if not own])
        if rows and not self.spec.get("prefixes"):
            self.spec["prefixes"] = [row.cells["prefixes"] for row in rows]
            self.came_from(rows[0], "prefixes")

    def _tell_shared(self, row: SheetRow, without: list[str]) -> None:
        cause = f"the sheet has none for {listed(without)}"
        if self.spec.get("prefixes"):
            cause = "the region file gives 'prefixes'"
        message = f"every border of {self.at[-1]} is taken to advertise every prefix, as {cause}"
        hint = "If each has its own, give them on every switch's row and nowhere else."
        self.warn(row, "assumed", message, hint)

    def _asn(self, row: SheetRow) -> str:
        text = row.cells["asn"]
        if re.fullmatch(r"\d{1,3}(([,.]\d{3}){2,}|([ ']\d{3})+)", text):
            return re.sub(r"\D", "", text)
        mangled = re.fullmatch(r"\d+[.,]0+|\d{1,2}[,.]\d{3}|.*[eE]\+.*", text)
        if mangled or isinstance(text, NumberCell):
            message = (
                f"the AS number '{text}' is ambiguous: a spreadsheet has treated it as a number"
            )
            self.problem(row, message, "Format the column as text, or write plain AS numbers.")
            return STAND_IN_ASN
        return text.replace(",", ".")

    def _one_value(self, rows: list[SheetRow], column: str, key: str) -> None:
        """For what the whole fabric has one of. The region file's own value comes first."""
        rows = [row for row in rows if column in row.cells]
        if not rows or self.spec.get(key):
            return
        self.spec[key] = rows[0].cells[column]
        self.came_from(rows[0], key)
        parse = units.parse_count if key == "gpus" else units.parse_gbps
        for row in rows:
            try:
                if parse(row.cells[column]) != parse(self.spec[key]):
                    message = f"'{row.cells[column]}' differs from line {rows[0].line}'s"
                    self.problem(row, message, f"A fabric has one '{key}'.")
            except units.UnitError as error:
                if row is not rows[0]:
                    self.problem(row, str(error), error.hint)

    def _gpus(self, rows: list[SheetRow]) -> None:
        rows = [row for row in rows if "gpus" in row.cells]
        if len(rows) > 1 and not self.spec.get("gpus"):
            message = "the GPU counts are ambiguous: each may be the hall's total or a part of it"
            hint = "Head the column 'hall GPUs' for a total, or give 'gpus' in the region file."
            self.problem(rows[1], message, hint)
        self._one_value(rows[:1], "gpus", "gpus")


def _is_total(row: SheetRow) -> bool:
    return bool(re.fullmatch(r"(grand )?totals?:?|sum", row.cells.get("name", ""), re.IGNORECASE))
