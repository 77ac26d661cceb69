"""One scenario on the explorer's design: its figures and its loads."""

import math
from functools import cached_property

import numpy as np

from superspine.analysis.whatif import Case, WhatIf, explain
from superspine.base.arrays import Bools, joined, sorted_once
from superspine.base.findings import for_each
from superspine.design.design import Design
from superspine.explorer.loads import Loads
from superspine.explorer.watcher import Start
from superspine.network.selectors import select, select_slow
from superspine.routing.bound import Bound
from superspine.routing.engine import Routed

MARKS = ("down", "drained", "unknown", "drops")


class Scenario:
    def __init__(self, design: Design, healthy: Bound, case: Case, start: Start) -> None:
        self.design, self.network = design, design.network
        self.healthy, self.case, self.start = healthy, case, start
        selectors = (case.fail, case.drain)
        self.failed, self.drained = for_each(lambda own: select(self.network, own), selectors)
        slowed = select_slow(self.network, case.degrade)
        outcomes = []
        for down_before, drained_before in start.states:
            down = sorted_once(joined([down_before, self.failed.cables]))
            drained = sorted_once(joined([drained_before, self.drained.cables]))
            outcomes.append((healthy.routed.after(down, drained, slowed), down_before))
        # With routers unknown, the worse of having them and not, as `status` gives it.
        self.routed, self._down_before = min(outcomes, key=lambda own: _standing(own[0]))

    @cached_property
    def what_if(self) -> WhatIf:
        return explain(self.design, self.routed, self.case, self.healthy, self._down_before)

    @cached_property
    def loads(self) -> Loads:
        return Loads(self.routed, self.routed.carried.loads)

    @cached_property
    def marks(self) -> dict[str, Bools]:
        """The switches that are down, drained or unknown, and those that drop traffic."""
        marks = {name: np.zeros(self.network.size, bool) for name in MARKS}
        for name, devices in self.start.marks.items():
            marks[name][devices] = True
        marks["down"][self.failed.devices] = marks["drained"][self.drained.devices] = True
        marks["drained"] &= ~marks["down"]
        for _, drop in self.routed.carried.drops():
            marks["drops"][drop.devices] = True
        return marks


def _standing(routed: Routed) -> tuple[float, float, int]:
    """Lower is worse."""
    carried = routed.carried
    scale = math.inf if carried.scale is None else carried.scale
    return scale, carried.scale_left or 0, -routed.gpus_cut_off
