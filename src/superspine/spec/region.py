"""The region file, version 1."""

import ipaddress
import re
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, WithJsonSchema, model_validator

from superspine.base import units
from superspine.base.units import UnitError
from superspine.spec.backbone import Backbone
from superspine.spec.fabric_types import Asn, Existing, FabricType, Small, parse_prefix
from superspine.spec.facility import Facility
from superspine.spec.fields import (
    Folded,
    Model,
    Name,
    Selectors,
    System,
    Text,
    Version,
    WithoutEmpty,
    from_text,
)
from superspine.spec.naming import Naming
from superspine.spec.origin import KeyPath
from superspine.spec.quantities import (
    Bytes,
    Count,
    Gbps,
    Metres,
    Number,
    Seconds,
    Share,
    Watts,
    Whole,
)
from superspine.spec.traffic import TrafficEntry

MAX_SITES = 62
MAX_FABRICS = 900

FailureKind = Literal[
    "cable", "cage", "device", "card", "plane", "route", "hall", "power", "risk", "duct"
]
FAILURE_KINDS: tuple[FailureKind, ...] = get_args(FailureKind)
Weights = Literal["bandwidth", "bag-only", "equal"]


class Demand(Model):
    ring_gbps: Gbps = Field(default=0.0, alias="ring")
    """The rate that each fabric must be able to send to the next."""
    job: Text | None = None
    """A job file, whose need is the ring unless that is given."""
    traffic: Annotated[dict[Name, TrafficEntry], WithoutEmpty] = {}
    """Named entries, which all run at once, beside any `ring` or `job`."""
    maintenance_buffer: Share = 0.0
    """Capacity to install on top of the traffic's need."""
    survive: tuple[Annotated[FailureKind, Folded], ...] = (
        "cable",
        "cage",
        "device",
        "card",
        "route",
    )
    """The kinds of single failure through which the traffic must hold."""
    max_rtt_s: Seconds | None = Field(None, alias="max_rtt")
    """The longest round trip allowed between a sender and its receiver."""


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
    os: System | None = None
    """The platform that it runs. Default: the catalogue's for the chassis."""
    card_type: Name | None = None
    """One of the chassis's line cards. Default: the first that can do what the site needs."""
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
    asn: Asn | None = None
    """Of its BAG layer. Default: one from `addressing.asn`."""
    fabrics: dict[Name, Fabric] = {}
    facility: Facility = Facility()
    """Its power and cooling, for `superspine power`."""


class Routing(Model):
    weights: Annotated[Weights, Folded] = "bandwidth"
    aggregation: Annotated[Literal["conditional", "always", "none"], Folded] = "conditional"
    across_spans: Annotated[Literal["sum", "bottleneck"], Folded] = "sum"
    """What a BAG switch advertises for a remote fabric. Not every platform can do `bottleneck`."""


def _parse_ipv6_pool(text: str) -> ipaddress.IPv6Network:
    try:
        return ipaddress.IPv6Network(text.strip())
    except ValueError as error:
        message = f"'{text}' is not an IPv6 prefix ({error})"
        raise UnitError(message, "Write it like fd00::/32.") from None


def _parse_ipv4_pool(text: str) -> ipaddress.IPv4Network:
    prefix = parse_prefix(text)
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


Members = Annotated[Selectors, Field(min_length=1)]


class Rate(Model):
    mtbf_s: Seconds | None = Field(default=None, alias="mtbf")
    """The mean time between failures of one of the kind."""
    repair_s: Seconds | None = Field(default=None, alias="repair")
    per_m: Metres | None = Field(default=None, alias="per")
    """For a route or a duct: the length that `mtbf` is for. Default: each one, however long."""


class Availability(Model):
    seed: Whole = 1
    samples: Annotated[Count, Field(ge=20, le=1_000_000)] | None = None
    rates: dict[FailureKind, Rate] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        for kind, rate in self.rates.items():
            if rate.per_m and not (rate.mtbf_s and kind in ("route", "duct")):
                hint = "It goes with the 'mtbf' of a route or a duct."
                raise UnitError(f"'per' means nothing in rates.{kind}", hint)
        return self


class Racks(Model):
    units: Annotated[Count, Field(le=100)]
    """The height that switches may take in each rack."""
    power_w: Annotated[Watts, Field(gt=0)] = Field(alias="power")
    """The most that each rack may draw."""


class Costs(Model):
    years: Number | None = None
    """Over which energy, leases and GPUs are paid for."""
    kwh: Number | None = None
    """The price of one kWh that the network draws."""
    fibre_km_month: Number | None = None
    """The lease of one km of one pair between sites, for a month."""
    gpu_hour: Number | None = None
    """The price of one GPU for an hour. It says what bandwidth is worth, and is in no total."""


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
    naming: Naming = {}
    """By role: a pattern over `{site}`, `{fabric}`, `{pod}`, `{plane}` and `{n}`."""
    racks: Racks | None = None
    """With this, each BAG switch gets a rack and a unit."""
    lossless: Lossless = Lossless()
    risks: dict[Text, Members] = {}
    """Things that fail together. A key such as `hall:SITE/N` adds to that hall or feed."""
    availability: Availability = Availability()
    catalog: dict[str, Any] = {}
    """Hardware to add, and figures to override."""
    prices: dict[Text, Number] = {}
    """In any one currency: one of each part, named as in bom.csv, or one `fibre pair km`."""
    costs: Costs | None = None
    """Running costs, in the currency of `prices`."""

    @property
    def has_gpus(self) -> dict[str, bool]:
        """For each fabric, in the file's order."""
        return {
            name: self.fabric_types[fabric.type].gpu is not None
            for site in self.sites.values()
            for name, fabric in site.fabrics.items()
        }

    @property
    def ring_fabrics(self) -> tuple[int, ...]:
        """The places in the file of those that have GPUs."""
        return tuple(at for at, own in enumerate(self.has_gpus.values()) if own)

    @property
    def families(self) -> tuple[int, ...]:
        """The IP versions that are routed."""
        used = [
            self.fabric_types[f.type] for site in self.sites.values() for f in site.fabrics.values()
        ]
        prefixes = [
            prefix for spec in used if isinstance(spec, Existing) for prefix in spec.all_prefixes
        ]
        default = "dual" if any(prefix.version == 4 for prefix in prefixes) else "ipv6"
        return {"ipv6": (6,), "ipv4": (4,), "dual": (6, 4)}[self.addressing.stack or default]

    def bag_key_path(self, site: str, key: str) -> KeyPath:
        """Where the file sets that key of the site's BAG layer, or else would."""
        if key in self.sites[site].bag.model_fields_set:
            return ("sites", site, "bag", key)
        return ("bag", key)

    def bag_at(self, site: str) -> Bag:
        own = self.sites[site].bag
        changes = {key: getattr(own, key) for key in own.model_fields_set}
        reserve = {key: getattr(own.reserve, key) for key in own.reserve.model_fields_set}
        changes["reserve"] = self.bag.reserve.model_copy(update=reserve)
        return self.bag.model_copy(update=changes)
