"""The scenario file of `superspine simulate`."""

import math
import re
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, WithJsonSchema

from superspine.base import units
from superspine.spec.fields import Folded, Model, Name, Selectors, Text, Version, from_text
from superspine.spec.quantities import Bytes, Count, Gbps, Metres, Number, Seconds, Share, Whole


@dataclass(frozen=True)
class Threshold:
    """Bytes, plus so many of the link's round trips."""

    size_bytes: float = 0
    round_trips: float = 0


def _parse_threshold(text: str) -> Threshold | None:
    word = text.strip().lower()
    if word == "planned":
        return None
    if word == "unlimited":
        return Threshold(math.inf)
    if match := re.fullmatch(r"(.*?) *rtts?", word):
        return Threshold(round_trips=units.parse_number(match[1] or "1"))
    return Threshold(units.parse_bytes(text))


def _parse_size(text: str) -> float:
    return math.inf if text.strip().lower() == "unlimited" else units.parse_bytes(text)


def _parse_delay(text: str) -> float:
    word = text.strip().lower()
    if word in ("off", "never"):
        return math.inf
    return 0 if word == "0" else units.parse_time_s(text)


_TEXT = WithJsonSchema({"type": ["string", "number"]})
Limit = Annotated[Threshold | None, from_text(_parse_threshold), _TEXT]
"""None for the planned profile's."""
Size = Annotated[float, from_text(_parse_size), _TEXT]
Period = Annotated[float, Field(gt=0), from_text(_parse_delay), _TEXT]
Delay = Annotated[float, Field(le=3600), from_text(_parse_delay), _TEXT]
Rate = Annotated[Gbps, Field(ge=0.001, le=100_000)]
Length = Annotated[Metres, Field(le=2e7)]
Hosts = Annotated[
    tuple[Text, ...],
    Field(min_length=1),
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
]
QueueName = Annotated[Literal["lossless", "lossy"], Folded]


class FatTree(Model):
    """Host h is on leaf h // hosts_per_leaf."""

    pods: Count
    leaves_per_pod: Count
    hosts_per_leaf: Count
    aggs_per_pod: Count
    uplinks_per_agg: Count
    link_gbps: Rate = Field(alias="link")
    delays_s: tuple[Delay, Delay, Delay] = Field(alias="delay")
    """One way: host to leaf, leaf to aggregation, aggregation to core."""


class GraphSwitch(Model):
    chip: Name = "tomahawk5"
    """From the catalogue; it sets the buffer and the planned thresholds."""
    hosts: Whole = 0
    host_link_gbps: Rate = Field(default=800, alias="host_link")
    host_length_m: Length = Field(default=30, alias="host_length")


class GraphLink(Model):
    between: tuple[Name, Name]
    count: Count = 1
    link_gbps: Rate = Field(default=800, alias="link")
    length_m: Length | None = Field(default=None, alias="length")
    """Default: the graph's."""


class Graph(Model):
    """Any switches and links, routed by shortest paths."""

    switches: dict[Name, GraphSwitch] = Field(min_length=1)
    links: tuple[GraphLink, ...] = ()
    length_m: Length = Field(default=30, alias="length")


class Slice(Model):
    """Some GPUs of a region, with every switch and link that the routing uses between them."""

    file: Text
    lock: Text | None = None
    set: tuple[Text, ...] = ()
    """Changes to the region, as for --set."""
    hosts: dict[Name, Count] = {}
    """How many GPUs of each fabric, dealt over its live leaves. Default: up to 16 of every one."""
    fail: Selectors = ()
    drain: Selectors = ()


class Packet(Model):
    payload_bytes: Annotated[Bytes, Field(ge=64, le=9152)] | None = Field(
        default=None, alias="payload"
    )
    """Default: the region's, or 4096B."""
    header_bytes: Annotated[Bytes, Field(le=1024)] = Field(default=64, alias="header")
    ack_bytes: Annotated[Bytes, Field(ge=1, le=1024)] = Field(default=64, alias="ack")
    ack_every: Count = 1
    """Data packets for each ACK."""
    cell_bytes: Annotated[Bytes, Field(ge=64, le=9152)] = Field(default=256, alias="cell")
    """In a DSF."""


class Pfc(Model):
    xon: Limit = None
    """Bytes, `planned`, `unlimited`, or round trips such as `0.5 rtt`; likewise the next two."""
    xoff: Limit = None
    """If only one of xon and xoff is given, the other is two jumbo frames from it."""
    headroom: Limit = None
    response_s: Delay | None = Field(default=None, alias="response")
    """What a pause takes beyond the fibre. Default: 0 in a fat tree, else 0.5us (assumed)."""
    on_full: Annotated[Literal["pause", "drop"], Folded] = "pause"
    """When the shared buffer is full, though the port is below its threshold."""
    watchdog_s: Period | None = Field(default=None, alias="watchdog")
    """A queue paused this long drops. Default: as exported for a region, else `off`."""
    restore_s: Annotated[Seconds, Field(le=3600)] | None = Field(default=None, alias="restore")
    """How long it goes on dropping. Default: the watchdog's time."""


class Buffer(Model):
    shared_bytes: Size | None = Field(default=None, alias="shared")
    """On each switch. Default: unlimited in a fat tree, else the chip's, less all headroom."""
    alpha: Annotated[Number, Field(gt=0)] | Literal["off"] = 1
    """A port pauses once it holds this many times the free shared buffer, or at xoff."""
    lossy_alpha: Annotated[Number, Field(gt=0)] = 0.125
    """The same for a lossy queue, which drops."""


class Ecn(Model):
    min_bytes: Bytes | None = Field(default=None, alias="min")
    max_bytes: Bytes | None = Field(default=None, alias="max")
    probability: Annotated[Share, Field(le=1)] | None = None
    """At `max`. The defaults of all three are those that `export` writes."""


class Flow(Model):
    """Each of `src` sends to each of `dst`. A host is a number from 0, or GROUP/N from 1."""

    src: Hosts
    dst: Hosts
    size_bytes: Annotated[Bytes, Field(ge=1)] = Field(alias="size")
    start_s: Delay = Field(default=0, alias="start")
    queue: QueueName = "lossless"


class Pattern(Model):
    kind: Annotated[Literal["incast", "all-reduce", "all-to-all", "demand"], Folded]
    """`demand` is the region's own traffic, between the hosts of its slice."""
    hosts: Hosts = ("all",)
    """In ring order. A switch's or a fabric's name stands for all of its hosts."""
    to: Text | None = None
    """The receiver of an incast."""
    size_bytes: Annotated[Bytes, Field(ge=1)] = Field(alias="size")
    """What each host has. For `demand`, what the fastest entry sends from a fabric to another."""
    start_s: Delay = Field(default=0, alias="start")
    queue: QueueName = "lossless"


class Scenario(Model):
    version: Version
    fat_tree: FatTree | None = None
    graph: Graph | None = None
    region: Slice | None = None
    """Give one of these three."""
    packet: Packet = Packet()
    pfc: Pfc = Pfc()
    buffer: Buffer = Buffer()
    ecn: Ecn = Ecn()
    balancing: Annotated[Literal["ecmp", "weighted", "flowlet", "dlb", "dsf"], Folded] | None = None
    """Default: dlb for a region, else ecmp. `dsf` schedules a whole fat tree or graph."""
    flowlet_gap_s: Delay = Field(default=50e-6, alias="flowlet_gap")
    congestion_control: Annotated[Literal["none", "dcqcn"], Folded] = "none"
    control_queue: QueueName | None = None
    """Where ACKs and CNPs go. Default: the region's, or lossless."""
    timeout_s: Annotated[Seconds, Field(ge=1e-6, le=3600)] = Field(default=0.067, alias="timeout")
    """Without an ACK for this long a sender goes back, seven times at most."""
    seed: Whole = 1
    flows: tuple[Flow, ...] = ()
    traffic: tuple[Pattern, ...] = ()
    vary: dict[str, Annotated[tuple[Text, ...], Field(min_length=1)]] = {}
    """Paths as for --set, each with values to try. Every combination is run."""
