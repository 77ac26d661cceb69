"""A site's power and cooling, as the region file gives them."""

from typing import Annotated, Literal

from pydantic import Field

from superspine.spec.fields import Folded, Model, Name
from superspine.spec.job import Joules
from superspine.spec.quantities import Watts

Rating = Annotated[Watts, Field(gt=0)]


class Hall(Model):
    fabrics: tuple[Name, ...] = Field(min_length=1)
    """A fabric that several halls name is shared evenly between them."""
    cooling: Annotated[Literal["aalc", "flc"], Folded] | None = None
    """Air-assisted liquid cooling, or facility liquid."""
    power_w: Rating | None = Field(default=None, alias="power")
    heat_w: Rating | None = Field(default=None, alias="heat")
    """What its cooling can take away."""
    rack_heat_w: Rating | None = Field(default=None, alias="rack_heat")
    """The same for one rack. Default: an assumed 140kW with aalc, and no limit with flc."""


class Facility(Model):
    power_w: Rating | None = Field(default=None, alias="power")
    ramp_w: Rating | None = Field(default=None, alias="ramp")
    """The most that the utility lets the load change in one second."""
    battery_j: Joules = Field(default=0, alias="battery")
    battery_w: Rating | None = Field(default=None, alias="battery_power")
    halls: dict[Name, Hall] = {}
