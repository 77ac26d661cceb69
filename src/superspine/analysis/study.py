"""A design and all that is worked out about it, each part on first use."""

from collections.abc import Sequence
from functools import cached_property

from superspine.analysis.checks import check_design
from superspine.analysis.whatif import WhatIf, what_if
from superspine.design.design import Design
from superspine.findings import Finding, by_severity
from superspine.routing.bound import Bound, find_bound
from superspine.routing.engine import Engine, Routed


class Study:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.network = design.network

    @cached_property
    def routed(self) -> Routed:
        return Engine(self.network).healthy

    @cached_property
    def bound(self) -> Bound:
        return find_bound(self.routed)

    def what_if(self, fail: Sequence[str] = (), drain: Sequence[str] = ()) -> WhatIf:
        return what_if(self.design, self.routed, fail, drain, self.bound)

    @cached_property
    def healthy(self) -> WhatIf:
        return self.what_if()

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return by_severity([*self.healthy.findings, *check_design(self.design)])
