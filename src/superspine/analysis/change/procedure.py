"""The order in which to make a change to a live region, with what is delivered at each step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from superspine.analysis.change.difference import Difference
from superspine.analysis.change.proofs import Proof, Prover, proof_of
from superspine.base import progress
from superspine.base.arrays import Ints
from superspine.base.findings import listed
from superspine.base.results import NOT_IN_JSON
from superspine.base.units import plural
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.routing.engine import Engine
from superspine.routing.state import NONE

Action = Literal["install", "drain", "change", "check", "undrain", "remove", "move-job"]
CHECK = "check that its sessions are up and its cables are as planned"


@dataclass(frozen=True)
class Step:
    action: Action
    selector: str | None
    text: str
    ring_gbps: float | None
    """Among the fabrics that are in both designs; None if those are fewer than two."""
    ring_as_built_gbps: float | None
    holds: bool
    cut_off: tuple[str, ...]
    traffic_scale: float | None
    """Of the traffic that runs through the change, or in the last step of the new traffic."""
    traffic_scale_as_built: float | None
    configure: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)
    connect: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)
    disconnect: tuple[str, ...] = field(default=(), metadata=NOT_IN_JSON)
    cost: float | None = None
    """The price of the new parts that go in."""
    total_cost: float | None = None
    """Of the whole network as it then stands."""


def _cards(network: Network, names: Sequence[str]) -> int:
    return sum(int(network.devices.cards[network.device_ids[name.lower()]]) for name in names)


def _running(old: Traffic, new: Traffic, stopped: Sequence[str]) -> Traffic:
    """The old entries go on through the change, each at the lower of its two rates."""
    new_gbps = {entry.name: entry.gbps for entry in new.entries if entry.gbps}
    entries = [
        replace(entry, gbps=min(entry.gbps, new_gbps.get(entry.name, entry.gbps)))
        for entry in old.entries
        if entry.name not in stopped
    ]
    return Traffic(tuple(entries))


def plan_procedure(difference: Difference) -> list[Step]:
    """All removals come before all additions, as each can be proved on one of the two designs."""
    old, new = difference.old.network, difference.new.network
    staying = [f.name for f in old.fabrics if any(other.name == f.name for other in new.fabrics)]
    leaving = [fabric.name for fabric in old.fabrics if fabric.name not in staying]
    removing = len(difference.cables_removed) or difference.devices_removed
    # An entry that the new design is not sized for must end before its links are taken out.
    kept = {entry.name for entry in new.traffic.entries}
    stopped = [entry.name for entry in old.traffic.entries if removing and entry.name not in kept]
    running = _running(old.traffic, new.traffic, stopped)
    steps = []
    if removing:
        prover, gone = Prover(difference.old, running, old, staying), difference.cables_removed
        moves = [f"stop {listed(stopped, len(stopped))}"] if stopped else []
        if leaving:
            moves.append(
                f"take the {'job' if old.traffic.is_ring else 'traffic'} off {listed(leaving)}"
            )
        if moves:
            steps.append(Step("move-job", None, ", and ".join(moves), *prover.prove(NONE)))
        steps += _Pass(difference, prover, adding=False).steps()
        if difference.devices_removed:
            text = f"take out {plural(len(difference.devices_removed), 'switch')}"
            steps.append(Step("remove", None, text, *prover.prove(_numbers(gone))))
    if len(difference.cables_added) or difference.devices_added or difference.devices_changed:
        prover = Prover(difference.new, running, old, staying)
        steps += _Pass(difference, prover, adding=True).steps()
    reordered = staying != [fabric.name for fabric in new.fabrics]
    if steps or reordered or (old.traffic != new.traffic and not new.traffic.is_ring):
        proof = proof_of(Engine(new).healthy, new.traffic, range(len(new.fabrics)))
        text = "run the job on the new ring" if new.traffic.is_ring else "run the new traffic"
        steps.append(Step("move-job", None, text, *proof))
    return steps


class _Pass:
    """Once over the live planes, adding cables and configs or else taking cables out."""

    def __init__(self, difference: Difference, prover: Prover, adding: bool) -> None:
        self.difference, self.prover, self.adding = difference, prover, adding
        network = difference.old.network
        gone = set(difference.devices_removed)
        # A switch with only some of its cables would draw more traffic than those can carry.
        if adding:
            self.held = _could_carry(difference.new.network, network, difference.devices_added)
        else:
            leaving = _could_carry(network, difference.new.network, difference.devices_removed)
            self.held = leaving[::-1]
        self.out = [f"device:{','.join(self.held)}"] if self.held else []
        self.planes = [
            f"plane:{site.name}/{plane + 1}"
            for site in network.sites
            for plane in range(site.grid.planes)
        ]
        # Turn 0 is for all that needs no drain. A cable waits for the later of its two ends.
        self.turn = {}
        for device in range(network.sites[-1].devices.stop):
            site, plane = network.sites[network.devices.site[device]], network.devices.plane[device]
            if network.devices.name[device] not in gone:
                turn = self.planes.index(f"plane:{site.name}/{plane}") + 1
                self.turn[network.devices.name[device]] = turn
        cables = difference.cables_added if adding else difference.cables_removed
        turns = [
            pl.col(end).replace_strict(self.turn, default=0) for end in ("a_device", "b_device")
        ]
        last = len(self.planes) + 1
        if adding:
            self.cables = cables.with_columns(turn=pl.max_horizontal(turns))
        else:
            # A cable goes with the first of its ends to be drained; one inside a fabric, last.
            self.cables = cables.with_columns(
                turn=pl.min_horizontal(t.replace(0, last) for t in turns)
            )

    def _absent(self, turns_done: int) -> Ints:
        done = pl.col("turn") <= turns_done
        return _numbers(self.cables.filter(~done if self.adding else done))

    def _work(self, turn: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The switches to configure in that turn, and the cables."""
        changed = self.difference.devices_changed if self.adding else []
        switches = tuple(name for name in changed if self.turn.get(name, 0) == turn)
        return switches, tuple(self.cables.filter(turn=turn)["id"])

    def _prove(self, turns_done: int, plane: str | None = None) -> Proof:
        return self.prover.prove(self._absent(turns_done), [*filter(None, [plane]), *self.out])

    def _change(self, action: Action, selector: str | None, turn: int, lead: str = "") -> Step:
        switches, cables = self._work(turn)
        words = [lead] if lead else []
        old, new = self.difference.old.network, self.difference.new.network
        cards = _cards(new, switches) - _cards(old, switches)
        if cards:
            words.append(f"{'fit' if cards > 0 else 'take out'} {plural(abs(cards), 'card')}")
        if switches:
            words.append(f"load the new config on {plural(len(switches), 'live switch')}")
        if cables:
            words.append(f"{'connect' if self.adding else 'remove'} {plural(len(cables), 'cable')}")
        lists = (cables, ()) if self.adding else ((), cables)
        return Step(
            action, selector, ", ".join(words), *self._prove(turn, selector), switches, *lists
        )

    def steps(self) -> list[Step]:
        last = len(self.planes) + 1
        steps = self._install() if self.adding else self._retire()
        # New switches serve as soon as they have all their cables, since drains need the room.
        later = self.cables.filter(pl.col("turn") > 0)
        waiting = not set(self.held).isdisjoint([*later["a_device"], *later["b_device"]])
        if self.adding and not waiting:
            steps += self._release(0)
        for turn, plane in enumerate(self.planes, 1):
            progress.report("Proving the procedure", turn, len(self.planes))
            if any(self._work(turn)):
                plane = self._without_held(plane)
                drained = self._prove(turn - 1, plane)
                steps += [
                    Step("drain", plane, "drain it, and wait until traffic has left", *drained),
                    self._change("change", plane, turn),
                    Step("check", plane, CHECK, *self._prove(turn, plane)),
                    Step("undrain", plane, "undrain it", *self._prove(turn)),
                ]
        if any(self._work(last)):
            steps.append(self._change("change", None, last))
        if self.adding and waiting:
            steps += self._release(last)
        return steps

    def _without_held(self, plane: str) -> str:
        """To undrain the whole plane would also undrain those of its switches that must wait."""
        network = self.prover.network
        names = [network.devices.name[device] for device in select(network, [plane]).devices]
        live = [name for name in names if not self.out or name not in self.held]
        return plane if live == names else f"device:{','.join(live)}"

    def _install(self) -> list[Step]:
        added = self.difference.devices_added
        lead = f"install and configure {plural(len(added), 'new switch')}" if added else ""
        if not self.held:
            return [self._change("install", None, 0, lead)] if added or any(self._work(0)) else []
        before, text = self._prove(-1), "drain these new switches before any cable goes in"
        steps = [Step("install", None, lead, *before), Step("drain", self.out[0], text, *before)]
        return [*steps, self._change("change", self.out[0], 0)] if any(self._work(0)) else steps

    def _release(self, turns_done: int) -> list[Step]:
        if not self.held:
            return []
        checked, (selector,) = self._prove(turns_done), self.out
        self.out = []
        proof = self.prover.prove_each(self._absent(turns_done), self.held[::-1], last=())
        return [
            Step("check", selector, CHECK, *checked),
            Step("undrain", selector, "undrain them one by one, in this order", *proof),
        ]

    def _retire(self) -> list[Step]:
        if not self.held:
            return []
        proof = self.prover.prove_each(self._absent(-1), self.held, last=self.out)
        text = "drain these switches, which are to go, one by one in this order"
        return [Step("drain", self.out[0], text, *proof)]


def _numbers(cables: pl.DataFrame) -> Ints:
    return cables["cable"].to_numpy().astype(np.int64)


def _could_carry(network: Network, other: Network, names: Sequence[str]) -> list[str]:
    """Of switches that only `network` has, those that traffic between staying fabrics could use.

    The BAG layers come first, and then each fabric from its top: the order to undrain them in.
    """
    devices, ids = network.devices, [network.device_ids[name.lower()] for name in names]
    fabrics = {fabric.name for fabric in other.fabrics}
    sites = {site.name for site in other.sites}
    ends = Counter(site for span in network.spans for site in span.sites)

    def could(device: int) -> bool:
        if devices.fabric[device] >= 0:
            return network.fabric_of(device).name in fabrics
        site = int(devices.site[device])
        return network.sites[site].name in sites or ends[site] > 1

    def turn(device: int) -> tuple[int, ...]:
        if devices.fabric[device] >= 0:
            return (1, -device)
        return (0, devices.plane[device], devices.index[device])

    return [devices.name[device] for device in sorted(filter(could, ids), key=turn)]
