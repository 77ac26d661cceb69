"""What sizing settles for each fabric, span and site, before the tables are laid out."""

from dataclasses import dataclass

from superspine.base.arrays import Bools, Ints
from superspine.design.ports import TrunkEnd
from superspine.design.wiring import Wires
from superspine.network.shape import Grid, Row, Shape
from superspine.spec.origin import KeyPath
from superspine.spec.region import Span


@dataclass(frozen=True)
class Feeder:
    """One end of a trunk that lands on a site's BAG layer."""

    key: KeyPath
    end: TrunkEnd
    gbps: int
    optic: str


@dataclass(frozen=True)
class SizedFabric:
    name: str
    site: str
    shape: Shape
    cards: dict[Row, int]
    inner_optic: str
    inner_top_cages: int
    uplink_optic: str
    wires: Wires
    form: str
    asked: int

    @property
    def path(self) -> KeyPath:
        return ("sites", self.site, "fabrics", self.name)


@dataclass(frozen=True)
class SizedSpan:
    spec: Span
    path: KeyPath
    sites: tuple[str, str]
    wiring: str
    ring_edges: int
    entries: tuple[str, ...]
    needed_gbps: float
    optic: str
    wires: Wires
    form: str
    asked: int


@dataclass(frozen=True)
class SizedSite:
    name: str
    grid: Grid
    model: str
    cards: int
    cages_used: int
    feeders: list[Feeder]
    halls: Ints
    feeds: Ints
    holes: Bools
    """For each switch and cage, whether it was once in use."""
