"""The `audit` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.findings import Finding, by_severity, refusal
from superspine.base.results import to_json
from superspine.base.units import plural
from superspine.cli.common import EXIT_MACHINE, conclude, load_design, working
from superspine.cli.options import AsJson, LabName, LockFile, Settings
from superspine.cli.targets import InLab, InventoryFile, OtherRegion, duration, open_running

if TYPE_CHECKING:
    from superspine.ops.hosts.audit import HostAudit
    from superspine.ops.hosts.quarantine import Terms


def _paths(text: str) -> object:
    return typer.Option(metavar="PATH", help=f"{text} A file or a folder; repeats.")


def audit(
    region: OtherRegion = None,
    lab: InLab = False,
    inventory: InventoryFile = None,
    lldp: Annotated[list[Path] | None, _paths("Saved LLDP, each named after its switch.")] = None,
    hosts: Annotated[list[Path] | None, _paths("Saved output of the tools on each host.")] = None,
    nccl: Annotated[list[Path] | None, _paths("Logs of nccl-tests.")] = None,
    places: Annotated[
        Path | None, typer.Option(metavar="SHEET", help="Each host's fabric, as CSV or XLSX.")
    ] = None,
    quarantine: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Where repaired hosts are remembered.")
    ] = None,
    repaired: Annotated[
        list[str] | None, typer.Option(metavar="HOSTS", help="Put these in quarantine. Repeats.")
    ] = None,
    passes: Annotated[
        int, typer.Option(min=1, help="Audits passed in a row that end a quarantine.")
    ] = 3,
    min_time: Annotated[float, duration("The least time in quarantine.")] = 24 * 3600,
    strict: Annotated[
        bool, typer.Option("--strict", help="Also exclude the hosts that were not checked.")
    ] = False,
    exclude: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the list for Slurm's --exclude.")
    ] = None,
    lock: LockFile = None,
    settings: Settings = None,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Compare cabling and configs with the plan, and screen GPU hosts.

    Example: superspine audit region.yaml --lldp lldp --hosts dumps --nccl logs
    """
    facts: dict[str, object] = {}
    findings, lines, silent = list[Finding](), [], False
    with working(as_json):
        on_hosts = hosts or nccl or quarantine
        if not (lab or inventory or lldp or on_hosts):
            hint = "Give --lab, --inventory, --lldp, --hosts or --nccl."
            raise refusal("bad-value", "nothing to audit", hint)
        if repaired and not quarantine:
            message = "--repaired needs --quarantine"
            raise refusal("bad-value", message, "Name a file to keep them in.")
        if lldp and not (region or lab or inventory):
            raise refusal("bad-value", "--lldp needs the plan", "Name the region file.")
        from superspine.ops.audit import routers as network_audit
        from superspine.ops.audit.cabling import audit_cabling
        from superspine.platforms.driver import Neighbour

        heard: dict[str, list[Neighbour]] = {}
        network, shut = None, frozenset[int]()
        if lab or inventory:
            from superspine.ops.live import read_live

            live = read_live(open_running(lab, name, inventory).changed(region, settings))
            configs = network_audit.audit_configs(live)
            network, shut, silent = live.target.design.network, live.shut, bool(configs.unknown)
            heard, deaf = ({}, []) if lldp else network_audit.live_neighbours(live)
            facts |= to_json(configs)
            findings += [*configs.findings, *deaf]
            routers = len(live.target.drivers)
            others = len(configs.config_drift) + len(configs.part_way) + len(configs.unknown)
            lines.append(f"Configs: {routers - others} of {plural(routers, 'router')} as planned")
        elif region:
            network = load_design(region, settings, lock).network
        if network and (heard := network_audit.saved_neighbours(network, lldp) if lldp else heard):
            cabling = audit_cabling(network, heard, shut)
            facts |= to_json(cabling)
            findings += cabling.findings
            unsure = len(cabling.ports_not_checked)
            lines.append(
                f"Cabling: {plural(cabling.cables_right, 'cable')} right and "
                f"{len(cabling.miswires)} not, as heard by {plural(len(heard), 'switch')}"
                + (f"; {plural(unsure, 'port')} not checked" if unsure else "")
            )
        if on_hosts:
            from superspine.ops.hosts.audit import audit_hosts
            from superspine.ops.hosts.hosts import Places

            terms = _terms(quarantine, repaired or [], passes, min_time) if quarantine else None
            placed = Places(network, places)
            screened = audit_hosts(hosts or (), nccl or (), placed, terms, exclude, strict)
            facts |= to_json(screened)
            findings += screened.findings
            lines += _host_lines(screened)
    conclude(facts, lines, by_severity(findings), as_json, EXIT_MACHINE if silent else None)


def _terms(file: Path, repaired: list[str], passes: int, least_s: float) -> "Terms":
    from superspine.interop.hostlist import expand
    from superspine.ops.hosts.hosts import host_name
    from superspine.ops.hosts.quarantine import Terms

    names = [host_name(name) for text in repaired for name in expand(text)]
    return Terms(file, names, passes, least_s)


def _host_lines(screened: "HostAudit") -> list[str]:
    read = f"Hosts: {screened.hosts:,} read, with {plural(screened.nccl_runs, 'nccl run')}"
    verdicts = f"{len(screened.passed):,} passed, {len(screened.not_checked):,} not checked"
    exclude = f"--exclude={screened.exclude}" if screened.exclude else "None to exclude."
    return [f"{read}; {verdicts}", exclude]
