"""`lab train`, from its options to its result."""

import ast
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from superspine.base.files import read_bytes
from superspine.base.findings import Finding, MachineError, refusal
from superspine.lab.drill.director import Director, GaveUpError
from superspine.lab.drill.outcome import Outcome
from superspine.lab.drill.processes import Launcher
from superspine.lab.drill.record import Note, Saved
from superspine.lab.drill.script import DrillSettings, Event
from superspine.lab.drill.stage import Stage
from superspine.lab.lab import Lab
from superspine.ops.lock import alone

MAX_SCRIPT_BYTES = 10_000_000


@dataclass(frozen=True)
class Drill:
    recovery: str
    replicas: int
    steps: int
    steps_repeated: int
    step_s: float
    stalls_s: tuple[float, ...]
    goodput: float | None
    predicted_goodput: float | None
    weights_equal: bool
    losses: tuple[float | None, ...]
    gradient_bytes: int
    bag_bytes: int
    checkpoints: tuple[Saved, ...]
    timeline: tuple[Note, ...]
    findings: tuple[Finding, ...]


def check_script(path: Path) -> None:
    """Before any replica starts."""
    try:
        ast.parse(read_bytes(path, MAX_SCRIPT_BYTES), str(path))
    except (SyntaxError, ValueError) as error:
        message = f"this is not a Python script: {error.args[0]}"
        raise refusal("bad-value", message, "", str(path), getattr(error, "lineno", 1)) from None


def need_torch() -> None:
    if missing := [name for name in ("torch", "torchft", "zstandard") if find_spec(name) is None]:
        raise MachineError(
            f"the drill needs {' and '.join(missing)}: install superspine with its extra [drill], "
            "as in: pip install '.[drill]'"
        )


def run_drill(
    lab: Lab,
    command: Sequence[str],
    events: Sequence[Event],
    paft: bool,
    steps: int,
    step_s: float,
    checkpoint_every: int,
) -> Drill:
    """`command` is a training script and its arguments. The lab is left as it was found."""
    stage, folder, findings = Stage(lab, events), lab.folder / "drill", []
    replicas, checkpoints = len(lab.design.network.fabrics), str(folder / "checkpoints")
    plan = DrillSettings(
        paft, replicas, steps, step_s, checkpoint_every, checkpoints, command, str(Path.cwd())
    )
    with alone(lab.target.lock_file, "a drill"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        director = Director(stage, Launcher(lab, folder), plan, events)
        before_bytes = stage.bag_bytes()
        try:
            director.run()
        except GaveUpError as error:
            message = f"the job stopped: {error}"
            findings.append(Finding("job-stopped", "error", message, f"Logs are in {folder}."))
        finally:
            stage.put_back()
        bag_bytes = stage.bag_bytes() - before_bytes

    record, outcome = director.record, Outcome(director.record, plan)
    findings += director.findings
    equal = len(set(record.weights)) == 1 and all(record.weights)
    if not all(record.weights):
        message = "the weights were not compared, as the Manager's state_dict holds no tensor"
        findings.append(Finding("not-checked", "warning", message))
    elif record.weights and not equal:
        message = "the replicas ended with different weights"
        hint = "Average every gradient, and give the Manager the optimizer's state too."
        findings.append(Finding("weights-differ", "error", message, hint))
    if late := [
        note.text for note in record.notes if note.kind == "event" and note.step >= steps - 1
    ]:
        message = f"the job was at its last step before `{late[0]}` was done, so that proves little"
        findings.append(Finding("short-drill", "warning", message, "Raise --steps."))
    taken_again = len(record.taken) - len({taken.step for taken in record.taken})
    return Drill(
        recovery="paft" if paft else "restart",
        replicas=plan.replicas,
        steps=record.step,
        steps_repeated=taken_again + sum(stall.repeats for stall in record.stalls),
        step_s=outcome.step_s,
        stalls_s=tuple(outcome.stall_s(stall.after) for stall in outcome.stalls),
        goodput=outcome.goodput() if outcome.timed else None,
        predicted_goodput=outcome.predicted_goodput() if outcome.timed else None,
        weights_equal=equal,
        losses=tuple(taken.loss for taken in record.taken),
        gradient_bytes=record.gradient_bytes,
        bag_bytes=bag_bytes,
        checkpoints=tuple(record.checkpoints),
        timeline=tuple(outcome.timeline()),
        findings=tuple(findings),
    )
