"""The spans between sites, and the fibre routes that each is made of."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from superspine.base.units import UnitError, show_length
from superspine.spec.fabric_types import LinkGbps
from superspine.spec.fields import Folded, Model, Name, WithoutEmpty
from superspine.spec.origin import KeyPath
from superspine.spec.quantities import Count, Decibels, Gbps, Metres

SPAN_GBPS = 800
MAX_ROUTES = 8
SHORT_FORM_KEYS = {
    "distance_m": "distance",
    "backup_distance_m": "backup_distance",
    "protection": "protection",
    "capacity_gbps": "capacity",
}

Wiring = Annotated[Literal["planar", "spread"], Folded]


class Route(Model):
    length_m: Metres = Field(alias="length")
    speed_gbps: LinkGbps | None = Field(None, alias="speed")
    """Of each link. Default: the span's."""
    links: Count | None = None
    """Exactly so many. Default: sized from the traffic."""
    pairs: Count | None = None
    """The most fibre pairs that there are."""
    loss_db: Decibels | None = Field(None, alias="loss")
    """As measured from end to end. Default: worked out from the length."""
    ducts_m: Annotated[dict[Name, Metres], WithoutEmpty] = Field({}, alias="ducts")
    """The length that lies in each named duct. Routes in one duct are cut together."""

    @property
    def in_ducts_m(self) -> float:
        return sum(self.ducts_m.values())

    @model_validator(mode="after")
    def _check(self) -> Self:
        if round(self.in_ducts_m, 3) > round(self.length_m, 3):
            lengths = f"{show_length(self.in_ducts_m)} of a route of {show_length(self.length_m)}"
            raise UnitError(f"its ducts hold {lengths}", "Give only the length in each duct.")
        _check_case(list(self.ducts_m), "duct")
        return self


class Span(Model):
    between: tuple[Name, ...] = Field(min_length=2, max_length=2)
    routes: Annotated[dict[Name, Route], WithoutEmpty, Field(max_length=MAX_ROUTES)] = {}
    """By name, in place of `distance`, `backup_distance`, `protection` and `capacity`."""
    distance_m: Metres | None = Field(None, alias="distance")
    """The short form of two routes, which get the optics and buffers of the longer."""
    protection: Annotated[Literal["none", "optical"], Folded] = "none"
    """With `none`, twice the links are split between two diverse routes."""
    backup_distance_m: Metres | None = Field(None, alias="backup_distance")
    """The second route's length. Default: `distance`."""
    capacity_gbps: Gbps | None = Field(None, alias="capacity")
    """The installed total, rounded up until it divides evenly. Default: what the traffic needs."""
    speed_gbps: LinkGbps | None = Field(None, alias="speed")
    """Of each link. Default: 800G."""
    wiring: Wiring | None = None
    macsec: bool | None = None
    lossless: bool = True
    """Whether its links run PFC."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        short = [key for name, key in SHORT_FORM_KEYS.items() if name in self.model_fields_set]
        if self.routes and short:
            hint = "Leave it out, and give each route its 'length' and 'links'."
            raise UnitError(f"'{short[0]}' does not go with 'routes'", hint)
        if not self.routes and self.distance_m is None:
            raise UnitError("'distance' is missing", "Give the span a 'distance', or 'routes'.")
        _check_case(list(self.routes), "route")
        for number, name in enumerate(self.routes, 1):
            if name.isdecimal() and int(name) != number:
                message = f"route {number} is called {name}, which selectors would read two ways"
                raise UnitError(message, "Put a letter in its name.")
        return self

    @property
    def protected(self) -> bool:
        """Whether one set of links can use either of two routes."""
        return self.protection == "optical"

    @property
    def all_routes(self) -> dict[str, Route]:
        """The short form's two are called 1 and 2."""
        if self.distance_m is None:
            return self.routes
        lengths_m = (self.distance_m, self.backup_distance_m or self.distance_m)
        return {
            str(number): Route.model_construct(length_m=length_m)
            for number, length_m in enumerate(lengths_m, 1)
        }

    @property
    def longest_m(self) -> float:
        return max(route.length_m for route in self.all_routes.values())

    def gbps_of(self, route: Route) -> int:
        return int(route.speed_gbps or self.speed_gbps or SPAN_GBPS)

    @property
    def lit(self) -> list[str]:
        """The routes that have links of their own."""
        return list(self.all_routes)[: 1 if self.protected else None]

    def link_edits(self, path: KeyPath, links: dict[str, int]) -> dict[KeyPath, str]:
        """What to put in the region file, to give each route that many links."""
        if self.routes:
            return {(*path, "routes", name, "links"): str(count) for name, count in links.items()}
        gbps = sum(links[name] * self.gbps_of(self.all_routes[name]) for name in self.lit)
        return {(*path, "capacity"): f"{gbps / 1000:.12g}T" if gbps >= 1000 else f"{gbps}G"}


def _check_case(names: list[str], what: str) -> None:
    if len({name.lower() for name in names}) < len(names):
        raise UnitError(f"two {what}s' names differ only in letter case", "Rename one of them.")


class Backbone(Model):
    topology: Annotated[Literal["hub-spoke", "mesh", "ring", "custom"], Folded] = "hub-spoke"
    """`custom` takes any spans that join all the sites."""
    hub: Name | None = None
    """Default: the site that every span touches."""
    wiring: Wiring = "planar"
    macsec: bool = True
    spans: tuple[Span, ...] = ()
