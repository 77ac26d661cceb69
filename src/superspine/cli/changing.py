"""The command that shows a change."""

from pathlib import Path
from typing import Annotated

import typer

from superspine.cli.common import finish, load_design, print_json, working
from superspine.cli.options import AsJson, Settings


def diff(
    old: Annotated[Path, typer.Argument(metavar="OLD", help="The region as it is built.")],
    new: Annotated[Path, typer.Argument(metavar="NEW", help="The region as it should become.")],
    lock: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The lock of OLD. It is only read.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the procedure and cable lists.")
    ] = None,
    settings: Settings = None,
    as_json: AsJson = False,
) -> None:
    """Show what a change takes: parts, cables, configs and their order.

    Exits 1 if anything that is built would move. --set changes NEW alone.

    Example: superspine diff old.yaml new.yaml --lock region.lock --out change
    """
    with working(as_json):
        from superspine.workload.demand import load_inputs

        inputs = load_inputs(new, settings or ())
        before = load_design(old, None, lock)
        from superspine.analysis.change.study import study_change
        from superspine.cli.screens import show_change
        from superspine.report.change import summarise_change, write_change

        change = study_change(before, inputs)
        if out:
            write_change(change, out)
    if as_json:
        print_json(summarise_change(change))
    else:
        show_change(change)
    finish(change.findings)
