"""The commands that read a running network and its hosts: `audit` and `monitor`."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from superspine import progress
from superspine.cli.common import (
    EXIT_MACHINE,
    AsJson,
    LabName,
    LockFile,
    Settings,
    conclude,
    load_design,
    working,
)
from superspine.cli.targets import Apply, InLab, InventoryFile, OtherRegion, duration, open_running
from superspine.findings import Finding, by_severity, refusal
from superspine.units import plural


def _paths(text: str) -> object:
    return typer.Option(metavar="PATH", help=f"{text} A file or a folder; repeats.")


def audit(
    region: OtherRegion = None,
    lab: InLab = False,
    inventory: InventoryFile = None,
    lldp: Annotated[list[Path] | None, _paths("Saved LLDP, each named after its switch.")] = None,
    hosts: Annotated[list[Path] | None, _paths("Saved mlxconfig, ethtool -i, nvidia-smi.")] = None,
    nccl: Annotated[list[Path] | None, _paths("Logs of nccl-tests.")] = None,
    places: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="Each host's fabric, as CSV or XLSX.")
    ] = None,
    quarantine: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where repaired hosts are remembered.")
    ] = None,
    repaired: Annotated[
        list[str] | None, typer.Option(metavar="HOSTS", help="Put these in quarantine.")
    ] = None,
    passes: Annotated[int, typer.Option(min=1, help="Checks that end a quarantine.")] = 3,
    exclude: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the list for Slurm's --exclude.")
    ] = None,
    lock: LockFile = None,
    settings: Settings = None,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Compare cabling and configs with the plan, and hosts with each other.

    Example: superspine audit region.yaml --lldp lldp/ --hosts dumps/ --nccl logs/
    """
    facts: dict[str, Any] = {}
    findings, lines, silent = list[Finding](), [], False
    with working(as_json):
        on_hosts = hosts or nccl or quarantine
        if not (lab or inventory or lldp or on_hosts):
            raise refusal(
                "bad-value",
                "nothing to audit",
                "Give --lab, --inventory, --lldp, --hosts or --nccl.",
            )
        if repaired and not quarantine:
            raise refusal(
                "bad-value", "--repaired needs --quarantine", "Name a file to keep them in."
            )
        if lldp and not (region or lab or inventory):
            raise refusal("bad-value", "--lldp needs the plan", "Name the region file.")
        from superspine.ops import audit as network_audit
        from superspine.ops.cabling import audit_cabling

        heard: dict[str, Any] = {}
        network = None
        if lab or inventory:
            from superspine.ops.live import read_live

            live = read_live(open_running(lab, name, inventory).changed(region, settings))
            network, silent = live.target.design.network, bool(live.silent)
            drifts, found = network_audit.audit_configs(live)
            heard, deaf = ({}, []) if lldp else network_audit.live_neighbours(live)
            facts |= {"config_drift": [asdict(drift) for drift in drifts], "unknown": live.silent}
            findings += [*found, *deaf, *live.doubts()]
            same = len(live.readings) - len(drifts)
            lines.append(
                f"Configs: {same} of {plural(len(live.target.platforms), 'router')} as planned"
            )
        elif region:
            network = load_design(region, settings, lock).network
        if network and (heard := network_audit.saved_neighbours(network, lldp) if lldp else heard):
            cabling = audit_cabling(network, heard)
            facts |= asdict(cabling)
            findings += cabling.findings
            lines.append(
                f"Cabling: {plural(cabling.cables_right, 'cable')} right and "
                f"{len(cabling.miswires)} not, as heard by {plural(len(heard), 'switch')}"
            )
        if on_hosts:
            from superspine.files import replace_file
            from superspine.fleet.audit import audit_fleet
            from superspine.fleet.hosts import Places

            fleet = audit_fleet(
                hosts or (), nccl or (), Places(network, places), quarantine, repaired or (), passes
            )
            if exclude:
                replace_file(exclude, fleet.exclude + "\n")
            facts |= asdict(fleet)
            findings += fleet.findings
            lines.append(f"Hosts: {fleet.hosts:,} read, with {plural(fleet.nccl_runs, 'nccl run')}")
            lines.append(f"--exclude={fleet.exclude}" if fleet.exclude else "None to exclude.")
    conclude(facts, lines, by_severity(findings), as_json, EXIT_MACHINE if silent else None)


def monitor(
    lab: InLab = False,
    inventory: InventoryFile = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 9791,
    listen: Annotated[str, typer.Option(metavar="ADDRESS", help="It has no login.")] = "127.0.0.1",
    interval: Annotated[float, duration("Between polls.")] = 5,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write alert rules, a dashboard and a scrape config."),
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Print the metrics, and end.")] = False,
    auto_drain: Annotated[
        bool, typer.Option("--auto-drain", help="Drain a plane that blackholes.")
    ] = False,
    limit: Annotated[int, typer.Option(min=1, help="The most planes drained at once.")] = 1,
    apply: Apply = False,
    name: LabName = "default",
) -> None:
    """Serve the network's live state, and the model's ring for it, to Prometheus.

    Example: superspine monitor --lab --out monitoring --auto-drain
    """
    with working():
        target = open_running(lab, name, inventory).target
        from prometheus_client import generate_latest, start_http_server

        from superspine.ops.autodrain import AutoDrain
        from superspine.ops.dashboard import write_monitoring
        from superspine.ops.monitor import Monitor

        watcher = Monitor(target, AutoDrain(limit) if auto_drain else None, apply or lab)
        watcher.poll()
        if not once:
            port = start_http_server(port, listen, watcher.registry)[0].server_port
        address = f"[{listen}]:{port}" if ":" in listen else f"{listen}:{port}"
        if out:
            write_monitoring(target.design, out, address, interval)
        if once:
            print(generate_latest(watcher.registry).decode(), end="")
            return
    print(f"Serving http://{address}/metrics", flush=True)
    progress.listener.set(None)
    while True:
        time.sleep(interval)
        watcher.poll()
