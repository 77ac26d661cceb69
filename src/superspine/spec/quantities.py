"""Numbers in all file formats, with their units."""

from typing import Annotated

from pydantic import Field

from superspine.base import units
from superspine.spec.fields import from_text, written_as

Whole = Annotated[int, Field(ge=0, le=10**7), from_text(units.parse_count)]
Count = Annotated[int, Field(ge=1, le=10**7), from_text(units.parse_count)]
Number = Annotated[float, from_text(units.parse_number)]
Gbps = Annotated[
    float, Field(gt=0), from_text(units.parse_gbps), written_as("string", example="800G")
]
Metres = Annotated[
    float, Field(gt=0), from_text(units.parse_length_m), written_as("string", example="2km")
]
Seconds = Annotated[
    float, Field(gt=0), from_text(units.parse_time_s), written_as("string", example="2ms")
]
Bytes = Annotated[int, from_text(units.parse_bytes), written_as("string", example="12GiB")]
Watts = Annotated[float, from_text(units.parse_power_w), written_as("string", example="15W")]
Decibels = Annotated[
    float, Field(le=10_000), from_text(units.parse_loss_db), written_as("string", example="16dB")
]
Share = Annotated[
    float, from_text(units.parse_share), written_as("string", "integer", example="40%")
]
Ratio = Annotated[
    float, from_text(units.parse_ratio), written_as("string", "number", example="5:1")
]
