"""The kinds of entry in the catalogue."""

from typing import Annotated

from pydantic import Field

from superspine.spec.catalog.entry import Entry
from superspine.spec.catalog.platforms import Platform
from superspine.spec.fabric_types import CageGbps, GpuGbps, LinkGbps, Small
from superspine.spec.fields import Model, Name, System, Text
from superspine.spec.quantities import Bytes, Count, Gbps, Metres, Number, Seconds, Watts, Whole


class Gpu(Entry):
    link_gbps: GpuGbps = Field(alias="link")
    """Backend network bandwidth for each GPU."""
    per_host: Small = 8
    rack_scale: bool = False
    """Whether a whole rack is one NVLink domain, as in an NVL72."""


class Headroom(Model):
    """Bytes of PFC headroom: `factor` x the round trip's bytes + `fixed` + `per_gbps` x speed."""

    factor: Annotated[Number, Field(ge=1, le=100)]
    fixed_bytes: Bytes = Field(alias="fixed")
    per_gbps_bytes: Annotated[Bytes, Field(le=10**9)] = Field(alias="per_gbps")
    min_length_m: Annotated[Metres, Field(le=10**8)] = Field(1.0, alias="min_length")
    min_speed_gbps: Gbps = Field(100.0, alias="min_speed")


class Chip(Entry):
    buffer_bytes: Bytes = Field(alias="buffer")
    deep_buffer: bool = False
    headroom: Headroom
    latency_s: Seconds = Field(alias="latency")
    group_width: Count
    """The most next hops in one group."""
    routes: Count
    """IPv6 routes that the tables hold."""
    group_members: Count
    """Next hops that the tables hold, over all groups."""


class Card(Model):
    power_w: Watts = Field(alias="power")
    macsec: bool | None = None


class Switch(Entry):
    description: Text = ""
    family: Name | None = None
    chip: Name
    os: System
    """What it runs, unless the region says otherwise."""
    cages: Annotated[Count, Field(le=1024)]
    """On each card of a chassis, or on the whole of a fixed switch."""
    cage_gbps: CageGbps = Field(alias="cage_speed")
    breakout: bool = True
    slots: Annotated[Whole, Field(le=30)] = 0
    """0 for a fixed switch."""
    first_slot: Small = 1
    """The number that the first line card has in port names."""
    chips: Small = 1
    """On each card, or in the whole of a fixed switch."""
    power_w: Watts = Field(alias="power")
    """Without cards or optics."""
    height_units: Small | None = Field(None, alias="height")
    """In rack units."""
    card_power_w: Watts | None = Field(None, alias="card_power")
    """For each line card, whatever its type."""
    macsec: bool | None = None
    """Whether every port can encrypt at line rate. Absent if that is not known."""
    card_types: dict[Name, Card] = {}
    """If it takes several. A design gets the first that can do what it needs."""

    @property
    def max_cages(self) -> int:
        return self.cages * max(self.slots, 1)

    @property
    def has_several_chips(self) -> bool:
        return bool(self.slots) or self.chips > 1


class Band(Model):
    name: Name = "DWDM"
    first_ghz: Count
    spacing_ghz: Count
    channels: Annotated[Count, Field(le=1000)]


class Optic(Entry):
    reach_m: Metres = Field(alias="reach")
    loss_budget_db: Number | None = None
    """Absent for a coherent optic on an amplified line system."""
    power_w: Watts = Field(alias="power")
    power_1600g_w: Watts | None = Field(None, alias="power_1600g")
    """For the module that fills a 1.6T cage."""
    sure_reach_m: Metres | None = Field(None, alias="sure_reach")
    """Beyond this, whether it works depends on the line system."""
    links_per_cage: Annotated[Count, Field(le=2)] = 2
    wavelengths_per_pair: Count | None = None
    """Links that share a fibre pair; absent for a grey optic."""
    bands: tuple[Band, ...] = ()
    """The channels that a coherent optic is tuned to, in the order that they are taken."""
    symbols_gbaud: Annotated[Number, Field(ge=1, le=1000)] | None = None
    needs_osnr_db: dict[LinkGbps, Number] = {}
    """By speed: the least optical signal to noise ratio, in 0.1 nm, at which it works."""

    @property
    def is_coherent(self) -> bool:
        return self.wavelengths_per_pair is not None


class Fibre(Entry):
    delay_ns_per_m: Annotated[Number, Field(le=1000)]
    loss_db_per_km: Number
    connector_loss_db: Number
    protection_loss_db: Number
    margin_db: Number
    """Less than this left of a loss budget is thin."""


class LineSystem(Entry):
    section_m: Annotated[Metres, Field(ge=1000)] = Field(alias="section")
    """The most fibre between two amplifiers."""
    loss_db_per_km: Annotated[Number, Field(gt=0, le=10)]
    mux_loss_db: Annotated[Number, Field(le=30)]
    noise_figure_db: Annotated[Number, Field(le=30)]
    """Of an amplifier."""
    launch_dbm: Annotated[Number, Field(le=20)]
    """Each channel's power into the fibre."""
    transmitter_osnr_db: Annotated[Number, Field(le=100)]
    amplifier_power_w: Watts = Field(alias="amplifier_power")
    margin_db: Number
    """Less than this above the optic's need is thin."""


class Catalog(Model):
    gpus: dict[Name, Gpu]
    chips: dict[Name, Chip]
    switches: dict[Name, Switch]
    platforms: dict[Name, Platform]
    optics: dict[Text, Optic]
    fibre: Fibre
    line_system: LineSystem

    def chassis_choices(self, name: str) -> list[str]:
        """The switch called `name`, or its family from the smallest up."""
        if name in self.switches:
            return [name]
        family = [model for model, switch in self.switches.items() if switch.family == name]
        return sorted(family, key=lambda model: self.switches[model].max_cages)
