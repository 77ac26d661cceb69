"""The files of a plan."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from superspine.analysis.study import Study
from superspine.base.outputs import Content, write_files
from superspine.design import tables
from superspine.report.page import render_report
from superspine.report.summary import summarise

PLAN_FILES = (
    "summary.json",
    "report.html",
    "devices.csv",
    "cables.csv",
    "buffers.csv",
    "bom.csv",
    "prefixes.csv",
)


def write_plan(study: Study, folder: Path, scope: tables.Scope) -> None:
    write_files(folder, zip(PLAN_FILES, _contents(study, scope), strict=True))


def _contents(study: Study, scope: tables.Scope) -> Iterator[Content]:
    design, summary = study.design, summarise(study)
    yield json.dumps(summary, indent=2) + "\n"
    yield render_report(study, summary)
    yield _csv([tables.devices_table(design)])
    yield _csv(tables.cable_frames(design, scope))
    yield _csv(tables.buffer_frames(design, scope))
    yield _csv([tables.bom_table(design)])
    yield _csv([tables.prefixes_table(design)])


def _csv(frames: Iterable[pl.DataFrame]) -> Iterator[bytes]:
    for position, frame in enumerate(frames):
        # Whole numbers print without ".0".
        yield frame.write_csv(include_header=position == 0, float_scientific=False).encode()
