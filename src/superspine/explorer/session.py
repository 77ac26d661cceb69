"""The files that the explorer was started with, and the last good design from them."""

import shlex
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import get_args

from superspine.analysis.whatif import Case
from superspine.base.findings import Finding, InputError, MachineError
from superspine.design.design import Design, design_region
from superspine.explorer.checker import Checker
from superspine.explorer.scenario import Scenario
from superspine.explorer.watcher import Start, Watcher
from superspine.ops.target import Target
from superspine.routing.bound import Bound, find_bound
from superspine.routing.engine import Engine
from superspine.spec.job_file import read_job
from superspine.spec.region import Weights
from superspine.workload.demand import load_inputs
from superspine.workload.on_region import Jobs, PlacedJob

SCENARIOS_KEPT = 4
HEALTHY = Start()


@dataclass(frozen=True)
class Routers:
    """A running network. Its lab or its inventory names the region."""

    reach: Callable[[], Target]
    flags: tuple[str, ...]
    """Those that give `status` the same routers."""
    inventory: Path | None
    interval_s: float


@dataclass(frozen=True)
class Source:
    region: Path | Routers
    job: Path | None = None
    lock: Path | None = None
    settings: tuple[str, ...] = ()


class Loaded:
    """One reading of the files, under each way of weighting."""

    def __init__(self, source: Source) -> None:
        self.routers, target = None, None
        if isinstance(source.region, Routers):
            self.routers, target = source.region, source.region.reach()
            design = target.design
        else:
            design = design_region(load_inputs(source.region, source.settings, source.lock))
        self.network = design.network
        self.weights: str = self.network.region.routing.weights
        self.region_file, self.lock_file = design.inputs.origin.file, design.inputs.lock_file
        self.flags = [word for setting in source.settings for word in ("--set", setting)]
        self.flags += ["--lock", self.lock_file] if self.lock_file else []
        own_job = self.network.region.demand.job
        self.job_file = source.job or (self.network.origin.beside(own_job) if own_job else None)
        job = read_job(self.job_file) if self.job_file else None
        self.listed_jobs = Jobs(design)
        self.healthy, self.jobs = dict[str, tuple[Design, Bound]](), dict[str, PlacedJob]()
        self._scenario = lru_cache(SCENARIOS_KEPT)(self._route)
        for weights in get_args(Weights):
            own = _weighted(design, weights)
            routed = replace(target, design=own).healthy if target else Engine(own.network).healthy
            self.healthy[weights] = own, find_bound(routed)
            # So that the first click is as quick as the rest.
            _ = self._route(weights, Case(), HEALTHY).what_if
            if job:
                self.jobs[weights] = PlacedJob(job, own, routed)
        self.watcher = Watcher(target, self.routers.interval_s) if target and self.routers else None
        self.checker = Checker([*self.flags, "--", self.region_file], design, job)

    def scenario(self, weights: str, case: Case) -> Scenario:
        return self._scenario(weights, case, self.watcher.seen.start if self.watcher else HEALTHY)

    def _route(self, weights: str, case: Case, start: Start) -> Scenario:
        return Scenario(*self.healthy[weights], case, start)

    def command(self, weights: str, case: Case) -> str:
        if self.routers:
            return shlex.join(["superspine", "status", *self.routers.flags])
        words = ["superspine", "whatif", self.region_file, *self.flags]
        if weights != self.weights:
            words += ["--set", f"routing.weights={weights}"]
        if self.job_file:
            words += ["--job", str(self.job_file)]
        for flag, selectors in asdict(case).items():
            words += [word for selector in selectors for word in (f"--{flag}", selector)]
        return shlex.join(words)

    def files(self) -> list[Path | str | None]:
        sheets = [file for file, _ in self.network.origin.sheet_lines.values()]
        jobs = [job.workload.origin.file for job in self.listed_jobs.placed.values()]
        inventory = self.routers.inventory if self.routers else None
        return [self.region_file, self.lock_file, self.job_file, inventory, *jobs, *sheets]

    def stop(self) -> None:
        self.checker.stop()
        if self.watcher:
            self.watcher.stop()


def _weighted(design: Design, weights: str) -> Design:
    """Weights change no cable, so the network's tables are shared."""
    inputs = design.inputs.changed([f"routing.weights={weights}"])
    inputs = replace(inputs, traffic=design.inputs.traffic)
    network = replace(design.network, region=inputs.region, origin=inputs.origin)
    return replace(design, inputs=inputs, network=network)


class Session:
    def __init__(self, source: Source) -> None:
        self.source, self.turn = source, threading.Lock()
        self.loaded = Loaded(source)
        self.errors: tuple[Finding, ...] = ()
        self.stamps = self._stamps()
        self.version = 1
        """It rises whenever a file is saved."""
        self._run = uuid.uuid4().hex

    @property
    def edition(self) -> str:
        """Unlike the version, it also differs after a restart."""
        return f"{self._run}-{self.version}"

    def _stamps(self) -> dict[Path, tuple[int, int] | None]:
        """Of the design's files, and of any that is to blame for an error."""
        files = (*self.loaded.files(), *(error.file for error in self.errors))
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
                self._reload()
                # The earlier stamp stands, so that a save during the reading is seen next time.
                self.stamps = {path: stamps.get(path, now) for path, now in self._stamps().items()}
            yield self.loaded

    def _reload(self) -> None:
        try:
            loaded = Loaded(self.source)
        except InputError as error:
            self.errors = error.findings
        except MachineError as error:
            self.errors = (Finding("machine", "error", str(error)),)
        else:
            self.loaded.stop()
            self.loaded, self.errors = loaded, ()
