"""What happened in a drill, step by step."""

import time
from dataclasses import dataclass, field
from typing import Literal

from superspine.lab.drill.script import Report


@dataclass(frozen=True)
class Taken:
    step: int
    at_s: float
    members: int
    loss: float | None


@dataclass
class Stall:
    after: int
    """How many steps had been taken, repeats too."""
    restart: bool
    repeats: bool = True
    """False if a replica was lost between two steps, so that none was under way."""


@dataclass(frozen=True)
class Note:
    time_s: float
    kind: Literal["start", "stall", "event", "failed", "steps"]
    step: int
    text: str


@dataclass(frozen=True)
class Played(Note):
    began_at_step: int


@dataclass(frozen=True)
class Saved:
    step: int
    size_bytes: int
    write_s: float


@dataclass
class Record:
    started_at_s: float = field(default_factory=time.monotonic)
    taken: list[Taken] = field(default_factory=list)
    stalls: list[Stall] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    checkpoints: list[Saved] = field(default_factory=list)
    weights: list[str] = field(default_factory=list)
    gradient_bytes: int = 0
    rewinding: bool = False

    @property
    def step(self) -> int:
        return self.taken[-1].step if self.taken else 0

    @property
    def now_s(self) -> float:
        return time.monotonic() - self.started_at_s

    def note(self, kind: Literal["start", "stall"], text: str) -> None:
        self.notes.append(Note(self.now_s, kind, self.step, text))

    def took(self, report: Report) -> None:
        """Each step counts once, from the first replica to report it."""
        if report.step > self.step or self.rewinding:
            at_s = report.at_s - self.started_at_s
            if self.taken and report.members < self.taken[-1].members:
                self.interrupt(restart=False, cause="a replica went quiet", repeats=False)
            self.taken.append(Taken(report.step, at_s, report.members, report.loss))
            self.gradient_bytes, self.rewinding = report.size_bytes, False

    def interrupt(self, restart: bool, cause: str, repeats: bool = True) -> None:
        """Failures with no step between them are one stall."""
        fresh = not self.stalls or self.stalls[-1].after < len(self.taken)
        if fresh:
            self.stalls.append(Stall(len(self.taken), restart, repeats))
        if fresh or restart:
            self.note("stall", cause + ", so all go back to the checkpoint" * restart)
        self.stalls[-1].restart |= restart
        self.rewinding |= restart

    def saved(self, report: Report) -> None:
        own = [taken.at_s for taken in self.taken if taken.step == report.step]
        late_s = report.at_s - self.started_at_s - own[-1] if own else 0
        self.checkpoints.append(Saved(report.step, report.size_bytes, max(late_s, 0)))
