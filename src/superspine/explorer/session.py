"""The files that the explorer was started with, and the last good design from them."""

import shlex
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import get_args

from superspine.analysis.study import Study
from superspine.analysis.whatif import Case
from superspine.base.findings import Finding, InputError
from superspine.design.design import design_region
from superspine.explorer.checker import Checker
from superspine.explorer.scenario import Scenario
from superspine.spec.job_file import read_job
from superspine.spec.region import Weights
from superspine.workload.demand import load_inputs
from superspine.workload.on_region import Jobs, PlacedJob

SCENARIOS_KEPT = 4


@dataclass(frozen=True)
class Files:
    region: Path
    job: Path | None = None
    lock: Path | None = None
    settings: tuple[str, ...] = ()

    def flags(self) -> list[str]:
        settings = [word for setting in self.settings for word in ("--set", setting)]
        return [*settings, *(["--lock", str(self.lock)] if self.lock else [])]


class Loaded:
    """One reading of the files, under each way of weighting."""

    def __init__(self, files: Files) -> None:
        design = design_region(load_inputs(files.region, files.settings, files.lock))
        self.network = design.network
        self.weights: str = self.network.region.routing.weights
        own_job = self.network.region.demand.job
        self.job_file = files.job or (files.region.parent / own_job if own_job else None)
        self.listed_jobs = Jobs(design)
        self.studies, self.jobs = dict[str, Study](), dict[str, PlacedJob]()
        for weights in get_args(Weights):
            # Weights change no cable, so the network's tables are shared.
            inputs = design.inputs.changed([f"routing.weights={weights}"])
            inputs = replace(inputs, traffic=design.inputs.traffic)
            network = replace(self.network, region=inputs.region, origin=inputs.origin)
            study = Study(replace(design, inputs=inputs, network=network))
            study.what_if(Case())
            self.studies[weights] = study
            if self.job_file:
                self.jobs[weights] = PlacedJob(read_job(self.job_file), study.design, study.routed)
        self.scenario = lru_cache(SCENARIOS_KEPT)(self._scenario)

    def _scenario(self, weights: str, case: Case) -> Scenario:
        return Scenario(self.studies[weights], case)


class Session:
    def __init__(self, files: Files) -> None:
        self.files, self.turn = files, threading.Lock()
        self.loaded = Loaded(files)
        self.errors: tuple[Finding, ...] = ()
        self.stamps = self._stamps()
        self.checker = self._check()
        self.version = 1
        """It rises whenever a file is saved."""

    def _check(self) -> Checker:
        return Checker([*self.files.flags(), "--", str(self.files.region)])

    def _stamps(self) -> dict[Path, tuple[int, int] | None]:
        """Of the design's files, and of any that is to blame for an error."""
        sheets = [file for file, _ in self.loaded.network.origin.sheet_lines.values()]
        blamed = [error.file for error in self.errors]
        jobs = [job.workload.origin.file for job in self.loaded.listed_jobs.placed.values()]
        files = (self.files.region, self.files.lock, self.loaded.job_file, *jobs, *sheets, *blamed)
        stamps: dict[Path, tuple[int, int] | None] = {}
        for path in {Path(file) for file in files if file}:
            try:
                stamps[path] = (path.stat().st_mtime_ns, path.stat().st_size)
            except (OSError, ValueError):
                stamps[path] = None
        return stamps

    @contextmanager
    def current(self) -> Iterator[Loaded]:
        """The newest good design. Requests take turns, so that memory stays bounded."""
        with self.turn:
            if (stamps := self._stamps()) != self.stamps:
                self.version += 1
                try:
                    self.loaded, self.errors = Loaded(self.files), ()
                except InputError as error:
                    self.errors = error.findings
                else:
                    self.checker.stop()
                    self.checker = self._check()
                # The earlier stamp stands, so that a save during the reading is seen next time.
                self.stamps = {path: stamps.get(path, now) for path, now in self._stamps().items()}
            yield self.loaded

    def command(self, scenario: Scenario, weights: str) -> str:
        words = ["superspine", "whatif", str(self.files.region), *self.files.flags()]
        if weights != self.loaded.weights:
            words += ["--set", f"routing.weights={weights}"]
        if self.loaded.job_file:
            words += ["--job", str(self.loaded.job_file)]
        for flag, selectors in asdict(scenario.case).items():
            words += [word for selector in selectors for word in (f"--{flag}", selector)]
        return shlex.join(words)
