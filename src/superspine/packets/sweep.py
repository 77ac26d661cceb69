"""A scenario file, run once or for each combination of its varied settings."""

import copy
import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from superspine.base import progress
from superspine.base.findings import for_each, refusal
from superspine.base.workers import TaskGroup, Workers
from superspine.packets.driver import drive
from superspine.packets.results import describe
from superspine.packets.setup import MOST_HOPS, Setup, prepare
from superspine.spec.document import Document, read_document
from superspine.spec.fields import validated
from superspine.spec.overrides import alternatives, apply_override
from superspine.spec.scenario import Scenario

MOST_RUNS = 256
# Below this, starting workers takes longer than the runs.
PARALLEL_FROM_HOPS = 20_000_000


def run_setup(setup: Setup) -> dict[str, Any]:
    return describe(setup, drive(setup))


def run_all(setups: Sequence[Setup], scheduler: str | None) -> list[dict[str, Any]]:
    small = len(setups) == 1 or sum(setup.hops for setup in setups) < PARALLEL_FROM_HOPS
    if small and not scheduler:
        return [run_setup(setup) for setup in setups]
    done: list[Setup] = []

    def count(setup: Setup) -> None:
        done.append(setup)
        progress.report("Simulating", len(done), len(setups))

    progress.report("Simulating", 0, len(setups))
    with Workers(scheduler) as workers:
        return TaskGroup(workers, run_setup, setups).results(count)


def _variant(document: Document, most_hops: float, changes: Sequence[str]) -> Setup:
    own = copy.deepcopy(document) if changes else document
    for change in changes:
        apply_override(own, change)
    return prepare(own, most_hops)


def simulate_file(
    path: Path,
    settings: Sequence[str] = (),
    vary: Sequence[str] = (),
    scheduler: str | None = None,
    most_hops: float = MOST_HOPS,
) -> dict[str, Any]:
    """One run's result; or for a sweep `runs`, each with its `set`, and all their findings."""
    document = read_document(path)
    if not isinstance(document.data, dict):
        hint = "`superspine init headroom` prints one to start from."
        raise document.refusal((), "bad-value", "this is not a scenario file", hint)
    for_each(partial(apply_override, document), settings)
    written = validated(Scenario, document).vary if "vary" in document.data else {}
    # What the command line sets or varies is not varied by the file.
    fixed = {text.partition("=")[0].strip() for text in (*settings, *vary)}
    choices = [
        [f"{key}={v}" for v in values] for key, values in written.items() if key not in fixed
    ]
    choices += map(alternatives, vary)
    if (count := math.prod(map(len, choices))) > MOST_RUNS:
        message = f"that is {count:,} runs, and the limit is {MOST_RUNS}"
        raise refusal("limit", message, "Vary fewer values.", document.file, 1)
    variants = list(product(*choices))
    results = run_all(for_each(partial(_variant, document, most_hops), variants), scheduler)
    if not choices:
        return results[0]
    runs: list[dict[str, Any]] = [
        {"set": list(own)} | result for own, result in zip(variants, results, strict=True)
    ]
    findings = [
        finding | {"message": f"with {' '.join(run['set'])}: {finding['message']}"}
        for run in runs
        for finding in run["findings"]
    ]
    return {"runs": runs, "findings": findings}
