"""What a drill is to do."""

import re
from dataclasses import dataclass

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
        raise refusal(
            "bad-value", f"{match[2]!r} is not an action", suggest(match[2], ACTIONS), origin
        )
    if not event.selectors and event.action != "restore":
        raise refusal(
            "bad-value", f"{event.action} needs a selector", "Such as plane:hub/1.", origin
        )
    if not 1 <= event.step < steps:
        message = f"events can follow steps 1 to {steps - 1}"
        raise refusal("bad-value", message, "Raise --steps.", origin)
    return event
