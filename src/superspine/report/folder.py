"""The files of a plan."""

import json
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from superspine.analysis.study import Study
from superspine.design import tables
from superspine.files import staged_folder
from superspine.report.page import render_report
from superspine.report.summary import summarise


def write_plan(study: Study, folder: Path, scope: tables.Scope) -> None:
    design, summary = study.design, summarise(study)
    with staged_folder(folder) as stage:
        (stage / "summary.json").write_bytes(json.dumps(summary, indent=2).encode() + b"\n")
        (stage / "report.html").write_bytes(render_report(study, summary).encode())
        _write_csv(stage / "devices.csv", [tables.devices_table(design)])
        _write_csv(stage / "cables.csv", tables.cable_frames(design, scope))
        _write_csv(stage / "buffers.csv", tables.buffer_frames(design, scope))
        _write_csv(stage / "bom.csv", [tables.bom_table(design)])
        _write_csv(stage / "prefixes.csv", [tables.prefixes_table(design)])


def _write_csv(path: Path, frames: Iterable[pl.DataFrame]) -> None:
    with path.open("wb") as stream:
        for position, frame in enumerate(frames):
            # Whole numbers print without ".0".
            frame.write_csv(stream, include_header=position == 0, float_scientific=False)
