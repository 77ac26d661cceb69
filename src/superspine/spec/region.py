"""The region file, version 1."""

import ipaddress
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    WithJsonSchema,
    model_validator,
)

from superspine import units
from superspine.findings import suggest
from superspine.spec.fields import (
    Bytes,
    Count,
    Folded,
    Gbps,
    Metres,
    Model,
    Name,
    Number,
    Ratio,
    Seconds,
    Share,
    Text,
    Version,
    Whole,
    from_text,
    parse_name,
)
from superspine.spec.ports import parse_ports
from superspine.units import UnitError

MAX_SITES = 62
MAX_FABRICS = 900
MAX_HOST_LENGTH = 63
LINK_SPEEDS_GBPS = (100, 200, 400, 800)

FailureKind = Literal["cable", "cage", "device", "card", "plane", "route", "hall", "power", "risk"]
FAILURE_KINDS: tuple[FailureKind, ...] = get_args(FailureKind)
Wiring = Annotated[Literal["planar", "spread"], Folded]
Small = Annotated[int, Field(ge=1, le=255), from_text(units.parse_count)]
Medium = Annotated[int, Field(ge=1, le=1023), from_text(units.parse_count)]


def _link_speed(gbps: float) -> float:
    if gbps not in LINK_SPEEDS_GBPS:
        raise UnitError(f"{gbps:g}G is not a link speed", "Use 100G, 200G, 400G or 800G.")
    return gbps


LinkGbps = Annotated[Gbps, AfterValidator(_link_speed)]


class Demand(Model):
    ring_gbps: Gbps = Field(alias="ring")
    """The rate that each fabric must be able to send to the next."""
    maintenance_buffer: Share = 0.0
    """Capacity to install on top of the ring's demand."""
    survive: tuple[Annotated[FailureKind, Folded], ...] = (
        "cable",
        "cage",
        "device",
        "card",
        "route",
    )
    """The kinds of single failure through which the ring must hold."""
    max_rtt_s: Seconds | None = Field(None, alias="max_rtt")
    """The longest round trip allowed on any ring edge."""

    @property
    def buffered_gbps(self) -> float:
        # Rounded so that 3 x 1.1 does not buy a link for its last binary digit.
        return round(self.ring_gbps * (1 + self.maintenance_buffer), 6)


class _FabricType(Model):
    gpu: Name
    """A GPU from the catalogue."""
    gpu_link_gbps: Gbps | None = Field(None, alias="gpu_link")
    """Network bandwidth for each GPU. Default: the catalogue's."""
    leaf_model: Name | None = None
    """The switch that GPUs connect to."""
    spine_model: Name | None = None
    """The switch of every tier above the leaves."""
    cable_length_m: Metres = Field(30.0, alias="cable_length")
    """The length of cables inside the fabric."""
    uplinks: Count | None = None
    """The fabric's links to the BAG layer, in all."""
    oversubscription: Ratio | None = None
    """GPU bandwidth over uplink bandwidth; uplinks are rounded up to meet it."""
    uplink_speed_gbps: LinkGbps | None = Field(None, alias="uplink_speed")
    """Default: the GPU's link speed up to 800G, and 800G for a DSF."""

    def _check_uplinks(self, own_key: str, own_value: int | None, required: bool) -> Self:
        given = [self.uplinks, self.oversubscription, own_value]
        count = sum(value is not None for value in given)
        hint = f"Give one of 'uplinks', 'oversubscription' and '{own_key}'."
        if count > 1:
            raise UnitError("the uplinks are given in more than one way", hint)
        if count == 0 and required:
            raise UnitError("the uplinks are not given", hint)
        return self


class Nsf(_FabricType):
    kind: Literal["nsf"]
    gpus_per_rack: Count = 72
    pods: Medium
    racks_per_pod: Medium
    leaves_per_pod: Medium
    spine_planes: Medium
    """Also the number of FTSWs in a pod."""
    spines_per_plane: Medium
    uplinks_per_spine: Medium | None = None
    """For each STSW that faces a BAG plane. Default: one to each switch of that plane."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.leaves_per_pod > self.racks_per_pod * self.gpus_per_rack:
            raise UnitError("a pod has more leaves than GPUs", "Lower 'leaves_per_pod'.")
        return self._check_uplinks("uplinks_per_spine", self.uplinks_per_spine, required=False)


class LeafSpine(_FabricType):
    kind: Literal["leaf-spine"]
    rails: Small = 1
    """GPUs in a host, each on a leaf of its own; 1 when not rail-optimised."""
    leaves: Medium
    gpus_per_leaf: Medium
    spines: Medium
    uplinks_per_spine: Medium | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.leaves % self.rails:
            message = f"{self.leaves} leaves do not divide into groups of {self.rails} rails"
            raise UnitError(message, "Make 'leaves' a multiple of 'rails'.")
        return self._check_uplinks("uplinks_per_spine", self.uplinks_per_spine, required=True)


class EdgePod(Model):
    edsw: Medium
    uplinks_per_edsw: Medium | None = None
    fdsw: Medium | None = None
    """Default: the fewest that are non-blocking."""


class Dsf(_FabricType):
    kind: Literal["dsf"]
    zones: Small
    rdsw_per_zone: Medium
    gpus_per_rdsw: Medium
    fdsw_per_zone: Medium
    sdsw: Medium
    edge_pod: EdgePod

    @model_validator(mode="after")
    def _check(self) -> Self:
        per_edsw = self.edge_pod.uplinks_per_edsw
        return self._check_uplinks("edge_pod.uplinks_per_edsw", per_edsw, required=True)


Prefix = ipaddress.IPv4Network | ipaddress.IPv6Network


def _parse_prefix(text: str) -> Prefix:
    try:
        prefix = ipaddress.ip_network(text.strip())
    except ValueError as error:
        raise UnitError(
            f"not a prefix: {error}", "Write it like 10.1.0.0/16 or fd00::/32."
        ) from None
    if not 0 < prefix.prefixlen <= (28 if prefix.version == 4 else 64):
        raise UnitError(f"{text} is too long or short a prefix", "Write it with its length.")
    return prefix


def _items(parse: Callable[[str], list[Any]]) -> BeforeValidator:
    """For a list that may also be written as one text, and whose items may each hold several."""

    def validate(value: Any) -> Any:
        texts = [value] if isinstance(value, str) else value
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise UnitError("this should be a list of values", "Write it like [a, b].")
        return list(dict.fromkeys(parse(",".join(texts))))

    return BeforeValidator(validate)


def _each(parse: Callable[[str], Any]) -> BeforeValidator:
    return _items(lambda text: [parse(item) for item in re.split(r"[,;\s]+", text) if item])


_TEXT_OR_LIST = WithJsonSchema({"type": ["string", "number", "array"]})


class Border(Model):
    name: Annotated[str, from_text(lambda text: parse_name(text, MAX_HOST_LENGTH))]
    asn: Annotated[int, from_text(units.parse_asn), WithJsonSchema({"type": ["string", "number"]})]
    ports: Annotated[tuple[str, ...], _items(parse_ports), _TEXT_OR_LIST]
    """Those that are free for uplinks."""


class Existing(Model):
    kind: Literal["existing"]
    gpus: Count
    gpu: Name
    gpu_link_gbps: Gbps | None = Field(None, alias="gpu_link")
    borders: Annotated[
        tuple[Border, ...],
        Field(min_length=1, max_length=1023),
        WithJsonSchema({"type": ["string", "array"]}),
    ]
    """Each with `name`, `asn` and `ports`; or the path of a CSV or XLSX sheet."""
    prefixes: Annotated[
        tuple[Prefix, ...], Field(min_length=1), _each(_parse_prefix), _TEXT_OR_LIST
    ]
    """What its border switches advertise."""
    asns: Annotated[tuple[int, ...], _each(units.parse_asn), _TEXT_OR_LIST] = ()
    """Other AS numbers in use inside it, to check for clashes."""
    uplinks: Count | None = None
    """Default: every free port."""
    uplink_speed_gbps: LinkGbps | None = Field(None, alias="uplink_speed")


def _known_kind(data: Any) -> Any:
    if not isinstance(data, dict):
        return data
    kinds = ("nsf", "dsf", "leaf-spine", "existing")
    kind = str(data.get("kind") or "").strip().lower()
    if kind not in kinds:
        message = f"{kind!r} is not a kind of fabric" if kind else "'kind' is missing"
        raise UnitError(message, suggest(kind, kinds))
    data["kind"] = kind
    return data


FabricType = Annotated[
    Nsf | Dsf | LeafSpine | Existing, Field(discriminator="kind"), BeforeValidator(_known_kind)
]


class Reserve(Model):
    growth: Share = 0.0
    """Ports to keep free, as a share of those in use. They need slots, but no cards yet."""
    backbone: Whole = 0
    """Ports on each switch for the wide-area backbone."""
    storage: Whole = 0
    """Ports on each switch for storage."""


class Bag(Model):
    planes: Small | None = None
    per_plane: Small | None = None
    """Switches in each plane."""
    halls: Small = 1
    power_feeds: Small = 1
    chassis: Name = "7800r4"
    """A switch or a family from the catalogue; of a family, the smallest that fits."""
    cards: Small | None = None
    """Default: the fewest that fit, and at least two."""
    reserve: Reserve = Reserve()


class Fabric(Model):
    type: Name
    distance_m: Metres = Field(alias="distance")
    """The fibre length to the site's BAG layer."""


class Site(Model):
    bag: Bag = Bag()
    """Overrides the region's, key by key."""
    fabrics: dict[Name, Fabric] = {}


class Span(Model):
    between: tuple[Name, ...] = Field(min_length=2, max_length=2)
    distance_m: Metres = Field(alias="distance")
    protection: Annotated[Literal["none", "optical"], Folded] = "none"
    """With `none`, twice the links are split between two diverse routes."""
    backup_distance_m: Metres | None = Field(None, alias="backup_distance")
    """The second route's length. Default: `distance`."""
    capacity_gbps: Gbps | None = Field(None, alias="capacity")
    """The installed total. Default: what the ring needs."""
    wiring: Wiring | None = None
    macsec: bool | None = None

    @property
    def longest_m(self) -> float:
        return max(self.distance_m, self.backup_distance_m or 0)


class Backbone(Model):
    topology: Annotated[Literal["hub-spoke", "mesh", "ring"], Folded] = "hub-spoke"
    hub: Name | None = None
    """Default: the site that every span touches."""
    wiring: Wiring = "planar"
    macsec: bool = True
    spans: tuple[Span, ...] = ()


class Routing(Model):
    weights: Annotated[Literal["bandwidth", "bag-only", "equal"], Folded] = "bandwidth"
    aggregation: Annotated[Literal["conditional", "always", "none"], Folded] = "conditional"
    across_spans: Annotated[Literal["sum", "bottleneck"], Folded] = "sum"
    """What a BAG switch advertises for a remote fabric. Only FRR can express `bottleneck`."""


def _parse_ipv6_pool(text: str) -> ipaddress.IPv6Network:
    try:
        return ipaddress.IPv6Network(text.strip())
    except ValueError as error:
        message = f"'{text}' is not an IPv6 prefix ({error})"
        raise UnitError(message, "Write it like fd00::/32.") from None


def _parse_ipv4_pool(text: str) -> ipaddress.IPv4Network:
    prefix = _parse_prefix(text)
    if prefix.version != 4:
        raise UnitError(f"'{text}' is not an IPv4 prefix", "Write it like 100.64.0.0/10.")
    return prefix


def _parse_asn_pool(text: str) -> tuple[int, int]:
    ends = [units.parse_asn(end) for end in re.split(r"-|\u2013|\.\.", text, maxsplit=1)]
    if len(ends) == 1:
        ends.append(65534 if ends[0] <= 65534 else units.MAX_ASN)
    if ends[1] < ends[0]:
        raise UnitError(f"'{text}' runs backwards", "Write the lower number first.")
    return ends[0], ends[1]


class Addressing(Model):
    ipv6: Annotated[ipaddress.IPv6Network, from_text(_parse_ipv6_pool)] = ipaddress.IPv6Network(
        "fd00::/32"
    )
    ipv4: Annotated[ipaddress.IPv4Network, from_text(_parse_ipv4_pool)] = ipaddress.IPv4Network(
        "100.64.0.0/10"
    )
    stack: Annotated[Literal["ipv6", "ipv4", "dual"], Folded] | None = None
    """What GPUs speak. Default: `dual` if an existing fabric has IPv4 prefixes, else `ipv6`."""
    asn: Annotated[
        tuple[int, int], from_text(_parse_asn_pool), WithJsonSchema({"type": ["string", "number"]})
    ] = (4_200_000_000, units.MAX_ASN)
    """`FIRST-LAST`, or the first alone; plain or dotted."""


class Lossless(Model):
    priorities: Annotated[int, Field(ge=1, le=4), from_text(units.parse_count)] = 1
    payload_bytes: Annotated[Bytes, Field(ge=256, le=9000)] = Field(default=4096, alias="payload")
    """The RoCE payload in each packet."""
    control_queue: Annotated[Literal["lossless", "lossy"], Folded] = "lossless"
    """The queue of RoCE's ACK and CNP packets."""


def _rejoined(items: Any) -> Any:
    """Inside brackets, YAML splits `route:hub,far/1` at its comma."""
    if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
        return items
    selectors: list[str] = []
    for item in items:
        if selectors and ":" not in item:
            selectors[-1] += f",{item}"
        else:
            selectors.append(item)
    return selectors


Selectors = Annotated[tuple[Text, ...], Field(min_length=1), BeforeValidator(_rejoined)]


class Rate(Model):
    mtbf_s: Seconds | None = Field(default=None, alias="mtbf")
    """The mean time between failures of one of the kind."""
    repair_s: Seconds | None = Field(default=None, alias="repair")


class Availability(Model):
    seed: Whole = 1
    samples: Annotated[Count, Field(ge=20, le=1_000_000)] | None = None
    rates: dict[FailureKind, Rate] = {}


class Region(Model):
    version: Version
    name: Text
    demand: Demand
    fabric_types: dict[Name, FabricType] = Field(min_length=1)
    bag: Bag = Bag()
    sites: dict[Name, Site] = Field(min_length=1, max_length=MAX_SITES)
    backbone: Backbone = Backbone()
    routing: Routing = Routing()
    addressing: Addressing = Addressing()
    lossless: Lossless = Lossless()
    risks: dict[Text, Selectors] = {}
    """Things that fail together. A key such as `hall:SITE/N` adds to that hall or feed."""
    availability: Availability = Availability()
    catalog: dict[str, Any] = {}
    """Hardware to add, and figures to override."""
    prices: dict[Text, Number] = {}
    """The price of one of each part, named as in bom.csv, in any one currency."""

    @property
    def families(self) -> tuple[int, ...]:
        """The IP versions that are routed."""
        used = [
            self.fabric_types[f.type] for site in self.sites.values() for f in site.fabrics.values()
        ]
        prefixes = [
            prefix for spec in used if isinstance(spec, Existing) for prefix in spec.prefixes
        ]
        default = "dual" if any(prefix.version == 4 for prefix in prefixes) else "ipv6"
        return {"ipv6": (6,), "ipv4": (4,), "dual": (6, 4)}[self.addressing.stack or default]

    def bag_at(self, site: str) -> Bag:
        own = self.sites[site].bag
        changes = {key: getattr(own, key) for key in own.model_fields_set}
        reserve = {key: getattr(own.reserve, key) for key in own.reserve.model_fields_set}
        changes["reserve"] = self.bag.reserve.model_copy(update=reserve)
        return self.bag.model_copy(update=changes)
