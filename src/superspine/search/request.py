"""What is to be searched, and the searcher for it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from superspine.analysis.checks.healthy import check_design
from superspine.analysis.checks.table_sizes import check_tables
from superspine.base.findings import InputError, refusal
from superspine.base.workers import Workers
from superspine.design.design import design_region
from superspine.search.bills import Pricer
from superspine.search.own_space import DOUBTS, OwnSpace
from superspine.search.searcher import Searcher
from superspine.search.space import Settings, Space, VariedSpace
from superspine.search.trials import is_doubt
from superspine.spec.inputs import Inputs
from superspine.spec.lock import Lock
from superspine.spec.open_choices import open_choices
from superspine.spec.variants import combinations_of, refuse_slips
from superspine.workload.demand import load_inputs

MOST_VARIED = 20_000


@dataclass(frozen=True)
class Request:
    path: Path
    settings: Settings
    vary: Settings
    lock: Lock
    lock_file: str

    @cached_property
    def seeds(self) -> Settings:
        """Stand-ins for the choices that the file leaves open."""
        return () if self.vary else open_choices(self.path, self.settings)

    def load(self, settings: Settings) -> Inputs | InputError:
        """Just as `check` would, with those flags. The lock is the searcher's to add."""
        try:
            inputs = load_inputs(self.path, [*self.settings, *self.seeds, *settings])
        except InputError as error:
            return error
        return replace(inputs, lock_file=self.lock_file)

    def whole(self, settings: Settings) -> Settings:
        """All that gives a candidate from the file."""
        paths = {text.partition("=")[0] for text in settings}
        seeds = [text for text in self.seeds if text.partition("=")[0] not in paths]
        return (*self.settings, *seeds, *settings)

    @cached_property
    def _combinations(self) -> list[Settings]:
        paths = [text.partition("=")[0].strip() for text in self.vary]
        for path in paths:
            if paths.count(path) > 1:
                hint = "Give all its values in one --vary."
                raise refusal("bad-set", f"{path} is varied twice", hint, f"--vary {path}")
        return combinations_of(self.vary, MOST_VARIED)

    @cached_property
    def inputs(self) -> Inputs:
        """Of the file; or with `--vary`, of the first variant that can be read."""
        if not self.vary:
            inputs = load_inputs(self.path, [*self.settings, *self.seeds])
            return replace(inputs, lock=self.lock, lock_file=self.lock_file)
        refuse_slips([self.path], self.settings, self._combinations)
        errors = []
        for variant in map(self.load, self._combinations):
            if isinstance(variant, Inputs):
                return variant
            errors.append(variant)
        raise errors[0]

    def searcher(self, workers: Workers) -> Searcher:
        pricer = Pricer(self.inputs)
        return Searcher(self._space(pricer), self.load, self.lock, pricer, workers)

    def _space(self, pricer: Pricer) -> Space:
        if self.vary:
            return VariedSpace(self._combinations, pricer)
        if self.inputs.is_reshaped:
            message = "the search chooses only among spans that are written in the file"
            hint = "Write this topology's spans there, or search with --vary."
            raise self.inputs.origin.refusal(("backbone", "spans"), "bad-set", message, hint)
        return OwnSpace(self.inputs, pricer, self._tolerated())

    def _tolerated(self) -> frozenset[str]:
        if self.seeds:
            return frozenset()
        try:
            design = design_region(self.inputs)
            found = [*check_design(design), *check_tables(design.network)]
        except InputError:
            return frozenset()
        return frozenset(own.code for own in found if is_doubt(own, DOUBTS))
