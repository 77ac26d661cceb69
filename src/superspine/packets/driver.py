"""Running the core in slices of time, to sample it, give it room and look for deadlocks."""

from dataclasses import dataclass, field

import numpy as np

from superspine.base import progress
from superspine.packets.assemble import FIRST_PACKETS, assemble, with_room
from superspine.packets.core import layout as c
from superspine.packets.core.layout import NEVER, Sim
from superspine.packets.core.loop import run
from superspine.packets.setup import Setup

MOST_SAMPLES = 240
FIRST_STEP_PS = 1_000_000
# About 3 GB with the heap.
MOST_PACKETS = 50_000_000


@dataclass(frozen=True)
class Sample:
    time_ps: int
    delivered_bytes: int
    deepest_queue_bytes: int
    paused_links: int
    drops: int


@dataclass
class Ending:
    sim: Sim
    samples: list[Sample] = field(default_factory=list)
    deadlock: list[int] = field(default_factory=list)
    """Links that each wait for the next."""
    gave_up: str | None = None


def _sample(sim: Sim, time_ps: int) -> Sample:
    state, queues = sim.state[0], sim.queues
    deepest = (queues["bytes"] + queues["asked"]).max()
    counts = (state["delivered_bytes"], deepest, state["paused"], sim.drops.sum())
    return Sample(time_ps, *map(int, counts))


def drive(setup: Setup) -> Ending:
    ending = Ending(assemble(setup))
    state, total_bytes = ending.sim.state[0], int(ending.sim.flows["bytes"].sum())
    ending.samples.append(_sample(ending.sim, 0))
    step_ps = until_ps = FIRST_STEP_PS
    while (status := run(ending.sim, until_ps)) != c.FINISHED:
        if status == c.AT_TIME:
            ending.samples.append(_sample(ending.sim, until_ps))
            progress.report(
                "Simulating, in MB", state["delivered_bytes"] // 10**6, total_bytes // 10**6
            )
            if len(ending.samples) > MOST_SAMPLES:
                ending.samples, step_ps = ending.samples[::2], 2 * step_ps
            until_ps = min(until_ps + step_ps, NEVER // 2)
            if until_ps == NEVER // 2:
                ending.gave_up = "weeks of simulated time"
                break
        elif status == c.NEEDS_ROOM and len(ending.sim.packets) < MOST_PACKETS:
            ending.sim = with_room(ending.sim, FIRST_PACKETS)
        elif status == c.STALLED:
            ending.deadlock = _cycle(ending.sim)
            if state["watchdog_ps"] == NEVER:
                break
        else:
            full = f"its queues grew past {MOST_PACKETS:,} packets"
            ending.gave_up = full if status == c.NEEDS_ROOM else "packets were sent again and again"
            break
    ending.samples = [sample for sample in ending.samples if sample.time_ps < state["now"]]
    ending.samples.append(_sample(ending.sim, int(state["now"])))
    return ending


def _cycle(sim: Sim) -> list[int]:
    """Follow a paused link to the paused queue that holds its packets, until one comes again."""
    paused = np.flatnonzero(sim.queues["paused"]) // 2
    blocked_by = {}
    for link in paused.tolist():
        heads = [sim.queues["head"][2 * link], *sim.voqs["head"][sim.voqs["queue"] == 2 * link]]
        for at in heads:
            while at >= 0:
                blocked_by[int(sim.packets["ingress"][at])] = link
                at = sim.packets["next"][at]
    path = [int(paused[0])]
    while (link := blocked_by.get(path[-1], path[-1])) not in path:
        path.append(link)
    return path[path.index(link) :]
