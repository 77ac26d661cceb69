"""The order in which to make a change to a live region, with what is delivered at each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from superspine.analysis.change.difference import Difference
from superspine.base import progress
from superspine.base.arrays import Ints, joined, sorted_once
from superspine.base.findings import listed
from superspine.base.results import NOT_IN_JSON
from superspine.base.units import plural
from superspine.design.design import Design
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.routing.engine import Engine, Routed

Action = Literal["install", "drain", "change", "check", "undrain", "remove", "move-job"]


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


class Proof(NamedTuple):
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    holds: bool
    cut_off: tuple[str, ...]
    traffic_scale: float | None
    traffic_scale_as_built: float | None


def _cards(network: Network, names: Sequence[str]) -> int:
    return sum(int(network.devices.cards[network.device_ids[name.lower()]]) for name in names)


def _proof(routed: Routed, traffic: Traffic, fabrics: Sequence[int]) -> Proof:
    """`fabrics` are those that must stay joined."""
    network, built = routed.network, routed.carry(traffic)
    ring = network.ring.among(fabrics)
    joined_up = routed.joined_among(fabrics) if len(fabrics) > 1 else fabrics
    cut_off = network.fabric_names(at for at in fabrics if at not in joined_up)
    return Proof(
        ring_gbps=routed.exact.carry(ring).gbps_left,
        ring_as_built_gbps=routed.carry(ring).gbps_left,
        holds=built.holds and not cut_off,
        cut_off=cut_off,
        traffic_scale=routed.exact.carry(traffic).scale,
        traffic_scale_as_built=built.scale,
    )


class _Prover:
    """The traffic of the fabrics that stay, in one of the two designs, with some cables absent."""

    def __init__(self, design: Design, running: Traffic, old: Network, staying: list[str]) -> None:
        self.network = design.network
        names = [fabric.name for fabric in self.network.fabrics]
        place = {at: names.index(f.name) for at, f in enumerate(old.fabrics) if f.name in staying}
        entries = [
            replace(entry, fabrics=tuple(place[at] for at in entry.fabrics))
            for entry in running.among(place).entries
        ]
        self.traffic, self.fabrics = Traffic(tuple(entries)), list(place.values())
        self.healthy = Engine(self.network).healthy

    def prove(self, absent: pl.DataFrame, out: Sequence[str] = ()) -> Proof:
        """What is drained counts as out of service, since it is about to be worked on."""
        cables: list[Ints] = [
            absent["cable"].to_numpy().astype(np.int64),
            select(self.network, out).cables,
        ]
        return _proof(self.healthy.after(sorted_once(joined(cables))), self.traffic, self.fabrics)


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
        prover, gone = _Prover(difference.old, running, old, staying), difference.cables_removed
        moves = [f"stop {listed(stopped, len(stopped))}"] if stopped else []
        if leaving:
            moves.append(
                f"take the {'job' if old.traffic.is_ring else 'traffic'} off {listed(leaving)}"
            )
        if moves:
            steps.append(Step("move-job", None, ", and ".join(moves), *prover.prove(gone.clear())))
        steps += _Pass(difference, prover, adding=False).steps()
        if difference.devices_removed:
            text = f"take out {plural(len(difference.devices_removed), 'switch')}"
            steps.append(Step("remove", None, text, *prover.prove(gone)))
    if len(difference.cables_added) or difference.devices_added or difference.devices_changed:
        prover = _Prover(difference.new, running, old, staying)
        steps += _Pass(difference, prover, adding=True).steps()
    reordered = staying != [fabric.name for fabric in new.fabrics]
    if steps or reordered or (old.traffic != new.traffic and not new.traffic.is_ring):
        proof = _proof(Engine(new).healthy, new.traffic, range(len(new.fabrics)))
        text = "run the job on the new ring" if new.traffic.is_ring else "run the new traffic"
        steps.append(Step("move-job", None, text, *proof))
    return steps


class _Pass:
    """Once over the live planes, adding cables and configs or else taking cables out."""

    def __init__(self, difference: Difference, prover: _Prover, adding: bool) -> None:
        self.difference, self.prover, self.adding = difference, prover, adding
        network = difference.old.network
        gone = set(difference.devices_removed)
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

    def _absent(self, turns_done: int) -> pl.DataFrame:
        done = pl.col("turn") <= turns_done
        return self.cables.filter(~done if self.adding else done)

    def _work(self, turn: int) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The switches to configure in that turn, and the cables."""
        changed = self.difference.devices_changed if self.adding else []
        switches = tuple(name for name in changed if self.turn.get(name, 0) == turn)
        return switches, tuple(self.cables.filter(turn=turn)["id"])

    def _change(self, action: Action, selector: str | None, turn: int, lead: str) -> Step:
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
        proof = self.prover.prove(self._absent(turn), [selector] if selector else [])
        lists = (cables, ()) if self.adding else ((), cables)
        return Step(action, selector, ", ".join(words), *proof, switches, *lists)

    def steps(self) -> list[Step]:
        steps, added = [], self.difference.devices_added if self.adding else []
        if added or any(self._work(0)):
            lead = f"install and configure {plural(len(added), 'new switch')}" if added else ""
            steps.append(self._change("install", None, 0, lead))
        for turn, plane in enumerate(self.planes, 1):
            progress.report("Proving the procedure", turn, len(self.planes))
            if any(self._work(turn)):
                drained = self.prover.prove(self._absent(turn - 1), [plane])
                change = self._change("change", plane, turn, "")
                check = "check that its sessions are up and its cables are as planned"
                steps += [
                    Step("drain", plane, "drain it, and wait until traffic has left", *drained),
                    change,
                    replace(
                        change, action="check", text=check, configure=(), connect=(), disconnect=()
                    ),
                    Step("undrain", plane, "undrain it", *self.prover.prove(self._absent(turn))),
                ]
        if any(self._work(len(self.planes) + 1)):
            steps.append(self._change("change", None, len(self.planes) + 1, ""))
        return steps
