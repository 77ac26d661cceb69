"""What a drill is to do."""

import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from superspine.base.findings import refusal, suggest

ACTIONS = ("drain", "undrain", "fail", "restore")
LIGHTHOUSE_PORT = 29510
COLLECTIVE_TIMEOUT_S = 3
HEARTBEAT_TIMEOUT_S = 2
START_TIMEOUT_S = 180


@dataclass(frozen=True)
class DrillSettings:
    """What each replica is told."""

    paft: bool
    replicas: int
    steps: int
    step_s: float
    checkpoint_every: int
    checkpoints: str
    command: Sequence[str] = ()
    """The training script, and its arguments."""
    folder: str = "."
    """Where it runs."""

    @property
    def timeout_s(self) -> int:
        """For a collective. Replicas that share cores can be a step or two apart."""
        return max(COLLECTIVE_TIMEOUT_S, math.ceil(2 * self.step_s))

    @property
    def quorum(self) -> int:
        return self.replicas // 2 + 1


@dataclass(frozen=True)
class Event:
    step: int
    action: str
    selectors: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join([self.action, *self.selectors])


def parse_event(text: str, steps: int) -> Event:
    match, origin = re.fullmatch(r"\s*([0-9]{1,9})\s*:\s*(\w+)(\s.*)?", text), f"--event {text}"
    if match is None:
        hint = "Write STEP:ACTION SEL, such as '20:fail site:far'."
        raise refusal("bad-value", "this is not an event", hint, origin)
    event = Event(int(match[1]), match[2].lower(), tuple((match[3] or "").split()))
    if event.action not in ACTIONS:
        message = f"{match[2]!r} is not an action"
        raise refusal("bad-value", message, suggest(match[2], ACTIONS), origin)
    if not event.selectors and event.action != "restore":
        message = f"{event.action} needs a selector"
        raise refusal("bad-value", message, "Such as plane:hub/1.", origin)
    if not 1 <= event.step < steps:
        message = f"events can follow steps 1 to {steps - 1}"
        raise refusal("bad-value", message, "Raise --steps.", origin)
    return event


@dataclass(frozen=True)
class Report:
    """What a replica tells the director, as one line of JSON."""

    event: Literal["ready", "step", "failed", "saved", "done", "exited"]
    step: int = 0
    members: int = 0
    loss: float | None = None
    size_bytes: int = 0
    """Of the step's gradient, or of the checkpoint."""
    weights: str | None = None
    """A digest, which is empty if the script shares no tensor with its peers."""
    at_s: float = field(default_factory=time.monotonic)
