"""A design and all that is worked out about it, each part on first use."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from superspine.analysis.checks.platforms import check_rules
from superspine.analysis.whatif import Case, WhatIf, explain
from superspine.base.findings import Finding, by_severity
from superspine.base.workers import Workers
from superspine.design.design import Design
from superspine.routing.bound import Bound, find_bound
from superspine.routing.engine import Engine, Routed

if TYPE_CHECKING:
    from superspine.analysis.failures.resilience import Resilience


class Study:
    def __init__(
        self, design: Design, scheduler: str | None = None, exhaustive: bool = False
    ) -> None:
        self.design, self.scheduler, self.exhaustive = design, scheduler, exhaustive
        self.network = design.network
        self._workers = Workers(scheduler, joined_in=True)

    @cached_property
    def routed(self) -> Routed:
        """The healthy network, as built."""
        return Engine(self.network).healthy

    @cached_property
    def bound(self) -> Bound:
        return find_bound(self.routed)

    def what_if(self, case: Case) -> WhatIf:
        result = explain(self.design, case.route(self.routed), case, self.bound)
        rules = check_rules(self.network, self.routed.engine.policy)
        unmet = [found for found in rules if found.severity == "error"]
        return replace(result, findings=(*result.findings, *unmet))

    @cached_property
    def healthy(self) -> WhatIf:
        return explain(self.design, self.routed, Case(), self.bound)

    @cached_property
    def resilience(self) -> "Resilience | None":
        """None where there is no traffic to lose."""
        # These wait, as do the checks below, so that one what-if need not load them.
        from superspine.analysis.failures.resilience import study_resilience
        from superspine.analysis.failures.runner import warm_up

        with self._workers as workers:
            warm_up(workers, self.design)
            if self.routed.carried.scale_left is None:
                return None
            return study_resilience(self.design, self.bound, workers, self.exhaustive)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        from superspine.analysis.checks.cuts import check_cuts
        from superspine.analysis.checks.healthy import check_design
        from superspine.analysis.checks.striping import check_striping
        from superspine.analysis.checks.table_sizes import check_tables
        from superspine.analysis.failures.resilience import resilience_findings
        from superspine.analysis.failures.runner import warm_up

        with self._workers:
            if "resilience" not in vars(self):
                warm_up(self._workers, self.design)
            found = [*self.healthy.findings, *check_design(self.design)]
            found += [*check_tables(self.network), *check_cuts(self.routed)]
            found += check_striping(self.design, self.routed)
            if self.resilience:
                found += resilience_findings(self.routed, self.resilience)
        return by_severity(found)
