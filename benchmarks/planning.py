"""Designing, routing and planning the large examples."""

import sys

from measure import EXAMPLES, SUPERSPINE, Scoreboard, measure

DESIGN_AND_ROUTE = "import sys, superspine; p = superspine.plan(sys.argv[1]); p.bound_gbps"

board = Scoreboard()
# The first run compiles the kernels, and later runs load them.
measure([*SUPERSPINE, "check", str(EXAMPLES / "tiny.yaml")])

help_s = sorted(measure([*SUPERSPINE, "--help"]).wall_s for _ in range(5))[2]
board.show("--help, median of 5", help_s, "s", 0.3)
usage = measure([sys.executable, "-c", DESIGN_AND_ROUTE, str(EXAMPLES / "million.yaml")])
board.show("million: design, ring and bound", usage.wall_s, "s", 10)
board.show("million: design, ring and bound", usage.peak_gb, "GB", 2)
board.finish()
