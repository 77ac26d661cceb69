"""Holding a design to its lock: what is kept, and what cannot be changed by adding."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from superspine.base.arrays import Bools, Ints
from superspine.base.findings import Finding, listed
from superspine.design.kinds import KINDS
from superspine.network.network import Network
from superspine.network.shape import Grid, Shape
from superspine.spec.inputs import Inputs
from superspine.spec.lock import LockedFabric, LockedSite, damaged
from superspine.spec.origin import KeyPath

HIGHEST_SITE = 255
HIGHEST_FABRIC = 1016


class Allocator:
    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.lock = inputs, inputs.lock
        self.findings: list[Finding] = []

    def conflict(self, path: KeyPath, message: str, options: str) -> None:
        """Refuse, unless moves are allowed; the caller then sets that part of the lock aside."""
        origin = self.inputs.origin
        if not self.inputs.allow_moves:
            hint = f"{options} Or give --allow-moves; `superspine diff` shows what would move."
            raise origin.refusal(path, "locked", message, hint)
        self.findings.append(origin.finding(path, "moved", message, options, "warning"))

    def check_region(self) -> None:
        if self.lock.sites and self.lock.sites.keys().isdisjoint(self.inputs.region.sites):
            theirs = listed(self.lock.sites)
            message = f"{self.inputs.lock_file} is the lock of other sites: {theirs}"
            self.conflict(("sites",), message, "Check that the lock belongs to this region.")

    def tell_removals(self, network: Network) -> None:
        """Writing the lock back forgets these, so the user should know."""
        now = {fabric.name: fabric.uplinks.links for fabric in network.fabrics}
        now |= {network.span_key(span): span.links for span in network.spans}
        fewer = [
            key for key, trunk in self.lock.trunks.items() if now.get(key, 0) < len(trunk.cables)
        ]
        if fewer:
            self.tell_removed(fewer)

    def tell_removed(self, names: Iterable[str]) -> None:
        message = f"cables of {listed(names)} that are in the lock are not in this design"
        hint = "`superspine diff` lists them. A renamed site or fabric counts as a new one."
        self.findings.append(
            self.inputs.origin.finding(("sites",), "removed", message, hint, "warning")
        )

    def numbers(self, names: Iterable[str], held: dict[str, int], highest: int) -> dict[str, int]:
        """New names are numbered in their own order, so that the file's order does not matter."""
        new = sorted(set(names) - set(held))
        numbers = held | {name: n for n, name in enumerate(new, max(held.values(), default=0) + 1)}
        if max(numbers.values()) > highest:
            message = f"all {highest} numbers have been used, counting those since removed"
            hint = "Give a new name one of the unused numbers in the lock, by hand."
            raise self.inputs.origin.refusal(("sites",), "locked", message, hint)
        return numbers

    def fabric(self, name: str, site: str, kind: str, path: KeyPath) -> LockedFabric | None:
        locked = self.lock.fabrics.get(name)
        if locked is None:
            return None
        rows = KINDS[locked.kind].row_count if locked.kind in KINDS else None
        if len(locked.rows) != rows or len(locked.tiers) != len(locked.rows) - 1:
            raise damaged(self.inputs.lock_file, f"{name} has the wrong number of tiers")
        if (locked.site, locked.kind) == (site, kind):
            return locked
        message = f"{name} was built as {locked.kind} at {locked.site}, not {kind} at {site}"
        self.conflict(path, message, "Give the new fabric a name of its own.")
        return None

    def as_built(self, name: str, shape: Shape, locked: LockedFabric, path: KeyPath) -> Shape:
        """The shape with the bundles that were laid, as changing those would move every port."""
        models = [row.model for row in shape.rows]

        if models != [model for model, _, _ in locked.rows]:
            self.conflict(path, f"{name} was built of other switches", "Add a new fabric instead.")
            return shape
        for row, key in shape.fixed_rows.items():
            if shape.rows[row].size != locked.row_size(row):
                self.conflict(path, f"changing '{key}' rewires {name}", "Add a new fabric instead.")
                return shape
        tiers = []
        for tier, (links, gbps) in zip(shape.tiers, locked.tiers, strict=True):
            tiers.append(replace(tier, links=links, gbps=gbps))
            if links * gbps < tier.links * tier.gbps:
                between = f"{tier.lower.role.upper()} and {tier.upper.role.upper()}"
                needs = f"now needs {tier.links} x {tier.gbps}G to be non-blocking"
                message = f"{name} keeps {links} x {gbps}G between each {between}, and {needs}"
                hint = "Add spines to make up for it."
                finding = self.inputs.origin.finding(path, "blocking", message, hint, "warning")
                self.findings.append(finding)
        return replace(shape, tiers=tuple(tiers))

    def relaid(self, key: str, was: str, now: str, path: KeyPath) -> None:
        message = f"the links of {key} were laid as {was}, and would become {now}"
        self.conflict(path, message, "Keep them as they are, and add links of the same kind.")

    def stripes(self, site: str, grid: Grid, parts: int, column: int, path: KeyPath) -> Ints:
        """Each BAG switch's hall (column 0) or feed (1). A new one goes where there are fewest."""
        locked = self.lock.sites.get(site)
        if locked is None:
            return grid.striped(parts)
        what = ("hall", "power feed")[column]
        part = np.array([locked.switches.get(n, (0, 0))[column] for n in grid.row().names(site)])
        if part.max() > parts:
            message = f"switches at {site} stand on {what} {part.max()}, and it now has {parts}"
            self.conflict(path, message, f"Keep the {what}.")
            return grid.striped(parts)
        for switch in np.flatnonzero(part == 0):
            plane = part.reshape(grid.planes, -1)[switch // grid.per_plane]
            in_plane, at_site = (np.bincount(p, minlength=parts + 1)[1:] for p in (plane, part))
            part[switch] = np.lexsort((at_site, in_plane))[0] + 1
        return part

    def once_used(self, site: str, grid: Grid, cages: int) -> tuple[Bools, Bools]:
        """For each BAG switch and cage: whether the lock has a cable there, and whether a hole."""
        laid, holes = np.zeros((2, grid.count, cages), bool)
        locked: LockedSite | None = self.lock.sites.get(site)
        if locked is None:
            return laid, holes
        position = {name: at for at, name in enumerate(grid.row().names(site))}
        marks = [(holes, name, cage) for name, own in locked.holes.items() for cage in own]
        for a, a_cage, _, b, b_cage, *_ in self.lock.cables_at(site):
            marks += [(laid, a, a_cage), (laid, b, b_cage)]
        for table, name, cage in marks:
            if name in position and cage <= cages:
                table[position[name], cage - 1] = True
        return laid, holes
