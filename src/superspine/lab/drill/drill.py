"""`lab train`, from its options to its result."""

import shutil
from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from superspine.base.findings import Finding, MachineError
from superspine.lab.drill.director import Director, GaveUpError
from superspine.lab.drill.outcome import Outcome
from superspine.lab.drill.processes import Launcher
from superspine.lab.drill.script import DrillSettings, Event
from superspine.lab.drill.stage import Stage
from superspine.lab.lab import Lab


def need_torch() -> None:
    if missing := [name for name in ("torch", "torchft") if find_spec(name) is None]:
        raise MachineError(
            f"the drill needs {' and '.join(missing)}: install superspine with its extra [drill], "
            "as in: pip install '.[drill]'"
        )


def run_drill(
    lab: Lab, events: Sequence[Event], paft: bool, steps: int, step_s: float, checkpoint_every: int
) -> tuple[dict[str, Any], list[Finding]]:
    """The lab is left as it was found."""
    stage, folder, findings = Stage(lab, events), lab.folder / "drill", []
    plan = DrillSettings(
        paft,
        len(lab.design.network.fabrics),
        steps,
        step_s,
        checkpoint_every,
        str(folder / "checkpoints"),
    )
    with lab.target.alone():
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        director, before_bytes = (
            Director(stage, Launcher(lab, folder), plan, events),
            stage.bag_bytes(),
        )
        try:
            director.run()
        except GaveUpError as error:
            findings.append(
                Finding(
                    "job-stopped", "error", f"the job stopped: {error}", f"Logs are in {folder}."
                )
            )
        finally:
            stage.put_back()
        bag_bytes = stage.bag_bytes() - before_bytes

    record, outcome = director.record, Outcome(director.record, plan)
    findings += director.findings
    equal = len(set(record.weights)) == 1
    if record.weights and not equal:
        findings.append(
            Finding("weights-differ", "error", "the replicas ended with different weights")
        )
    if late := [
        note["text"]
        for note in record.notes
        if note["kind"] == "event" and note["step"] >= steps - 1
    ]:
        message = f"the job was at its last step before `{late[0]}` was done, so that proves little"
        findings.append(Finding("short-drill", "warning", message, "Raise --steps."))
    result = {
        "recovery": "paft" if paft else "restart",
        "replicas": plan.replicas,
        "steps": record.step,
        "steps_repeated": len(record.taken)
        - len({taken.step for taken in record.taken})
        + sum(stall.repeats for stall in record.stalls),
        "step_s": outcome.step_s,
        "stalls_s": [outcome.stall_s(stall.after) for stall in outcome.stalls],
        "goodput": outcome.goodput() if outcome.timed else None,
        "predicted_goodput": outcome.predicted_goodput() if outcome.timed else None,
        "weights_equal": equal,
        "losses": [taken.loss for taken in record.taken],
        "gradient_bytes": record.gradient_bytes,
        "bag_bytes": bag_bytes,
        "checkpoints": record.checkpoints,
        "timeline": outcome.timeline(),
    }
    return result, findings
