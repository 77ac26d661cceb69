"""The `superspine` command."""

import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from typing import Annotated

import typer

from superspine.cli import (
    auditing,
    changing,
    dimming,
    exporting,
    importing,
    inspecting,
    lab,
    operating,
    optimising,
    planning,
    serving,
    simulating,
    starting,
    training,
    watching,
)
from superspine.cli.common import EXIT_MACHINE, MACHINE_FAILURES, machine_finding
from superspine.cli.repeats import OneValueCommand
from superspine.cli.signals import ending_on_signals
from superspine.cli.tasks import CommandsByTask

# Plain help, as Rich's takes longer to import than the rest takes to run.
app = typer.Typer(
    cls=CommandsByTask, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)

for command in (
    starting.init,
    starting.schema,
    planning.plan,
    planning.check,
    planning.whatif,
    planning.compare,
    optimising.optimise,
    optimising.worth,
):
    app.command()(command)
app.command("optimize", hidden=True)(optimising.optimise)
app.command()(exporting.export)
app.command()(changing.diff)
app.command()(simulating.simulate)
app.command()(training.train)
app.command()(training.power)
app.command()(serving.serve)
app.add_typer(importing.app, name="import")
app.add_typer(lab.app, name="lab")
for operation in (
    inspecting.status,
    inspecting.verify,
    inspecting.history,
    operating.drain,
    operating.undrain,
    operating.rollout,
    auditing.audit,
    watching.monitor,
    dimming.dimmer,
):
    app.command()(operation)
for group in (app, importing.app, lab.app):
    for registered in group.registered_commands:
        registered.cls = OneValueCommand


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"superspine {version('superspine')}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Design, prove, configure and operate the network that joins GPU fabrics into one cluster.

    Example: superspine init metro --out . && superspine optimise metro.yaml
    """


def run() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # The matrices here are small, and BLAS's spinning threads would only starve the workers.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Most objects come from imports and live to the end, so collecting often only costs time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with ending_on_signals():
        try:
            _run_and_flush()
        except MACHINE_FAILURES as error:
            # Commands report their own work's failures. These come from printing or serving.
            with suppress(OSError):
                print(machine_finding(error), file=sys.stderr, flush=True)
            # Python would try again, at exit, to write what is left.
            sys.stdout = sys.stderr = None
            sys.exit(EXIT_MACHINE)


def _run_and_flush() -> None:
    try:
        app(prog_name="superspine")
    finally:
        if sys.stdout:
            sys.stdout.flush()
