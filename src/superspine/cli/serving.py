"""The `serve` command."""

import socket
from typing import Annotated

import typer

from superspine.base.findings import MachineError
from superspine.cli.common import working
from superspine.cli.options import JobOption, LockFile, RegionFile, Settings


def serve(
    region: RegionFile,
    job: JobOption = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8750,
    lock: LockFile = None,
    settings: Settings = None,
) -> None:
    """Explore the design in a browser: fail and drain things, and trace paths.

    Example: superspine serve region.yaml --job job.yaml
    """
    with working():
        try:
            listener = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise MachineError(
                f"cannot listen on port {port}: {error.strerror}; try --port 0"
            ) from None
        from superspine.explorer import app
        from superspine.explorer.session import Files, Session

        session = Session(Files(region, job, lock, tuple(settings or ())))
    print(f"Serving http://127.0.0.1:{listener.getsockname()[1]}/ until Ctrl-C", flush=True)
    app.serve(session, listener)
