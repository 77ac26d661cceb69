"""The `monitor` command."""

import gc
import sys
import time
from pathlib import Path
from typing import Annotated

import typer

from superspine.base import progress
from superspine.base.findings import MachineError, listed
from superspine.cli.common import working
from superspine.cli.options import LabName, MetricsAddress, MetricsPort
from superspine.cli.targets import Apply, InLab, InventoryFile, duration, open_running


def monitor(
    lab: InLab = False,
    inventory: InventoryFile = None,
    port: MetricsPort = 9791,
    listen: MetricsAddress = "127.0.0.1",
    interval: Annotated[float, duration("Between polls.")] = 5,
    deadline: Annotated[float, duration("Routers that take longer are unknown in that poll.")] = 10,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write alert rules, a dashboard and a scrape config."),
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Print the metrics, and end.")] = False,
    auto_drain: Annotated[
        bool, typer.Option("--auto-drain", help="Drain a plane that blackholes, or a sick link.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, help="The most planes drained at once.")] = 1,
    link_limit: Annotated[int, typer.Option(min=0, help="The most cables drained at once.")] = 4,
    apply: Apply = False,
    name: LabName = "default",
) -> None:
    """Serve the network's live state to Prometheus.

    The metrics include what the model says that state delivers.

    Example: superspine monitor --lab --out monitoring --auto-drain
    """
    with working():
        target = open_running(lab, name, inventory).target
        from superspine.ops.metrics_server import serve_metrics, url_host
        from superspine.ops.monitor.autodrain import AutoDrain
        from superspine.ops.monitor.dashboard import write_monitoring
        from superspine.ops.monitor.poll import Monitor

        drainer = AutoDrain(limit, link_limit) if auto_drain else None
        watcher = Monitor(target, drainer, apply or lab, deadline)
        watcher.poll()
        if not once:
            port = serve_metrics(watcher.text, listen, port)
        address = url_host(listen, port)
        if out:
            write_monitoring(target.design, out, address, interval)
        if once:
            sys.stdout.writelines(watcher.text())
            if watcher.silent:
                raise MachineError(f"no answer from {listed(sorted(watcher.silent))}")
            return
    print(f"Serving http://{address}/metrics", flush=True)
    progress.listener.set(None)
    while True:
        # A question that was given up leaves a cycle, which holds all of that poll's answers.
        gc.collect()
        time.sleep(interval)
        watcher.poll()
