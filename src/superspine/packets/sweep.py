"""A scenario file, run once or for each combination of its varied settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from superspine.base import progress
from superspine.base.findings import Finding, for_each
from superspine.base.results import to_json
from superspine.base.workers import TaskGroup, Workers
from superspine.packets.driver import drive
from superspine.packets.results import PacketRun, describe
from superspine.packets.setup import MOST_HOPS, Setup, prepare
from superspine.spec.variants import read_variants

# Below this, starting workers takes longer than the runs.
PARALLEL_FROM_HOPS = 20_000_000


@dataclass(frozen=True)
class Runs:
    runs: tuple[tuple[tuple[str, ...], PacketRun], ...]
    """Each with the varied settings that it had: none, if the scenario varies nothing."""

    @property
    def findings(self) -> list[Finding]:
        return [
            replace(found, message=f"with {' '.join(varied)}: {found.message}") if varied else found
            for varied, run in self.runs
            for found in run.findings
        ]

    def to_json(self) -> dict[str, Any]:
        varied, first = self.runs[0]
        if not varied:
            return to_json(first)
        runs = [{"set": varied} | to_json(run) for varied, run in self.runs]
        return to_json({"runs": runs, "findings": self.findings})


def run_setup(setup: Setup) -> PacketRun:
    return describe(setup, drive(setup))


def run_all(setups: Sequence[Setup], scheduler: str | None) -> list[PacketRun]:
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


def simulate_file(
    path: Path,
    settings: Sequence[str] = (),
    vary: Sequence[str] = (),
    scheduler: str | None = None,
    most_hops: float = MOST_HOPS,
) -> Runs:
    variants = read_variants(path, settings, vary)
    results = run_all(for_each(lambda own: prepare(own, most_hops), variants), scheduler)
    return Runs(tuple(zip((own.set for own in variants), results, strict=True)))
