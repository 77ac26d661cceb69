"""The kinds of fabric that a region file can describe."""

import ipaddress
import math
import re
from collections.abc import Callable
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, model_validator

from superspine.base import units
from superspine.base.findings import listed, suggest
from superspine.base.units import UnitError
from superspine.spec.fields import Model, Name, System, Text, from_text, parse_name
from superspine.spec.port_lists import parse_ports
from superspine.spec.quantities import Count, Gbps, Metres, Ratio

MAX_HOST_LENGTH = 63
LINK_SPEEDS_GBPS = (100, 200, 400, 800)
CAGE_SPEEDS_GBPS = (*LINK_SPEEDS_GBPS, 1600)
SLOWEST_GPU_GBPS = 0.001

Small = Annotated[int, Field(ge=1, le=255), from_text(units.parse_count)]
Medium = Annotated[int, Field(ge=1, le=1023), from_text(units.parse_count)]


def _link_speed(gbps: float) -> float:
    if gbps not in LINK_SPEEDS_GBPS:
        hint = "Use 100G, 200G, 400G or 800G. A 1.6T port carries two links."
        raise UnitError(f"{gbps:g}G is not a link speed", hint)
    return gbps


def _cage_speed(gbps: float) -> float:
    if gbps not in CAGE_SPEEDS_GBPS:
        raise UnitError(f"{gbps:g}G is not a port speed", "Use 100G, 200G, 400G, 800G or 1.6T.")
    return gbps


def _gpu_speed(gbps: float) -> float:
    if gbps < SLOWEST_GPU_GBPS:
        raise UnitError("this is too slow for a GPU's link", "Check the number and its unit.")
    return gbps


LinkGbps = Annotated[Gbps, AfterValidator(_link_speed)]
CageGbps = Annotated[Gbps, AfterValidator(_cage_speed)]
GpuGbps = Annotated[Gbps, AfterValidator(_gpu_speed)]


class _FabricType(Model):
    gpu: Name
    """A GPU from the catalogue."""
    gpu_link_gbps: GpuGbps | None = Field(None, alias="gpu_link")
    """Network bandwidth for each GPU. Default: the catalogue's."""
    leaf_model: Name | None = None
    """The switch that GPUs connect to."""
    spine_model: Name | None = None
    """The switch of every tier above the leaves."""
    os: System | None = None
    """The platform that its switches run. Default: the catalogue's for each."""
    cable_length_m: Metres = Field(30.0, alias="cable_length")
    """The length of cables inside the fabric."""
    uplinks: Count | None = None
    """The fabric's links to the BAG layer, in all."""
    oversubscription: Ratio | None = None
    """GPU bandwidth over uplink bandwidth; uplinks are rounded up to meet it."""
    uplink_speed_gbps: LinkGbps | None = Field(None, alias="uplink_speed")
    """Default: the GPU's link speed up to 800G, and 800G for a DSF."""

    per_top_key: ClassVar[str] = "uplinks_per_spine"

    @property
    def uplinks_per_top(self) -> int | None:
        count: int | None = attrgetter(self.per_top_key)(self)
        return count

    @property
    def _uplink_keys(self) -> list[str]:
        keys = ("uplinks", "oversubscription", self.per_top_key)
        return [key for key in keys if attrgetter(key)(self) is not None]

    @property
    def uplinks_key(self) -> str | None:
        """The key by which the file gives the uplinks."""
        return next(iter(self._uplink_keys), None)

    def uplinks_asked(self, gpus_gbps: float, uplink_gbps: int) -> int | None:
        """The total, if the file gives it as a count or a ratio."""
        if self.oversubscription is None:
            return self.uplinks
        return math.ceil(round(gpus_gbps / self.oversubscription / uplink_gbps, 9))

    def _check_uplinks(self, required: bool) -> Self:
        hint = f"Give one of 'uplinks', 'oversubscription' and '{self.per_top_key}'."
        if len(self._uplink_keys) > 1:
            raise UnitError("the uplinks are given in more than one way", hint)
        if required and not self._uplink_keys:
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
        return self._check_uplinks(required=False)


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
        return self._check_uplinks(required=True)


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

    per_top_key: ClassVar[str] = "edge_pod.uplinks_per_edsw"

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self._check_uplinks(required=True)


Prefix = ipaddress.IPv4Network | ipaddress.IPv6Network


def parse_prefix(text: str) -> Prefix:
    try:
        prefix = ipaddress.ip_network(text.strip())
    except ValueError as error:
        message = f"not a prefix: {error}"
        raise UnitError(message, "Write it like 10.1.0.0/16 or fd00::/32.") from None
    if not 0 < prefix.prefixlen <= (28 if prefix.version == 4 else 64):
        message = f"{text} is too long or short a prefix"
        raise UnitError(message, "Use /1 to /28, or to /64 for IPv6.")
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

Asn = Annotated[int, from_text(units.parse_asn), WithJsonSchema({"type": ["string", "number"]})]
Prefixes = Annotated[tuple[Prefix, ...], _each(parse_prefix), _TEXT_OR_LIST]


class Border(Model):
    name: Annotated[str, from_text(lambda text: parse_name(text, MAX_HOST_LENGTH))]
    asn: Asn
    ports: Annotated[tuple[str, ...], _items(parse_ports), _TEXT_OR_LIST]
    """Those that are free for uplinks."""
    plane: Text | None = None
    """Its plane in the hall. Traffic cannot pass from one plane to another inside the hall."""
    prefixes: Prefixes = ()
    """What it advertises beside the whole hall's."""


class Existing(Model):
    kind: Literal["existing"]
    gpus: Count | None = None
    gpu: Name | None = None
    """With neither this nor `gpus`, the fabric is storage or the wide-area backbone."""
    gpu_link_gbps: GpuGbps | None = Field(None, alias="gpu_link")
    borders: Annotated[
        tuple[Border, ...],
        Field(min_length=1, max_length=1023),
        WithJsonSchema({"type": ["string", "array"]}),
    ]
    """Each with `name`, `asn` and `ports`; or the path of a CSV or XLSX sheet."""
    os: System | None = None
    """The platform that its border switches run. Default: `frr`."""
    prefixes: Prefixes = ()
    """What all its border switches advertise. Needed unless each has its own."""
    asns: Annotated[tuple[int, ...], _each(units.parse_asn), _TEXT_OR_LIST] = ()
    """Other AS numbers in use inside it, to check for clashes."""
    uplinks: Count | None = None
    """Default: every free port."""
    uplink_speed_gbps: LinkGbps | None = Field(None, alias="uplink_speed")
    """Default: the GPU's link speed up to 800G. With no GPUs, 800G is assumed."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.gpu is None) != (self.gpus is None):
            missing = "gpu" if self.gpu is None else "gpus"
            hint = "Give both 'gpu' and 'gpus' for a hall, and neither for storage."
            raise UnitError(f"'{missing}' is missing", hint)
        if silent := [own.name for own in self.borders if not self.prefixes + own.prefixes]:
            which = f" for {listed(silent)}" if self.all_prefixes else ""
            hint = "Give the hall its 'prefixes', or each border switch its own."
            raise UnitError(f"'prefixes' is missing{which}", hint)
        unplaced = [own.name for own in self.borders if own.plane is None]
        if 0 < len(unplaced) < len(self.borders):
            hint = "Give a plane to every border switch, or to none."
            raise UnitError(f"'plane' is missing for {listed(unplaced)}", hint)
        return self

    @property
    def all_prefixes(self) -> tuple[Prefix, ...]:
        own = [prefix for border in self.borders for prefix in border.prefixes]
        return tuple(dict.fromkeys([*self.prefixes, *own]))

    @property
    def uplinks_key(self) -> str | None:
        return "uplinks" if self.uplinks else None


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


def uplink_settings(name: str, spec: FabricType, uplinks: int) -> list[str]:
    """For `--set`, to give the type that many uplinks."""
    path, key = f"fabric_types.{name}", spec.uplinks_key
    unset = [] if key in (None, "uplinks") else [f"{path}.{key}="]
    return [*unset, f"{path}.uplinks={uplinks}"]


def with_uplinks(spec: FabricType, uplinks: int) -> FabricType:
    """What those settings make of it."""
    changes: dict[str, object] = {"uplinks": uplinks}
    if not isinstance(spec, Existing):
        changes["oversubscription"] = None
    if isinstance(spec, Dsf):
        changes["edge_pod"] = spec.edge_pod.model_copy(update={"uplinks_per_edsw": None})
    if isinstance(spec, Nsf | LeafSpine):
        changes["uplinks_per_spine"] = None
    return spec.model_copy(update=changes)
