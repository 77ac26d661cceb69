"""How tight the interval for downtime is, and how often it covers a long, plain simulation."""

import sys
from pathlib import Path

from measure import EXAMPLES, Scoreboard

import superspine

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from plain_failures import estimates, rate_settings, simulated_share

SEEDS = 100
SAMPLES = 450
MOMENTS = 40_000
WIDE = {"route": 0.02, "hall": 0.002, "power": 0.002}
# For each kind, the faults that one thing has open at an average moment.
RAISED = {
    "tiny.yaml": {"cable": 0.004, "cage": 0.002, "device": 0.002, "card": 0.002, **WIDE},
    "metro/metro.yaml": {"cable": 0.004, "cage": 0.002, "device": 0.002, "duct": 0.005, **WIDE},
    # Only small faults, which so seldom fall short that many samples have no such moment.
    "starter.yaml": {"cable": 0.035, "cage": 0.012},
}


def main() -> None:
    board = Scoreboard()
    for name in ("prometheus.yaml", "metro/metro.yaml"):
        found = superspine.plan(EXAMPLES / name).summary()["availability"]
        low_s, high_s = found["downtime_low_s_per_year"], found["downtime_high_s_per_year"]
        board.show(f"{name}: downtime a year", found["downtime_s_per_year"], "s")
        board.show(f"{name}: at least", low_s, "s")
        board.show(f"{name}: at most", high_s, "s", max(3 * low_s, 300))

    for name, open_shares in RAISED.items():
        plan = superspine.plan(EXAMPLES / name, set=rate_settings(open_shares))
        share = simulated_share(plan, open_shares, MOMENTS)
        found = estimates(plan, SAMPLES, range(SEEDS))
        board.show(f"{name}: short in the plain simulation", 100 * (1 - share), "%")
        missed = sum(not own.low <= share <= own.high for own in found)
        board.show(f"{name}: intervals that miss it, of {SEEDS}", missed, "", SEEDS / 10)
    board.finish()


if __name__ == "__main__":
    main()
