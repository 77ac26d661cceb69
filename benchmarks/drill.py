"""A real job's goodput in the lab, beside the model's. It needs an idle machine."""

import json
import subprocess
import uuid

from measure import EXAMPLES, SUPERSPINE, Scoreboard

CUT = ["--event=30:fail site:far", "--event=70:restore site:far"]
DRAIN = [
    "--steps=220",
    "--event=5:drain plane:hub/1",
    "--event=6:fail plane:hub/1",
    "--event=7:restore",
    "--event=8:undrain plane:hub/1",
]
SCRIPTS = {
    "drain": DRAIN,
    "paft": [*CUT, "--recovery=paft"],
    "restart": [*CUT, "--recovery=restart"],
}
LAB = f"benchmark-{uuid.uuid4().hex[:8]}"


def lab(*words: str) -> str:
    return subprocess.check_output([*SUPERSPINE, "lab", *words, "--name", LAB, "--json"], text=True)


def main() -> None:
    board, percents = Scoreboard(), {}
    try:
        lab("up", str(EXAMPLES / "tiny.yaml"))
        for name, options in SCRIPTS.items():
            result = json.loads(lab("train", *options))
            percents[name] = 100 * result["goodput"]
            error = abs(100 * result["predicted_goodput"] - percents[name])
            board.show(f"{name}: steps repeated", result["steps_repeated"], "")
            board.show(f"{name}: stalls", sum(result["stalls_s"]), "s")
            board.show(f"{name}: goodput", percents[name], "%")
            board.show(f"{name}: predicted", 100 * result["predicted_goodput"], "%")
            board.show(f"{name}: distance from the prediction", error, "pt", 5)
    finally:
        lab("down")
    board.show(
        "goodput of restart, less that of paft", percents["restart"] - percents["paft"], "pt", 0
    )
    board.finish()


if __name__ == "__main__":
    main()
