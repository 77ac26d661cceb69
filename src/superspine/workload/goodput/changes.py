"""Other ways to run a job, each simulated on the same luck."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from superspine.base import progress
from superspine.workload.goodput.estimate import Goodput
from superspine.workload.step.spares import provision
from superspine.workload.step.workload import Workload

Option = tuple[str, list[str]]


@dataclass(frozen=True)
class Alternative:
    change: str
    set: tuple[str, ...]
    goodput: float
    gain: float
    gpus_provisioned: int


def _cures(workload: Workload, base: Goodput) -> Iterator[Option]:
    """The sizes of these steps are assumed."""
    job, spares = workload.job, provision(workload)
    if job.recovery.mode == "paft":
        yield "halve PAFT's stall", [f"recovery.stall={job.recovery.stall_s / 2:g}s"]
        yield "halve the time to rejoin", [f"recovery.rejoin={job.recovery.rejoin_s / 2:g}s"]
    yield "halve the time to restart", [f"recovery.restart={base.restart_s / 2:g}s"]
    if job.checkpoint.interval_s:
        yield "checkpoint at the best interval", ["checkpoint.interval=best"]
    doubled_gbps = 2 * job.checkpoint.near_gbps
    yield "double the checkpoint tier's rate", [f"checkpoint.near={doubled_gbps:g}G"]
    if job.faults.every_s:
        return
    doubled = max(2 * spares.reserve_domains, 1) / spares.domains
    yield "double the reserve", [f"spares.reserve={min(doubled, 10):.2%}"]
    if job.faults.trace:
        return
    repairs = {"median": job.faults.repair_median_s, "mean": job.faults.repair_mean_s}
    yield "halve repair times", [f"faults.repair_{key}={s / 7200:g}h" for key, s in repairs.items()]
    if not job.spares.quarantine_s:
        yield "quarantine repaired hosts for a day", ["spares.quarantine=24h"]
    for name, key in (
        ("screen hosts, finding half of latent faults", "screening"),
        ("foresee half of HBM and NVLink faults", "retirement"),
        ("mend half of NVLink faults in place", "nvlink_mended"),
    ):
        if getattr(job.spares, key) < 0.5:
            yield name, [f"spares.{key}=50%"]


def _alternatives(workload: Workload) -> Iterator[Option]:
    job, spares = workload.job, provision(workload)
    if job.recovery.mode == "paft":
        yield "restart the whole job at each fault", ["recovery.mode=restart"]
    else:
        yield "PAFT", ["recovery.mode=paft"]
    if job.checkpoint.mode == "async":
        yield "blocking checkpoints", ["checkpoint.mode=blocking"]
    else:
        yield "asynchronous checkpoints", ["checkpoint.mode=async"]
    if workload.hardware.domain == 72 and not job.faults.every_s:
        for name, domain, active in (
            ("64 of 72", 72, 64),
            ("no spares in a rack", 72, 72),
            ("8-GPU domains", 8, 8),
        ):
            if (domain, active) != (spares.domain_gpus, spares.active_gpus):
                yield name, [f"spares.domain={domain}", f"spares.active={active}"]


def try_changes(
    workload: Workload, base: Goodput, simulate: Callable[[Workload], Goodput]
) -> list[Alternative]:
    """The greatest gain first."""
    options, changes = [*_cures(workload, base), *_alternatives(workload)], list[Alternative]()
    for name, settings in options:
        progress.report("Trying changes", len(changes), len(options))
        changed = workload.changed(settings)
        share = simulate(changed).share
        changes.append(
            Alternative(name, tuple(settings), share, share - base.share, provision(changed).gpus)
        )
    return sorted(changes, key=lambda change: -change.gain)
