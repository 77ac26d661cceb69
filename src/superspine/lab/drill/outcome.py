"""A drill's measured goodput, beside what the goodput model makes of the same stalls."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import fmean, median

import numpy as np

from superspine.lab.drill.record import Note, Record, Taken
from superspine.lab.drill.script import DrillSettings
from superspine.workload.goodput import events
from superspine.workload.goodput.faults import FAULT, NOTHING, REPLICA, WIDE


@dataclass(frozen=True)
class Stretch(Note):
    last_step: int
    members: int
    loss: float | None


class Outcome:
    """From the first step's start. The last step waits for the script to end, and is left out."""

    def __init__(self, record: Record, plan: DrillSettings) -> None:
        self.record, self.plan = record, plan
        self.timed = [taken for taken in record.taken if taken.step < plan.steps]
        gaps = [after.at_s - before.at_s for before, after in pairwise(self.timed)]
        self.step_s = median(gaps) if gaps else plan.step_s
        self.stalls = [stall for stall in record.stalls if 0 < stall.after < len(self.timed)]

    @property
    def _start_s(self) -> float:
        return self.timed[0].at_s - self.step_s

    @property
    def duration_s(self) -> float:
        return self.timed[-1].at_s - self._start_s

    def stall_s(self, after: int) -> float:
        return self.timed[after].at_s - self.timed[after - 1].at_s - self.step_s

    def _rejoin_s(self, after: int) -> float:
        whole = (taken for taken in self.timed[after:] if taken.members == self.plan.replicas)
        back = next(whole, None)
        back_s = back.at_s - self.step_s if back else self.timed[-1].at_s
        return back_s - self.timed[after - 1].at_s

    def goodput(self) -> float:
        """Steps that were kept, each by the share of replicas in it, at a usual step's time."""
        kept = {taken.step: taken.members for taken in self.timed}
        return min(sum(kept.values()) / self.plan.replicas * self.step_s / self.duration_s, 1)

    def predicted_goodput(self) -> float:
        """The model is told when each fault came and how long stalls took. It works out
        the rest."""
        faults = np.zeros(len(self.stalls), FAULT)
        faults["time_s"] = [
            self.timed[stall.after - 1].at_s - self._start_s for stall in self.stalls
        ]
        faults["effect"] = [WIDE if stall.restart else REPLICA for stall in self.stalls]
        faults["takes"] = NOTHING
        partial = [stall.after for stall in self.stalls if not stall.restart]
        whole = [stall.after for stall in self.stalls if stall.restart]
        rules = events.Rules(
            duration_s=self.duration_s,
            domains=self.plan.replicas,
            reserve=0,
            spare_gpus=0,
            host_gpus=1,
            replicas=self.plan.replicas,
            quorum=self.plan.quorum / self.plan.replicas - 1e-9,
            # A measured stall already holds the step that was repeated.
            step_s=0,
            stall_s=_mean([self.stall_s(after) for after in partial]),
            rejoin_s=_mean([self._rejoin_s(after) for after in partial]),
            restart_s=_mean([self.stall_s(after) for after in whole]),
            swap_s=0,
            planned_s=0,
            interval_s=self.plan.checkpoint_every * self.step_s,
            block_s=0,
            near_s=_mean([saved.write_s for saved in self.record.checkpoints]),
            far_every_s=0,
            far_s=0,
        )
        return float(events.simulate_run(rules, faults)[events.USEFUL] / self.duration_s)

    def timeline(self) -> list[Note]:
        return sorted([*self._stretches(), *self.record.notes], key=lambda row: row.time_s)

    def _stretches(self) -> Iterator[Stretch]:
        """Runs of steps with the same members and nothing else between them."""

        def stretch(taken: Taken) -> tuple[int, int]:
            return taken.members, sum(note.time_s < taken.at_s for note in self.record.notes)

        for (members, _), run in groupby(self.record.taken, stretch):
            own = list(run)
            first, last = own[0], own[-1]
            present = f"{members} of {self.plan.replicas} replicas"
            text = f"steps {first.step} to {last.step}, with {present}"
            yield Stretch(first.at_s, "steps", first.step, text, last.step, members, last.loss)


def _mean(values: list[float]) -> float:
    return fmean(values) if values else 0
