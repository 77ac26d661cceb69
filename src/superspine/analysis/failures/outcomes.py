"""What is kept of each scenario that is routed."""

from dataclasses import dataclass
from typing import ClassVar, TypedDict

import numpy as np

from superspine.base.arrays import Bools, Floats, Ints
from superspine.network.traffic import Traffic
from superspine.routing.engine import Routed

# Every pair of a hose is routed in every scenario, so its cost grows with the square of its size.
MOST_EXACT_HOSE_PAIRS = 150
SCALE_LEFT, DROPS, LOSES, FABRICS, GPUS, RING, STRAIN = range(7)


class Figures(TypedDict):
    ring_gbps: float | None
    ring_as_built_gbps: float | None
    traffic_scale: float | None
    traffic_scale_as_built: float | None


def figures_of(routed: Routed, traffic: Traffic) -> Figures:
    return Figures(
        ring_gbps=routed.exact.ring_gbps,
        ring_as_built_gbps=routed.ring_gbps,
        traffic_scale=routed.exact.carry(traffic).scale,
        traffic_scale_as_built=routed.carry(traffic).scale,
    )


def studied(traffic: Traffic, exhaustive: bool) -> Traffic:
    """The traffic as the studies of failures take it."""
    hoses = Traffic(tuple(entry for entry in traffic.entries if entry.kind == "hose"))
    if exhaustive or len(hoses.pairs()) <= MOST_EXACT_HOSE_PAIRS:
        return traffic
    return Traffic(traffic.entries, bounded=True)


def outcome(traffic: Traffic, routed: Routed, with_ring: bool = False) -> tuple[float, ...]:
    """A row of `Outcomes`."""
    carried = routed.carry(traffic)
    scale_left, ring_gbps = carried.scale_left, routed.ring_gbps if with_ring else None
    return (
        np.nan if scale_left is None else scale_left,
        carried.drops_traffic,
        carried.loses_fabric,
        len(routed.cut_off),
        routed.gpus_cut_off,
        np.nan if ring_gbps is None else ring_gbps,
        carried.strain,
    )


@dataclass(frozen=True, eq=False)
class Outcomes:
    COLUMNS: ClassVar[int] = STRAIN + 1

    rows: Floats
    """One for each scenario. NaN is none."""

    @property
    def scale_left(self) -> Floats:
        """Of the traffic among the fabrics that are still joined; 0 if there is none."""
        return np.nan_to_num(self.rows[:, SCALE_LEFT])

    @property
    def blackholed(self) -> Bools:
        return self.rows[:, DROPS] > 0

    @property
    def loses_fabric(self) -> Bools:
        """Whether some entry has."""
        return self.rows[:, LOSES] > 0

    @property
    def cuts_fabric(self) -> Bools:
        """Whether any is cut off, be it in an entry or not."""
        return self.rows[:, FABRICS] > 0

    @property
    def gpus_cut_off(self) -> Ints:
        return self.rows[:, GPUS].astype(np.int64)

    @property
    def strain(self) -> Floats:
        """The share of the margin that each used, where it used most. 1 if it does not hold."""
        return self.rows[:, STRAIN]

    @property
    def scale(self) -> Floats:
        return np.where(self.loses_fabric, 0, self.scale_left)

    @property
    def holds(self) -> Bools:
        return self.scale >= 1

    def ring_at(self, at: int) -> float | None:
        return None if np.isnan(self.rows[at, RING]) else float(self.rows[at, RING])

    def _lowest(self, values: Floats, among: Ints) -> int:
        """Ties go to the most GPUs cut off, and then to the first."""
        lowest = among[values[among] == values[among].min()]
        return int(lowest[self.rows[lowest, GPUS].argmax()])

    def worst(self, among: Ints) -> int:
        """By what is left, so that scenarios that lose a fabric are ranked too."""
        return self._lowest(self.scale_left, among)

    def worst_scale(self, among: Ints) -> int:
        return self._lowest(self.scale, among)

    def worst_ring(self, among: Ints) -> int:
        return self._lowest(np.nan_to_num(self.rows[:, RING]), among)
