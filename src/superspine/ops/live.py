"""What the routers say now, and what that means for each cable."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from superspine.base.arrays import Ints, joined, sorted_once
from superspine.base.findings import Finding, MachineError, listed
from superspine.base.units import plural
from superspine.ops.asking import Limits
from superspine.ops.scope import Scope
from superspine.ops.target import Target
from superspine.platforms.driver import PortState, Reading
from superspine.routing.engine import Routed

DEADLINE_S = 10


def read_live(
    target: Target, names: Iterable[str] | None = None, limits: Limits | None = None
) -> "Live":
    names = target.drivers if names is None else names
    answers = target.ask(names, lambda driver, router: driver.read(router), limits)
    return Live(target, answers.given, answers.failed, frozenset(answers.asked))


class Poller:
    """Reads every router again and again, each time within a deadline."""

    def __init__(self, target: Target, deadline_s: float = DEADLINE_S) -> None:
        self.target = target
        self.limits = replace(target.limits, deadline_s=deadline_s)
        self._order = list(target.drivers)

    def read(self) -> "Live":
        """The silent go last, so that they make no other late, and take turns among themselves."""
        live = read_live(self.target, self._order, self.limits)
        self._order.sort(key=lambda name: (name in live.silent, name in live.asked))
        return live


@dataclass(frozen=True, eq=False)
class Live:
    target: Target
    readings: dict[str, Reading]
    silent: dict[str, str]
    """Why each of the others did not answer."""
    asked: frozenset[str] = frozenset()
    """Those whose turn came before the deadline."""
    _kept: dict[tuple[Scope, Scope | None], list[Routed]] = field(default_factory=dict)
    """The present state's outcomes, from which every judgement starts."""

    def updated(self, newer: "Live") -> "Live":
        readings = self.readings | newer.readings
        silent = {name: why for name, why in self.silent.items() if name not in newer.readings}
        readings = {name: own for name, own in readings.items() if name not in newer.silent}
        return Live(self.target, readings, silent | newer.silent)

    def require_answers(self, names: Iterable[str]) -> None:
        if silent := [f"{name} ({self.silent[name]})" for name in names if name in self.silent]:
            raise MachineError(f"no answer from {listed(silent)}")

    def _cables_where(self, holds: Callable[[PortState], bool]) -> frozenset[int]:
        """Those of which either end says so."""
        return frozenset(
            port.cable
            for name, reading in self.readings.items()
            for port in self.target.routers[name].ports
            if holds(reading.ports[port.name])
        )

    @cached_property
    def drained(self) -> Scope:
        routers = tuple(name for name, reading in self.readings.items() if reading.drained)
        return Scope(routers, self._cables_where(lambda port: port.drained))

    @cached_property
    def shut(self) -> frozenset[int]:
        return self._cables_where(lambda port: port.shut)

    @cached_property
    def down(self) -> Ints:
        """The cables with a session down, on purpose or not."""
        return Scope(cables=self._cables_where(lambda port: port.shut or not port.up)).sorted_cables

    @cached_property
    def unknown(self) -> Ints:
        """The cables of silent routers that no other router vouches for."""
        target = self.target
        return np.setdiff1d(target.cables_at(self.silent), target.cables_at(self.readings))

    def states(self, drained: Scope, off: Scope | None = None) -> list[tuple[Ints, Ints]]:
        """The cables that are down and those that are drained, with `off` switched off too.

        If any router is silent there are two: with all that is unknown in service, and out of it.
        The silent are then drained, and also off if `off` is given at all.
        """
        cases = [(self.down, Scope())]
        if self.silent:
            cases.append((joined([self.down, self.unknown]), Scope(tuple(self.silent))))
        states = []
        for down, silent in cases:
            unplugged = self.target.cables_in(Scope() if off is None else off | silent)
            failed = sorted_once(joined([down, unplugged]))
            states.append((failed, self.target.cables_in(drained | silent)))
        return states

    def outcomes(self, drained: Scope, off: Scope | None = None) -> list[Routed]:
        """The routing in each of those states."""
        if (drained, off) in self._kept:
            return self._kept[drained, off]
        outcomes = [self.target.healthy.after(*state) for state in self.states(drained, off)]
        if drained == self.drained:
            self._kept[drained, off] = outcomes
        return outcomes

    def doubts(self) -> list[Finding]:
        """What the model cannot see."""
        found = [
            Finding("unknown", "warning", f"{listed(names)} did not answer: {why}")
            for why, names in grouped(self.silent).items()
        ]
        if timed := [name for name, reading in self.readings.items() if reading.unconfirmed]:
            message = f"{listed(timed)} runs a change that its commit timer will take back"
            hint = "If a command of Superspine's was cut short, run it again."
            found.append(Finding("unconfirmed", "warning", message, hint))
        network = self.target.design.network
        for system, names in grouped(self.target.misplanned).items():
            title = network.catalog.platforms[system].title
            planned = f"the inventory and the region differ on the platform of {listed(names)}"
            message = f"{planned}, so the figures and configs here are for {title}"
            hint = "Set `platform` in the inventory, or `os` in the region, to what they run."
            found.append(Finding("other-platform", "warning", message, hint))
        unseen = len(network.cables.bundle) - len(self.target.cables_at(self.target.drivers))
        if unseen:
            cables = plural(unseen, "cable")
            message = f"{cables} have no end that is asked, and are assumed to be up"
            hint = "They lie inside a DSF, or between routers that the inventory leaves out."
            found.append(Finding("not-checked", "note", message, hint))
        return found


def grouped(reasons: dict[str, str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        groups.setdefault(reason, []).append(name)
    return groups
