"""The files of a plan."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from superspine.analysis.study import Study
from superspine.base.outputs import Content, write_files
from superspine.base.results import json_text
from superspine.design import tables
from superspine.report.page import render_report
from superspine.report.summary import summarise

TABLES = ("devices", "cables", "buffers", "bom", "prefixes")
PLAN_FILES = ("summary.json", "report.html", *(f"{name}.csv" for name in TABLES))


def write_plan(study: Study, folder: Path, scope: tables.Scope) -> None:
    design = study.design
    files: dict[str, Content] = {
        "summary.json": json_text(summarise(study)),
        "report.html": render_report(study),
        "devices.csv": _csv([tables.devices_table(design)]),
        "cables.csv": _csv(tables.cable_frames(design, scope)),
        "buffers.csv": _csv(tables.buffer_frames(design, scope)),
        "bom.csv": _csv([tables.bom_table(design)]),
        "prefixes.csv": _csv([tables.prefixes_table(design)]),
    }
    write_files(folder, files.items())


def _csv(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for position, frame in enumerate(frames):
        # Whole numbers print without ".0".
        yield frame.write_csv(include_header=position == 0, float_scientific=False).encode()
