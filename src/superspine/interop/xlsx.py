"""Workbooks for installers: each site's cut sheet, labels and parts."""

import io
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from superspine.base import progress
from superspine.base.outputs import naming
from superspine.design import tables
from superspine.platforms.context import Context, File

MOST_ROWS = 1_000_000
# Text stays text whatever it starts with, and memory stays flat.
OPTIONS = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
# Fixed, so that the same design gives the same bytes.
CREATED = datetime(2000, 1, 1, tzinfo=UTC)


def files(context: Context) -> Iterator[File]:
    design = context.design
    devices, bom = tables.devices_table(design), tables.bom_table(design)
    cables = pl.concat(tables.cable_frames(design, "bag"))
    ends = pl.concat(
        cables.select(
            "id",
            "gbps",
            "length_m",
            "optic",
            "route",
            "channel_ghz",
            "fibre_pair",
            "route_name",
            switch=f"{near}_device",
            card=f"{near}_card",
            port=f"{near}_port",
            mode=f"{near}_mode",
            to_switch=f"{far}_device",
            to_port=f"{far}_port",
            end=pl.lit(near),
        )
        for near, far in ("ab", "ba")
    )
    places = devices.select("site", "hall", "rack", "unit", switch="name").with_row_index("order")
    ends = ends.join(places, on="switch", maintain_order="left")
    far = places.select(to_switch="switch", to_site="site", to_rack="rack", to_unit="unit")
    ends = ends.join(far, on="to_switch", maintain_order="left")
    numbers = pl.col("port").str.extract_all(r"\d{1,9}").cast(pl.List(pl.Int64))
    ends = ends.sort("order", numbers, maintain_order=True)

    for done, site in enumerate(design.network.sites):
        progress.report("Writing workbooks", done, len(design.network.sites))
        here = ends.filter(site=site.name)
        # A cable within the site is listed once, from its BAG end.
        cuts = here.filter((pl.col("end") == "b") | (pl.col("to_site") != site.name)).select(
            *("hall", "switch", "card", "port", "mode", "optic", "to_site", "to_switch", "to_port"),
            *("gbps", "length_m", "route", "id", "channel_ghz", "fibre_pair", "route_name"),
            *("rack", "unit", "to_rack", "to_unit"),
        )
        labels = here.select(
            "id",
            this_end=pl.format("{} {}", "switch", "port"),
            far_end=pl.format("{} {}", "to_switch", "to_port"),
            this_rack=pl.format("{} U{}", "rack", "unit"),
            far_rack=pl.format("{} U{}", "to_rack", "to_unit"),
        )
        sheets = {
            "Cut sheet": cuts,
            "Labels": labels,
            "Switches": devices.filter(site=site.name).drop("site"),
            "Parts": bom.filter(pl.col("site").str.split(",").list.contains(site.name)),
        }
        yield f"{site.name}.xlsx", _workbook(sheets)


def _workbook(sheets: dict[str, pl.DataFrame]) -> bytes:
    """Rows wait in temporary files, so it is the temporary folder that may fill up."""
    with tempfile.TemporaryDirectory() as scratch, naming(Path(scratch).parent):
        try:
            return _assembled(sheets, scratch)
        except FileCreateError as error:
            cause = error.args[0].args
        # Raised out here, so that the half-written archive is freed before its buffer is.
        raise OSError(*cause)


def _assembled(sheets: dict[str, pl.DataFrame], scratch: str) -> bytes:
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, OPTIONS | {"tmpdir": scratch}) as book:
        book.set_properties({"created": CREATED})
        for title, table in sheets.items():
            for part, rows in enumerate(list(table.iter_slices(MOST_ROWS)) or [table], 1):
                _fill(book, book.add_worksheet(title if part == 1 else f"{title} {part}"), rows)
    return output.getvalue()


def _fill(book: Any, sheet: Any, table: pl.DataFrame) -> None:
    for at, column in enumerate(table):
        widest = column.cast(pl.String).str.len_chars().max()
        sheet.set_column(at, at, max(int(str(widest or 0)), len(column.name) + 2) + 2)
    heading = book.add_format({"bold": True, "bottom": 1})
    sheet.write_row(0, 0, [name.replace("_", " ") for name in table.columns], heading)
    for number, row in enumerate(table.iter_rows(), 1):
        sheet.write_row(number, 0, row)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.width - 1)
    sheet.repeat_rows(0)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
