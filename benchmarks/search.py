"""`optimise`, beside running `check` on every candidate."""

import json
import random
import time
from pathlib import Path

from measure import EXAMPLES, SUPERSPINE, Scoreboard, measure

import superspine
from superspine.base.workers import Workers
from superspine.search.request import Request
from superspine.spec.lock import Lock

METRO = EXAMPLES / "metro/metro.yaml"
VARIED = (
    "bag.planes=2,3,4",
    "bag.per_plane=1,2",
    "backbone.wiring=planar,spread",
    "fabric_types.h1.uplinks=24,32,48,64",
    "backbone.spans.0.routes.north.links=20,24,32",
)
TIMES_AS_FAST = 10


def checked(region: Path, settings: tuple[str, ...]) -> tuple[float, float | None]:
    """The time of `check`, without a process's start; and the total cost, if it passes."""
    start = time.perf_counter()
    try:
        plan = superspine.plan(region, set=settings)
        passes = all(found.severity != "error" for found in plan.findings)
    except superspine.InputError:
        passes = False
    return time.perf_counter() - start, plan.summary()["total_cost"] if passes else None


def run(
    board: Scoreboard, region: Path, vary: tuple[str, ...], sample: int, limit_s: float
) -> None:
    name = region.stem + (", varied" if vary else "")
    usage = measure(
        [*SUPERSPINE, "optimise", str(region), "--json", *(f"--vary={v}" for v in vary)]
    )
    found = json.loads(usage.output)
    objective = found["objective"]
    was, now = found["written"][objective], found["designs"][0][objective]
    counts = f"{found['built']:,} built of {found['candidates']:,}, proved: {found['proved']}"
    print(f"{name}: {objective} from {was:,.0f} to {now:,.0f}; {counts}")
    board.show(f"{name}: optimise", usage.wall_s, "s", limit_s)
    board.show(f"{name}: memory", usage.peak_gb, "GB")

    candidates = Request(region, (), vary, Lock(), "").searcher(Workers()).space.candidates
    chosen = random.Random(1).sample(candidates, min(sample, len(candidates)))
    times_s, costs = zip(*(checked(region, own.settings) for own in chosen), strict=True)
    all_s = sum(times_s) / len(chosen) * len(candidates)
    board.show(f"{name}: check of all, from {len(chosen)} of them", all_s, "s")
    board.show(f"{name}: optimise over that", usage.wall_s / all_s, "", 1 / TIMES_AS_FAST)
    if len(chosen) == len(candidates):
        cheapest = min(cost for cost in costs if cost is not None)
        board.show(f"{name}: its difference from their cheapest", abs(now - cheapest), "", 0)


def main() -> None:
    board = Scoreboard()
    measure([*SUPERSPINE, "check", str(METRO)])
    run(board, METRO, (), 40, 60)
    run(board, METRO, VARIED, 1000, 60)
    run(board, EXAMPLES / "prometheus.yaml", (), 8, 300)
    board.finish()


if __name__ == "__main__":
    main()
