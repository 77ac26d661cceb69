"""Each poll of the Dimmer: what the meters and GPUs say, through `dim`, to each BMC."""

import asyncio
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from superspine.base.findings import Finding
from superspine.base.units import show_power
from superspine.interop.hostlist import compress
from superspine.ops.dimmer.cluster import Cluster
from superspine.ops.dimmer.meters import Meter
from superspine.ops.dimmer.redfish import Bmc, Limit
from superspine.workload.power.dimmer import Breaker, MeterReading, Tenant, dim, full_load_w

# Each round of settling may find a BMC that has failed, which the others must make up for.
MOST_ROUNDS = 4


@dataclass(frozen=True)
class BreakerState:
    name: str
    rating_w: float
    load_w: float | None
    """The last reading, however old."""
    fresh: bool
    worst_w: float | None
    """With every GPU drawing its limit. None until the range of some GPU is known."""


@dataclass(frozen=True)
class JobState:
    name: str
    priority: int
    limit_w: float | None
    """What it is given, or in a dry run would be. None while none of its BMCs works."""
    reported_w: float | None
    """The highest limit that its GPUs report."""


@dataclass(frozen=True)
class State:
    applied: bool
    breakers: tuple[BreakerState, ...]
    jobs: tuple[JobState, ...]
    failed_bmcs: tuple[str, ...]
    findings: tuple[Finding, ...]


class Controller:
    def __init__(self, cluster: Cluster, apply: bool) -> None:
        self.cluster, self.apply = cluster, apply
        self.limits_w: dict[str, float] = {}
        self._excess_w = dict.fromkeys(cluster.meters, 0.0)
        # A reading may be of the limits of any of these polls.
        polls = math.ceil(cluster.file.control.stale_s / cluster.file.control.poll_s)
        self._recent_w: deque[dict[str, float]] = deque(maxlen=polls)
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def start(self) -> None:
        await asyncio.wait(
            self._follow([*self.cluster.meters.values(), *self.cluster.bmcs.values()])
        )

    async def poll(self) -> State:
        """A meter or BMC that is slow holds up no other."""
        wait_s = self.cluster.file.control.poll_s / 2
        await asyncio.wait(self._follow(list(self.cluster.meters.values())), timeout=wait_s)
        state = self._decide(settling=False)
        self._follow(list(self.cluster.bmcs.values()))
        return state

    async def finish_writes(self) -> None:
        await asyncio.wait(self._follow(list(self.cluster.bmcs.values())))

    async def settle(self) -> State:
        """Go at once to limits at which every breaker holds, whatever the GPUs then draw."""
        state, bmcs = self._decide(settling=True), self.cluster.bmcs.values()
        # A write that is under way may be of a higher limit.
        await self.finish_writes()
        for _ in range(MOST_ROUNDS):
            await asyncio.gather(*(bmc.follow(reread=True) for bmc in bmcs))
            before, state = state, self._decide(settling=True)
            if [job.limit_w for job in state.jobs] == [job.limit_w for job in before.jobs]:
                break
        return state

    def _follow(self, parts: list[Meter | Bmc]) -> list[asyncio.Task[None]]:
        for part in parts:
            task = self._tasks.get(id(part))
            if task is None or task.done():
                if task:
                    task.result()
                self._tasks[id(part)] = asyncio.create_task(part.follow())
        return [self._tasks[id(part)] for part in parts]

    def _decide(self, settling: bool) -> State:
        cluster, control = self.cluster, self.cluster.file.control
        gpus = self._working_gpus()
        limits_w = [self._limit_w(job, own) for job, own in gpus.items()]
        tenants = list(map(self._tenant, gpus, gpus.values(), limits_w))
        readings = [_fresh(meter, control.stale_s) for meter in cluster.meters.values()]
        if not settling or not self._recent_w:
            self._recent_w.append(dict(zip(gpus, limits_w, strict=True)))
        breakers = self._breakers(list(gpus), readings)
        if settling:
            at_once = control.model_copy(update={"down": 1, "up": 0})
            after_w = dim(breakers, [None] * len(breakers), tenants, limits_w, at_once)
        else:
            after_w = dim(breakers, readings, tenants, limits_w, control)
        # Sums of shares leave specks, which must not cost a watt when they are rounded down.
        limit_of = {job: round(own, 6) for job, own in zip(gpus, after_w, strict=True)}
        if self.apply:
            self.limits_w |= limit_of
            for host, bmc in cluster.bmcs.items():
                bmc.wanted_w = self.limits_w.get(cluster.job_of[host])

        known = any(bmc.limits for bmc in cluster.bmcs.values())
        breaker_states = [
            BreakerState(
                breaker.name,
                breaker.rating_w,
                cluster.meters[breaker.name].load_w or None,
                reading is not None,
                full_load_w(breaker, after_w) if known else None,
            )
            for breaker, reading in zip(breakers, readings, strict=True)
        ]
        job_states = [
            JobState(
                name,
                job.priority,
                limit_of.get(name),
                max((gpu.watts for gpu in gpus.get(name, ())), default=None),
            )
            for name, job in cluster.file.jobs.items()
        ]
        failed = tuple(host for host, bmc in cluster.bmcs.items() if bmc.problem)
        findings = (*self._unbearable(breakers, tenants), *self._problems(settling))
        return State(self.apply, tuple(breaker_states), tuple(job_states), failed, findings)

    def _working_gpus(self) -> dict[str, list[Limit]]:
        gpus: dict[str, list[Limit]] = {}
        for host, bmc in self.cluster.bmcs.items():
            if not bmc.problem:
                gpus.setdefault(self.cluster.job_of[host], []).extend(bmc.limits.values())
        return gpus

    def _limit_w(self, job: str, gpus: list[Limit]) -> float:
        """At first the lowest that a GPU was dimmed to, as a run may have died in mid-change."""
        least_w, most_w = _range_w(gpus)
        dimmed_w = [gpu.watts for gpu in gpus if gpu.watts < gpu.most_w]
        limit_w = self.limits_w.get(job, min(dimmed_w, default=most_w))
        return min(max(limit_w, least_w), most_w)

    def _tenant(self, name: str, gpus: list[Limit], limit_w: float) -> Tenant:
        """A job's `least` stops a cut, and never raises a limit."""
        job, (least_w, most_w) = self.cluster.file.jobs[name], _range_w(gpus)
        return Tenant(job.priority, max(least_w, min(job.least_w or 0, limit_w)), most_w)

    def _breakers(self, jobs: list[str], readings: list[MeterReading | None]) -> list[Breaker]:
        cluster, breakers = self.cluster, []
        limits_w = [max(past.get(job, 0) for past in self._recent_w) for job in jobs]
        ranges_w = [gpu.most_w for bmc in cluster.bmcs.values() for gpu in bmc.limits.values()]
        highest_w = max(ranges_w, default=0)
        for (name, stated), reading in zip(cluster.file.breakers.items(), readings, strict=True):
            fixed_w, counts = stated.fixed_w, dict.fromkeys(jobs, 0)
            for host in cluster.hosts_behind[name]:
                bmc = cluster.bmcs[host]
                if bmc.problem:
                    # Its limits may be lost, so each of its GPUs counts at the most it can draw.
                    fixed_w += sum(gpu.most_w for gpu in bmc.limits.values())
                    fixed_w += highest_w * (len(bmc.paths) - len(bmc.limits))
                else:
                    counts[cluster.job_of[host]] += len(bmc.paths)
            breaker = Breaker(name, stated.rating_w, fixed_w, tuple(counts.values()))
            # A meter that shows more than the file allows for is believed, fresh or not, until a
            # fresh one shows room.
            if reading and reading.power_w < cluster.file.control.uncap * stated.rating_w:
                self._excess_w[name] = 0
            if not cluster.meters[name].problem:
                excess_w = cluster.meters[name].load_w - full_load_w(breaker, limits_w)
                self._excess_w[name] = max(excess_w, self._excess_w[name])
            breakers.append(replace(breaker, fixed_w=fixed_w + self._excess_w[name]))
        return breakers

    def _unbearable(self, breakers: list[Breaker], tenants: list[Tenant]) -> Iterator[Finding]:
        for breaker in breakers:
            if full_load_w(breaker, [tenant.least_w for tenant in tenants]) > breaker.rating_w:
                message = f"no limits make {breaker.name} safe: even at the lowest, it may carry "
                message += f"more than its {show_power(breaker.rating_w)}"
                key = ("breakers", breaker.name)
                hint = "Lower a job's `least`, mend a BMC that has failed, or switch loads off."
                yield self.cluster.origin.finding(key, "no-safe-limit", message, hint)

    def _problems(self, settling: bool) -> Iterator[Finding]:
        cluster, stale_s = self.cluster, self.cluster.file.control.stale_s
        for name, meter in cluster.meters.items():
            if (settling and meter.problem) or not (settling or _fresh(meter, stale_s)):
                still = f"{meter.oldest()} has not been seen to change within {stale_s:g} s"
                cause = meter.problem or still
                message = f"{name} has no fresh reading, so its limits go to safe ones: {cause}"
                key = ("breakers", name, "query")
                yield cluster.origin.finding(key, "stale-meter", message, "", "warning")
        failed = {host: bmc.problem for host, bmc in cluster.bmcs.items() if bmc.problem}
        if failed:
            host, problem = next(iter(failed.items()))
            message = f"the GPUs of {compress(failed):.200} are out of control, and count at full "
            message += f"power. On {host}, {problem}"
            yield Finding("bmc-failed", "warning", message)


def _range_w(gpus: list[Limit]) -> tuple[float, float]:
    """Where ranges differ, the higher ends count, so that no GPU is undercounted."""
    return max(gpu.least_w for gpu in gpus), max(gpu.most_w for gpu in gpus)


def _fresh(meter: Meter, stale_s: float) -> MeterReading | None:
    reading = meter.reading()
    return reading if reading and reading.age_s <= stale_s else None
