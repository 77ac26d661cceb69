"""The kinds of entry in the catalogue."""

from typing import Annotated

from pydantic import Field

from superspine.spec.catalog.platforms import ABILITIES, Abilities, System
from superspine.spec.fabric_types import GpuGbps, LinkGbps, Small
from superspine.spec.fields import Folded, Model, Name, Text
from superspine.spec.quantities import Bytes, Count, Gbps, Metres, Number, Seconds, Watts, Whole


class Entry(Model):
    sources: dict[str, str] = {}
    """Where each figure comes from. One that starts with "assumed" is shown as such."""

    def is_assumed(self, figure: str) -> bool:
        return self.sources.get(figure, "").startswith("assumed")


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


class Switch(Entry):
    description: Text = ""
    family: Name | None = None
    chip: Name
    os: Annotated[System, Folded]
    cages: Annotated[Count, Field(le=1024)]
    """On each card of a chassis, or on the whole of a fixed switch."""
    cage_gbps: LinkGbps = Field(alias="cage_speed")
    breakout: bool = True
    slots: Annotated[Whole, Field(le=30)] = 0
    """0 for a fixed switch."""
    first_slot: Small = 1
    """The number that the first line card has in port names."""
    chips: Small = 1
    """On each card, or in the whole of a fixed switch."""
    power_w: Watts = Field(alias="power")
    """Without cards or optics."""
    card_power_w: Watts = Field(0.0, alias="card_power")

    @property
    def max_cages(self) -> int:
        return self.cages * max(self.slots, 1)

    @property
    def abilities(self) -> Abilities:
        return ABILITIES[self.os]


class Optic(Entry):
    reach_m: Metres = Field(alias="reach")
    loss_budget_db: Number | None = None
    """Absent for a coherent optic on an amplified line system."""
    power_w: Watts = Field(alias="power")
    links_per_cage: Annotated[Count, Field(le=2)] = 2
    wavelengths_per_pair: Count | None = None
    """Links that share a fibre pair; absent for a grey optic."""


class Fibre(Entry):
    delay_ns_per_m: Annotated[Number, Field(le=1000)]
    loss_db_per_km: Number
    connector_loss_db: Number
    protection_loss_db: Number
    margin_db: Number
    """Less than this left of a loss budget is thin."""


class Catalog(Model):
    gpus: dict[Name, Gpu]
    chips: dict[Name, Chip]
    switches: dict[Name, Switch]
    optics: dict[Text, Optic]
    fibre: Fibre

    def chassis_choices(self, name: str) -> list[str]:
        """The switch called `name`, or its family from the smallest up."""
        if name in self.switches:
            return [name]
        family = [model for model, switch in self.switches.items() if switch.family == name]
        return sorted(family, key=lambda model: self.switches[model].max_cages)
