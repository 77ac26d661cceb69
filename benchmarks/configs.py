"""Starting the lab, and writing configs for a whole region."""

import os
import tempfile

from measure import EXAMPLES, SUPERSPINE, Scoreboard, measure

board = Scoreboard()
lab = ["--name", f"benchmark-{os.getpid()}"]
measure([*SUPERSPINE, "whatif", str(EXAMPLES / "tiny.yaml")])
try:
    usage = measure([*SUPERSPINE, "lab", "up", str(EXAMPLES / "tiny.yaml"), *lab])
    board.show("tiny: lab up and converged", usage.wall_s, "s", 30)
    board.missed += "not converged" in usage.output
finally:
    measure([*SUPERSPINE, "lab", "down", *lab])

with tempfile.TemporaryDirectory() as folder:
    export = ["export", str(EXAMPLES / "prometheus.yaml"), "--to", "frr", "--out", folder]
    board.show("prometheus: FRR configs", measure([*SUPERSPINE, *export]).wall_s, "s", 30)
board.finish()
