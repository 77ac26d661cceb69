"""The audit of hosts: drift, slow runs, and the list to keep a job off."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from superspine.base.files import InputFiles, files_under
from superspine.base.findings import Finding, for_each, listed
from superspine.base.outputs import check_outputs, replace_file
from superspine.base.units import plural, show_bytes, show_gbps
from superspine.ops.hosts.drift import OddSetting, find_odd_settings, settings_of
from superspine.ops.hosts.hostlist import compress, expand
from superspine.ops.hosts.hosts import UNPLACED, Places, host_name, read_hosts
from superspine.ops.hosts.quarantine import update_quarantine
from superspine.ops.hosts.speed import SlowGroup, find_slow, hosts_of
from superspine.spec.nccl import read_nccl

MOST_SHOWN = 200


@dataclass(frozen=True)
class HostAudit:
    hosts: int
    nccl_runs: int
    differences: tuple[OddSetting, ...]
    slow: tuple[SlowGroup, ...]
    exclude: str
    """For Slurm's --exclude."""
    reasons: dict[str, list[str]]
    findings: tuple[Finding, ...]


def audit_hosts(
    dumps: Sequence[Path],
    logs: Sequence[Path],
    places: Places,
    quarantine: Path | None,
    repaired: Sequence[str],
    passes: int,
    exclude: Path | None,
) -> HostAudit:
    newly_repaired = [host_name(name) for text in repaired for name in expand(text)]
    hosts, parsed = read_hosts(dumps), for_each(read_nccl, files_under(logs))
    if quarantine:
        InputFiles.current().add(quarantine)
    if exclude:
        check_outputs([exclude])
    runs = [run for own, _ in parsed for run in own if not (run.crash and run.ranks)]
    crashed = [run for own, _ in parsed for run in own if run.crash and run.ranks]
    differences = find_odd_settings(hosts, places)
    slow, unmatched = find_slow(runs, {n: settings_of(host) for n, host in hosts.items()}, places)

    reasons: dict[str, list[str]] = defaultdict(list)
    for name, host in hosts.items():
        reasons[name] += dict.fromkeys(host.dump.faults)
    for odd in differences:
        for name in odd.hosts if odd.is_outlier else ():
            reasons[name].append(_differs(odd))
    for group in slow:
        for name in group.hosts:
            reasons[name].append(f"every {group.collective} that it took part in was slow")
    for run in runs:
        for name in hosts_of(run) if run.wrong else ():
            reasons[name].append(f"nccl-tests got wrong results in {run.file}")
    proved = {name for run in runs if run.ended for name in hosts_of(run)}
    for run in crashed:
        for name in sorted(set(hosts_of(run)) - proved):
            reasons[name].append(f"nccl-tests crashed in {run.file}: {run.crash}")
    if quarantine:
        failing = [name for name, own in reasons.items() if own]
        held = update_quarantine(quarantine, newly_repaired, hosts, set(failing), passes)
        for name, reason in held.items():
            reasons[name].append(reason)
    reasons = {name: own for name, own in sorted(reasons.items()) if own}
    if exclude:
        replace_file(exclude, compress(reasons) + "\n")

    findings = [*map(_slow_finding, slow), *_excluded(reasons), *map(_drift_finding, differences)]
    for run in crashed:
        message = f"the run crashed, so it was compared with none: {run.crash}"
        findings.append(Finding("short-log", "warning", message, "", run.file, run.line))
    findings += [*unmatched, *(finding for _, own in parsed for finding in own)]
    if blind := [name for name, host in hosts.items() if not host.dump.has_counters]:
        message = f"no HBM or NVLink error counters were given for {_hosts(blind)}"
        hint = "Save `nvidia-smi -q` and `nvidia-smi nvlink -e` too."
        findings.append(Finding("not-checked", "warning", message, hint))
    return HostAudit(
        len(hosts),
        len(runs) + len(crashed),
        tuple(differences),
        tuple(slow),
        compress(reasons),
        reasons,
        tuple(findings),
    )


def _hosts(names: Sequence[str]) -> str:
    text = compress(names)
    return text if len(text) <= MOST_SHOWN else listed(names)


def _differs(odd: OddSetting) -> str:
    usual = f"its peers have {odd.usual}" if odd.usual else "its peers are split"
    return f"{odd.setting} is {odd.value}, where {usual}"


def _drift_finding(odd: OddSetting) -> Finding:
    place = "" if odd.fabric == UNPLACED else f"{odd.site}/{odd.fabric}: "
    count = f"{len(odd.hosts):,} of {plural(odd.fabric_hosts, 'host')}"
    message = f"{place}{_differs(odd)}, on {count}: {_hosts(odd.hosts)}"
    return Finding("fleet-drift", "warning", message)


def _slow_finding(group: SlowGroup) -> Finding:
    where = f" in {listed(group.places)}" if group.places else ""
    runs = f"{plural(len(group.files), 'run')} of {group.collective}{where}"
    rate = f"{show_gbps(group.bus_gbps)} at {show_bytes(group.size_bytes)}"
    loss = 1 - group.bus_gbps / group.usual_gbps
    message = f"{runs} reached {rate}, {loss:.0%} below the others: {_hosts(group.hosts)}"
    suspects = [
        f"{s.setting} = {s.value} ({s.slow_runs} of {len(group.files)} slow runs, "
        f"{s.other_runs} of {group.other_runs} others)"
        for s in group.goes_with
    ]
    hint = "No setting that was given goes with it."
    if suspects:
        hint = f"It goes with {'; '.join(suspects)}. That is no proof of cause."
    return Finding("slow-group", "error", message, hint, group.files[0])


def _excluded(reasons: dict[str, list[str]]) -> Iterator[Finding]:
    by_reason = defaultdict(list)
    for name, own in reasons.items():
        by_reason[listed(own, 3)].append(name)
    for reason, names in by_reason.items():
        yield Finding("exclude-host", "error", f"exclude {_hosts(names)}: {reason}")
