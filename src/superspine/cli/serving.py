"""The `serve` command."""

import socket
from pathlib import Path
from typing import Annotated

import typer

from superspine.base.findings import MachineError, refusal
from superspine.cli.common import working
from superspine.cli.options import JobOption, LabName, LockFile, Settings
from superspine.cli.targets import duration, open_running


def serve(
    region: Annotated[
        Path | None,
        typer.Argument(metavar="REGION", help="The region's YAML file, unless it is running."),
    ] = None,
    job: JobOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8750,
    lock: LockFile = None,
    settings: Settings = None,
    lab: Annotated[bool, typer.Option("--lab", help="Show the running lab, read-only.")] = False,
    inventory: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Show these routers, read-only.")
    ] = None,
    interval: Annotated[float, duration("Between readings of the routers.")] = 5,
    name: LabName = "default",
) -> None:
    """Explore a design, or a running network, in a browser.

    Example: superspine serve region.yaml --job job.yaml
    """
    with working():
        if [region is not None, lab, inventory is not None].count(True) != 1:
            raise refusal("bad-value", "give one of REGION, --lab and --inventory")
        if region is None and (lock or settings):
            hint = "The lab or the inventory names its own region and lock."
            raise refusal("bad-value", "--lock and --set are for a REGION", hint)
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise MachineError(
                f"cannot listen on port {port}: {error.strerror}; try --port 0"
            ) from None
        from superspine.explorer import app
        from superspine.explorer.session import Routers, Session, Source

        flags = ("--inventory", str(inventory)) if inventory else ("--lab", "--name", name)
        routers = Routers(
            lambda: open_running(lab, name, inventory).target, flags, inventory, interval
        )
        session = Session(Source(region or routers, job, lock, tuple(settings or ())))
    print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/ until Ctrl-C", flush=True)
    app.serve(session, listener)
