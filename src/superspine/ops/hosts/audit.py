"""The audit of hosts: faults, drift, slow runs, and the list to keep a job off."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from superspine.base.files import InputFiles, files_under
from superspine.base.findings import Finding, for_each, listed
from superspine.base.outputs import check_outputs, replace_file
from superspine.base.units import plural, show_bytes, show_gbps
from superspine.interop.hostlist import compress
from superspine.ops.hosts.drift import OddSetting, find_odd_settings, gpu_models
from superspine.ops.hosts.evidence import Dump
from superspine.ops.hosts.health import CHECKS, Settings, Verdict, judge_peers, settings_of
from superspine.ops.hosts.hosts import NOT_A_DUMP, NOT_A_DUMP_HINT, UNPLACED, Places, read_hosts
from superspine.ops.hosts.quarantine import Terms, update_quarantine
from superspine.ops.hosts.speed import SlowGroup, find_slow, hosts_of
from superspine.spec.nccl import Run, read_nccl

MOST_SHOWN = 200
MOST_FILES_NAMED = 20


@dataclass(frozen=True)
class HostAudit:
    hosts: int
    nccl_runs: int
    differences: tuple[OddSetting, ...]
    slow: tuple[SlowGroup, ...]
    exclude: str
    """For Slurm's --exclude."""
    reasons: dict[str, list[str]]
    passed: list[str]
    not_checked: dict[str, list[str]]
    """Hosts that neither passed nor failed, each with what it lacks."""
    skipped: dict[str, list[str]]
    """Each check, with the hosts on which it was not made."""
    findings: tuple[Finding, ...]


def audit_hosts(
    dumps: Sequence[Path],
    logs: Sequence[Path],
    places: Places,
    quarantine: Terms | None,
    exclude: Path | None,
    strict: bool,
) -> HostAudit:
    """With `strict`, a host that was not checked is excluded too."""
    hosts, parsed = read_hosts(dumps), for_each(read_nccl, files_under(logs))
    if quarantine:
        InputFiles.current().add(quarantine.file)
    if exclude:
        check_outputs([exclude])
    runs = [run for own, _ in parsed for run in own if not (run.crash and run.ranks)]
    crashed = [run for own, _ in parsed for run in own if run.crash and run.ranks]
    settings = {name: settings_of(dump) for name, dump in hosts.items()}
    differences = find_odd_settings(settings, places)
    slow, unmatched = find_slow(runs, settings, places)
    verdicts = _verdicts(hosts, settings, places)

    reasons: dict[str, list[str]] = defaultdict(list)
    for name, verdict in verdicts.items():
        for fault in verdict.faults:
            reasons[name].append(fault)
    for odd in differences:
        for name in odd.hosts if odd.is_outlier else ():
            reasons[name].append(_differs(odd))
    for name, reason in _failed_runs(slow, runs, crashed):
        reasons[name].append(reason)

    known = {*places.listed, *(name for run in runs for name in hosts_of(run))} if dumps else set()
    lacking = {name: ["nothing was saved of it"] for name in known - set(hosts)}
    lacking |= {name: _lacks(verdict) for name, verdict in verdicts.items() if not verdict.passes}
    not_checked = {name: own for name, own in sorted(lacking.items()) if name not in reasons}
    if quarantine:
        passing = set(hosts) - set(reasons) - set(not_checked)
        for name, reason in update_quarantine(quarantine, hosts, passing, set(reasons)).items():
            reasons[name].append(reason)
    for name, lacks in not_checked.items() if strict else ():
        reasons[name].append(f"not checked: {'; '.join(lacks)}")
    not_checked = {name: own for name, own in not_checked.items() if strict or name not in reasons}
    if exclude:
        replace_file(exclude, compress(reasons) + "\n")

    passed = [name for name in hosts if name not in reasons and name not in not_checked]
    skipped = {
        check: [name for name in hosts if check not in verdicts[name].checked] for check in CHECKS
    }
    reasons = dict(sorted(reasons.items()))
    findings = [*map(_slow_finding, slow), *_excluded(reasons), *map(_drift_finding, differences)]
    for run in crashed:
        message = f"the run crashed, so it was compared with none: {run.crash}"
        findings.append(Finding("short-log", "warning", message, "", run.file, run.line))
    findings += [*unmatched, *(finding for _, own in parsed for finding in own)]
    findings += [*_not_checked(not_checked), *_passed_without(passed, verdicts), *_unread(hosts)]
    return HostAudit(
        len(hosts),
        len(runs) + len(crashed),
        tuple(differences),
        tuple(slow),
        compress(reasons),
        reasons,
        passed,
        not_checked,
        {check: names for check, names in skipped.items() if names},
        tuple(findings),
    )


def _verdicts(
    hosts: dict[str, Dump], settings: dict[str, Settings], places: Places
) -> dict[str, Verdict]:
    """A design is one GPU in one fabric."""
    designs: dict[object, dict[str, Dump]] = defaultdict(dict)
    for name, model in gpu_models(settings, places).items():
        designs[model, places.of(name)][name] = hosts[name]
    return {name: own for peers in designs.values() for name, own in judge_peers(peers).items()}


def _failed_runs(
    slow: list[SlowGroup], runs: list[Run], crashed: list[Run]
) -> Iterator[tuple[str, str]]:
    for group in slow:
        for name in group.hosts:
            yield name, f"every {group.collective} that it took part in was slow"
    for run in runs:
        for name in hosts_of(run) if run.wrong else ():
            yield name, f"nccl-tests got wrong results in {run.file}"
    proved = {name for run in runs if run.ended for name in hosts_of(run)}
    for run in crashed:
        for name in sorted(set(hosts_of(run)) - proved):
            yield name, f"nccl-tests crashed in {run.file}: {run.crash}"


def _lacks(verdict: Verdict) -> list[str]:
    missing = [check for check in CHECKS if check in verdict.needed - verdict.checked]
    return [f"no evidence on {', '.join(missing)}"] * bool(missing) + verdict.doubts


def _not_checked(not_checked: dict[str, list[str]]) -> Iterator[Finding]:
    hint = (
        "Save `nvidia-smi -q` for the error counters of all its GPUs, and all that its peers gave."
    )
    for lacks, names in _by_reason(not_checked).items():
        yield Finding("not-checked", "warning", f"{_hosts(names)} not checked: {lacks}", hint)


def _passed_without(passed: list[str], verdicts: dict[str, Verdict]) -> Iterator[Finding]:
    unmade = {name: [c for c in CHECKS if c not in verdicts[name].checked] for name in passed}
    hint = "Save `nvidia-smi nvlink -s`, `nvidia-smi nvlink -e` and `dmesg` too."
    for checks, names in _by_reason(unmade, len(CHECKS)).items():
        message = f"{_hosts(names)} passed with these not checked: {checks}"
        yield Finding("not-checked", "note", message, hint)


def _unread(hosts: dict[str, Dump]) -> Iterator[Finding]:
    """Text that was skipped. It is an error where a host has nothing else."""
    parts = [(dump.understood, name, own) for name, dump in hosts.items() for own in dump.skipped]
    parts.sort(key=lambda part: part[0])
    for understood, name, own in parts[:MOST_FILES_NAMED]:
        if understood:
            message = f"skipped {plural(own.lines, 'line')}, starting with {own.text!r}"
            yield Finding("not-checked", "warning", message, "", own.file, own.line)
        else:
            message = f"skipped all of {name}, which is {NOT_A_DUMP}"
            yield Finding("bad-log", "error", message, NOT_A_DUMP_HINT, own.file, own.line)
    if rest := sorted({name for _, name, _ in parts[MOST_FILES_NAMED:]}):
        yield Finding("not-checked", "warning", f"lines were also skipped for {_hosts(rest)}")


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


def _by_reason(reasons: dict[str, list[str]], most: int = 3) -> dict[str, list[str]]:
    by_reason = defaultdict(list)
    for name, own in reasons.items():
        if own:
            by_reason[listed(own, most)].append(name)
    return by_reason


def _excluded(reasons: dict[str, list[str]]) -> Iterator[Finding]:
    for reason, names in _by_reason(reasons).items():
        yield Finding("exclude-host", "error", f"exclude {_hosts(names)}: {reason}")
