"""The step-time model against published runs, and the fit of its constants.

Usage: step_time.py RUNS.csv. A row's `hf_config` is a file in the folder `models` beside it.
more_runs.csv has figures from the performance archive of NVIDIA's Megatron-Bridge.
"""

import csv
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares

from superspine.spec.catalog.accelerators import Efficiency, accelerators
from superspine.spec.document import Document
from superspine.spec.job_file import JobFile
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import Workload, make_workload

DENSE = ("matmul_16", "matmul_8", "matmul_4", "attention", "memory", "overlap")
EXPERTS = ("experts", "expert_launch_s", "rack_launch_s")
# Where the fit starts: the most that one matrix product has been seen to reach, as recalled from
# public measurements. Later GPUs are held back by their power limits.
BEST_MATMUL = {"ampere": "87%", "hopper": "80%", "blackwell": "73%", "blackwell-ultra": "78%"}
PRIORS = {
    name: Efficiency.model_validate({"matmul_16": best}) for name, best in BEST_MATMUL.items()
}
# How far, in log-odds, a constant is expected to lie from the prior, and a generation from the
# rest.
COMMON_SPREAD, OWN_SPREAD = 0.7, 0.35
DENSE_NOISE, EXPERT_NOISE = 0.03, 0.25
RUNS_PER_RELEASE = 6

Constants = dict[str, Efficiency]


@dataclass(frozen=True)
class Run:
    label: str
    family: str
    workload: Workload
    step_s: float
    sweep: tuple[str, ...]
    sound: bool
    """False if its time is only inferred, or its source calls it untuned: it is scored,
    not fitted."""

    @property
    def has_experts(self) -> bool:
        return bool(self.workload.model.experts)


def _step_s(row: dict[str, str]) -> float:
    if row["step_time_s"]:
        return float(row["step_time_s"])
    if row["tokens_per_s_per_gpu"]:
        tokens = int(row["global_batch"]) * int(row["seq_len"])
        return tokens / int(row["gpus"]) / float(row["tokens_per_s_per_gpu"])
    # Where only TFLOP/s were published, it is not known how they count attention.
    return (float(row["step_s_if_full_attn"]) + float(row["step_s_if_causal_attn"])) / 2


def read_runs(path: Path, models: Path) -> list[Run]:
    runs = []
    for cells in csv.DictReader(path.read_text().splitlines()):
        row = defaultdict(str, cells)
        sizes = ("layers", "hidden", "ffn", "heads", "kv_heads", "vocab", "mlp")
        parallel = {key: row[key] or "1" for key in ("tp", "cp", "pp", "vp", "ep")}
        parallel["sharding"] = row["dp_sharding"].removeprefix("distributed_") or "optimizer"
        job = {key: row[key] for key in ("gpus", "global_batch", "precision")} | {
            "version": "1",
            "model": row["hf_config"] or {key: row[key] for key in sizes},
            "gpu": row["gpu"].partition("-")[0],
            "parallel": parallel,
            "sequence": row["seq_len"],
            "micro_batch": row["micro_batch"] or "1",
            "recompute": row["recompute"].replace("unstated", "") or "none",
        }
        label = (
            f"{row['model']} on {row['gpus']} {row['gpu']} in {row['precision']} ({row['source']})"
        )
        workload = make_workload(JobFile(Document(str(models / "job.yaml"), data=job)))
        sweep: tuple[str, ...] = (
            row["model"],
            row["gpu"],
            row["precision"],
            row["source"],
            row["recompute"],
        )
        sweep = sweep[3:4] if workload.model.experts else sweep
        sound = (
            bool(row["step_time_s"] or row["tokens_per_s_per_gpu"])
            and "untuned" not in row["notes"]
        )
        runs.append(
            Run(label, row["model"].partition("-")[0], workload, _step_s(row), sweep, sound)
        )
    return runs


def _shifted(base: Constants, names: tuple[str, ...], offsets: np.ndarray) -> Constants:
    """Times move by a factor, and shares in log-odds."""
    common, *own = offsets.reshape(-1, len(names))
    constants = {}
    for generation, extra in zip(PRIORS, own, strict=True):
        values = {}
        for name, factor in zip(names, np.exp(common + extra).tolist(), strict=True):
            prior = getattr(PRIORS[generation], name)
            scaled = prior * factor
            values[name] = scaled if name.endswith("_s") else scaled / (scaled + 1 - prior)
        constants[generation] = base[generation].model_copy(update=values)
    return constants


def error(run: Run, constants: Constants | None = None) -> float:
    workload = run.workload
    if constants:
        generation = accelerators().gpus[workload.gpu].generation
        workload = replace(workload, efficiency=constants[generation])
    return estimate_step(workload).total_s / run.step_s - 1


def _fit(
    runs: list[Run], base: Constants, names: tuple[str, ...], noise: float, own_spread: float
) -> Constants:
    """Robust least squares. A sweep of one dense job over cluster sizes counts as two runs.

    Expert models got far faster between two software releases, so each release counts alike.
    """
    sweeps = Counter(run.sweep for run in runs)
    most = [RUNS_PER_RELEASE if run.has_experts else 2 for run in runs]
    weights = np.sqrt(np.minimum(np.divide(most, [sweeps[run.sweep] for run in runs]), 1))
    spreads = np.repeat([COMMON_SPREAD] + [own_spread] * len(PRIORS), len(names))

    def residuals(offsets: np.ndarray) -> np.ndarray:
        constants = _shifted(base, names, offsets)
        misses = np.log1p([error(run, constants) for run in runs]) / noise
        softened = np.sign(misses) * np.sqrt(2 * (np.sqrt(1 + misses**2) - 1))
        return np.concatenate([softened * weights, offsets / spreads])

    return _shifted(base, names, least_squares(residuals, np.zeros(len(spreads)), ftol=1e-5).x)


def fit(runs: list[Run]) -> Constants:
    """The dense constants to dense runs, and then the experts' own to the rest."""
    dense, sparse = (
        [r for r in runs if r.sound and r.has_experts == kind] for kind in (False, True)
    )
    constants = _fit(dense, PRIORS, DENSE, DENSE_NOISE, OWN_SPREAD)
    # These are more the software's than the GPU's, so generations share them.
    return _fit(sparse, constants, EXPERTS, EXPERT_NOISE, OWN_SPREAD / 100)


def left_out_errors(runs: list[Run], more: list[Run]) -> list[float]:
    """Each run's error, with constants fitted to the other model families alone."""
    families = {run.family for run in runs}
    fits = {name: fit([run for run in runs + more if run.family != name]) for name in families}
    return [error(run, fits[run.family]) for run in runs]


def read_all(path: Path) -> tuple[list[Run], list[Run], list[Run]]:
    """The file's runs; more with experts, to fit to; and more dense ones, which nothing is
    fitted to."""
    more = read_runs(Path(__file__).with_name("more_runs.csv"), path.parent / "models")
    sparse, dense = ([run for run in more if run.has_experts == kind] for kind in (True, False))
    return read_runs(path, path.parent / "models"), sparse, dense


def show(title: str, runs: list[Run], errors: list[float]) -> None:
    print(title)
    groups = {
        "dense": [not run.has_experts for run in runs],
        "MoE": [run.has_experts for run in runs],
    }
    groups |= {
        family: [run.family == family for run in runs]
        for family in sorted({r.family for r in runs})
    }
    for name, chosen in groups.items():
        own = [
            (abs(e), e, run.label)
            for run, e, kept in zip(runs, errors, chosen, strict=True)
            if kept
        ]
        if own:
            median, (_, worst, label) = np.median([size for size, _, _ in own]), max(own)
            print(
                f"  {name:10}{len(own):4} runs, median {median:5.1%}, worst {worst:+.0%}: {label}"
            )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    published, more_sparse, unseen = read_all(Path(sys.argv[1]))
    show("With the shipped constants", published, [error(run) for run in published])
    show("Dense runs that nothing was fitted to", unseen, [error(run) for run in unseen])
    show("Leaving out one family at a time", published, left_out_errors(published, more_sparse))
    for generation, own in fit(published + more_sparse).items():
        shares = ", ".join(f"{name}: {getattr(own, name):.1%}" for name in (*DENSE, EXPERTS[0]))
        times = ", ".join(f"{name[:-2]}: {getattr(own, name) * 1e3:.1f}ms" for name in EXPERTS[1:])
        print(f"{generation}: {{{shares}, {times}}}")
