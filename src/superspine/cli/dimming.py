"""The `dimmer` command."""

import math
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base import progress
from superspine.base.findings import Finding, refusal
from superspine.base.units import show_power
from superspine.cli.common import EXIT_MACHINE, conclude, working
from superspine.cli.options import AsJson, MetricsAddress, MetricsPort

if TYPE_CHECKING:
    from superspine.ops.dimmer.control import State


def dimmer(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="See `superspine init dimmer`.")],
    apply: Annotated[bool, typer.Option("--apply", help="Really set the GPUs' limits.")] = False,
    safe: Annotated[
        bool, typer.Option("--safe", help="Go to limits that need no control, and end.")
    ] = False,
    port: MetricsPort = 9792,
    listen: MetricsAddress = "127.0.0.1",
    as_json: AsJson = False,
) -> None:
    """Keep breakers from tripping, by setting GPU power limits.

    Example: superspine dimmer dimmer.yaml --apply
    """
    with working(as_json):
        if as_json and not safe:
            raise refusal("bad-value", "--json needs --safe", "A running Dimmer serves metrics.")
        import asyncio

        from superspine.ops.dimmer.cluster import open_cluster
        from superspine.ops.dimmer.control import Controller
        from superspine.ops.dimmer.run import only_dimmer, run_dimmer
        from superspine.ops.metrics_server import serve_metrics, url_host

        controller, log = Controller(open_cluster(file), apply), _Log()
        progress.listener.set(None)
        with only_dimmer(file) if apply else nullcontext():
            if not safe:
                port = serve_metrics(lambda: [log.metrics], listen, port)
                print(f"Serving http://{url_host(listen, port)}/metrics", flush=True)
                if not apply:
                    print("This is a dry run: without --apply, no limit is set.", flush=True)
            state = asyncio.run(run_dimmer(controller, None if safe else log.polled))
    lines = [*_breaker_lines(state), f"{'Left' if apply else 'Would leave'} {_limits(state)}"]
    conclude(state, lines, state.findings, as_json, EXIT_MACHINE if state.failed_bmcs else None)


class _Log:
    """Prints what has changed since the last poll."""

    def __init__(self) -> None:
        self.metrics = ""
        self._limits = ""
        self._findings: tuple[Finding, ...] = ()

    def polled(self, state: "State") -> None:
        from superspine.ops.dimmer.metrics import metrics_text
        from superspine.ops.history import time_now

        self.metrics = metrics_text(state, time.time())
        for finding in state.findings:
            if finding not in self._findings:
                print(time_now(), finding, file=sys.stderr, flush=True)
        if self._findings and not state.findings:
            print(time_now(), "Every meter is fresh, and every BMC works.", flush=True)
        if (limits := _limits(state)) != self._limits:
            print(time_now(), "Setting" if state.applied else "Would set", limits, flush=True)
        self._limits, self._findings = limits, state.findings


def _limits(state: "State") -> str:
    limits = [
        f"{job.name} {'as it is' if job.limit_w is None else f'at {math.floor(job.limit_w)} W'}"
        for job in state.jobs
    ]
    return ", ".join(limits)


def _breaker_lines(state: "State") -> list[str]:
    lines = []
    for breaker in state.breakers:
        load = "not read" if breaker.load_w is None else show_power(breaker.load_w)
        worst = "unknown" if breaker.worst_w is None else show_power(breaker.worst_w)
        rating = show_power(breaker.rating_w)
        lines.append(
            f"{breaker.name}: rated {rating}; last {load}; at these limits, at most {worst}"
        )
    return lines
