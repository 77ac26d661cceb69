"""What sizing settles for each fabric, span and site, before the tables are laid out."""

from dataclasses import dataclass

from superspine.base.arrays import Bools, Ints
from superspine.design.ports import TrunkEnd
from superspine.design.wiring import Wires
from superspine.network.shape import Grid, Row, Shape
from superspine.spec.backbone import Span
from superspine.spec.origin import KeyPath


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
class SizedTrunk:
    """The routes of a span whose links are alike."""

    routes: tuple[str, ...]
    gbps: int
    length_m: float
    optic: str
    path: KeyPath
    """Where the file sets the length."""
    wires: Wires


@dataclass(frozen=True)
class SizedSpan:
    spec: Span
    path: KeyPath
    sites: tuple[str, str]
    wiring: str
    ring_edges: int
    entries: tuple[str, ...]
    traffic_gbps: float
    trunks: list[SizedTrunk]
    form: str
    asked: dict[str, int]
    """The links of each route."""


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
