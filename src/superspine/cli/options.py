"""Options that commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Scope(StrEnum):
    bag = "bag"
    all = "all"


RegionFile = Annotated[Path, typer.Argument(metavar="REGION", help="The region's YAML file.")]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="PATH=VALUE", help="Change a value of the file. Repeats."),
]
Vary = Annotated[
    list[str] | None, typer.Option(metavar="PATH=A,B", help="Try each of these values. Repeats.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Do the work on this Dask cluster.")
]
Exhaustive = Annotated[
    bool,
    typer.Option(
        "--exhaustive", help="Sample no double or maintenance failures, and bound no hose. Slow."
    ),
]
LabName = Annotated[
    str, typer.Option("--name", envvar="SUPERSPINE_LAB", help="Which lab, if you run several.")
]
MetricsPort = Annotated[
    int, typer.Option(min=0, max=65535, help="For metrics; 0 takes a free one.")
]
MetricsAddress = Annotated[
    str, typer.Option(metavar="ADDRESS", help="Where to serve them. There is no login.")
]
Selectors = Annotated[
    list[str],
    typer.Argument(metavar="SEL", help="Such as plane:hub/1. `whatif --help` lists the kinds."),
]
JobOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Also show what happens to this job's step.")
]
LockFile = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Keep the ports, addresses and AS numbers in this lock."),
]
OutFolder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")]
Degrade = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SEL=70%", help="Links that are up, at that share of their speed. Repeats."
    ),
]
