"""Tables from CSV and XLSX files, as people really save them."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from superspine.base.files import read_bytes, read_text
from superspine.base.findings import InputError, refusal

MAX_SHEET_BYTES = 50_000_000
MAX_ROWS = 500_000
HEADER_WITHIN = 30

Cells = list[tuple[int, list[str]]]
"""Each row's line, and its cells."""


@dataclass(frozen=True)
class SheetRow:
    line: int
    cells: dict[str, str]
    """By column; those that are empty are left out."""


class NumberCell(str):
    """A spreadsheet's number with decimals, whose trailing zeros are lost."""


def read_sheet(
    path: Path, columns: Mapping[str, Collection[str]], required: Collection[str]
) -> list[SheetRow]:
    """`columns` has each column's possible headings, in lower case. Others are passed over."""
    known = {heading: column for column, headings in columns.items() for heading in headings}
    best: set[str] = set()
    for grid in _grids(path):
        for at, (line, cells) in enumerate(grid[:HEADER_WITHIN]):
            header = _header(cells, known)
            found = [column for column in header if column]
            if set(required) <= set(found):
                if twice := [column for column in found if found.count(column) > 1]:
                    message = f"two columns could be the {twice[0]!r} column"
                    raise refusal("bad-sheet", message, "Rename one of them.", str(path), line)
                return list(_rows(path, grid[at + 1 :], header, cells))
            best = max(best, set(found), key=len)
    missing = ", ".join(next(iter(columns[column])) for column in required if column not in best)
    hint = f"A row among the first {HEADER_WITHIN} must name the columns."
    raise refusal("bad-sheet", f"there is no column for: {missing}", hint, str(path), 1)


def _header(cells: list[str], known: dict[str, str]) -> list[str | None]:
    """A remark in brackets is passed over, unless another heading fits without that."""
    exact = [known.get(_words(cell)) for cell in cells]
    loose = [known.get(_words(cell.partition("(")[0])) for cell in cells]
    return [a or (None if b in exact else b) for a, b in zip(exact, loose, strict=True)]


def _words(cell: str) -> str:
    return re.sub(r"[\W_]+", " ", cell.casefold()).strip()


def _rows(
    path: Path, grid: Cells, header: list[str | None], headings: list[str]
) -> Iterator[SheetRow]:
    for line, cells in grid:
        if any(cells[len(header) :]):
            message = "this row has more cells than the heading"
            hint = "Put quotes round a cell that holds the separator."
            raise refusal("bad-sheet", message, hint, str(path), line)
        named = {
            column: cell for column, cell in zip(header, cells, strict=False) if column and cell
        }
        comment = next((cell for cell in cells if cell), "").startswith(("#", "```"))
        if named and cells[: len(headings)] != headings and not comment:
            yield SheetRow(line, named)


def _clean(cell: str) -> str:
    cell = re.sub("[\u200b-\u200d\ufeff]", "", unicodedata.normalize("NFKC", cell)).strip()
    # Spreadsheets write ="..." or a leading quote mark to keep a value as text.
    return re.sub(r'^="(.*)"$', r"\1", cell).removeprefix("'")


def _grids(path: Path) -> Iterator[Cells]:
    """Each worksheet, or the text split at each separator that it might use."""
    data = read_bytes(path, MAX_SHEET_BYTES)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        message = "this is an old or password-protected Excel file"
        raise refusal("bad-sheet", message, "Save it as .xlsx or .csv.", str(path), 1)
    if data.startswith(b"PK\x03\x04"):
        yield from _worksheets(path, data)
        return
    text = read_text(path, MAX_SHEET_BYTES)
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        grid: Cells = []
        line = 1
        try:
            for cells in reader:
                grid.append((line, [_clean(cell) for cell in cells]))
                line = reader.line_num + 1
        except csv.Error as error:
            message = f"not valid CSV: {error}"
            raise refusal("bad-sheet", message, "Check the quotes.", str(path), line) from None
        yield grid


def _worksheets(path: Path, data: bytes) -> list[Cells]:
    import openpyxl

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        if sum(part.file_size for part in parts) > MAX_SHEET_BYTES:
            raise refusal("limit", "the workbook is too large", "Keep only this table.", str(path))
        book = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise.
        message = f"the workbook cannot be read ({type(error).__name__})"
        raise refusal("bad-sheet", message, "Save it again as .xlsx or .csv.", str(path)) from None
    return [_grid(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"]


def _grid(sheet: Any) -> Cells:
    rows = sheet.iter_rows(max_row=min(sheet.max_row, MAX_ROWS), max_col=min(sheet.max_column, 100))
    cells = [[_cell_text(cell.value) for cell in row] for row in rows]
    for merged in sheet.merged_cells.ranges:
        column = merged.min_col - 1
        for row in cells[merged.min_row : merged.max_row]:
            row[column : column + 1] = cells[merged.min_row - 1][column : column + 1]
    return list(enumerate(cells, 1))


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else NumberCell(value)
    return "" if value is None else _clean(str(value))
