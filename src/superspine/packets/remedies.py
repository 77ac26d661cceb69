"""Settings that mend the worst run of a simulation. Each has itself been run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from superspine.packets.results import PacketRun
from superspine.packets.setup import Setup, prepare
from superspine.packets.sweep import Runs, run_setup
from superspine.spec.variants import read_variants


@dataclass(frozen=True)
class Remedy:
    set: tuple[str, ...]
    runs: tuple[PacketRun, ...]
    """Those that the scenario has with these settings."""


def harm(run: PacketRun) -> tuple[int, int, int]:
    """For ranking. All are 0 for a run that finishes with no error and no drop."""
    errors = sum(found.severity == "error" for found in run.findings)
    return run.unfinished, errors, run.drops


def find_remedy(
    result: Runs, path: Path, settings: Sequence[str], most_hops: float
) -> Remedy | None:
    """From the sweep if it has a clean run. Otherwise one more run may be made."""
    varied, worst = max(result.runs, key=lambda own: harm(own[1]))
    if not any(harm(worst)):
        return None
    if remedy := _from_the_sweep(result, varied):
        return remedy
    (as_run,) = read_variants(path, [*settings, *varied], ())
    changes = tuple(_against_drops(prepare(as_run, most_hops), worst))
    if not changes:
        return None
    changed_keys = {change.partition("=")[0] for change in changes}
    kept = tuple(own for own in varied if own.partition("=")[0] not in changed_keys)
    (mended,) = read_variants(path, [*settings, *kept, *changes], ())
    run = run_setup(prepare(mended, most_hops))
    return Remedy((*kept, *changes), (run,)) if harm(run) < harm(worst) else None


def _from_the_sweep(result: Runs, worst: tuple[str, ...]) -> Remedy | None:
    """One value with which every run is clean, or else all the values of one clean run."""
    clean = [varied for varied, run in result.runs if not any(harm(run))]
    # The nearest to the worst run comes first, as it changes least.
    clean.sort(key=lambda varied: len(set(varied) - set(worst)))
    singles = [(setting,) for varied in clean for setting in varied]
    for settings in dict.fromkeys([*singles, *clean]):
        runs = tuple(run for varied, run in result.runs if set(settings) <= set(varied))
        if not any(any(harm(run)) for run in runs):
            return Remedy(settings, runs)
    return None


def _against_drops(setup: Setup, run: PacketRun) -> Iterator[str]:
    pfc, drops = setup.scenario.pfc, run.drops_by_cause
    if drops["headroom"] and pfc.headroom is not None:
        yield "pfc.headroom=planned"
    if drops["shared_buffer"] and pfc.on_full == "drop":
        yield "pfc.on_full=pause"
    if drops["lossy_queue"] and setup.control_lossy:
        yield "control_queue=lossless"
