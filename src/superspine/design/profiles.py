"""A lossless port's thresholds, from its chip, speed and length."""

import math
from dataclasses import dataclass

from superspine.spec.catalog.hardware import Catalog, Chip

MTU_BYTES = 9216
XOFF_GAP_BYTES = 2 * MTU_BYTES
# Assumed: what a PFC frame takes to be sent and obeyed, beyond the fibre.
PAUSE_RESPONSE_S = 0.5e-6
WATCHDOG_POLL_MS = 100
WATCHDOG_DETECT_MS = 400
WATCHDOG_RESTORE_MS = 400
ECN_PERCENT = 5


def ecn_bytes(chip: Chip) -> tuple[int, int]:
    """Deep buffers take SONiC's defaults for the Arista 7280R4; the shallow pair is assumed."""
    return (2_000_000, 10_000_000) if chip.deep_buffer else (200_000, 2_000_000)


def round_trip_bytes(gbps: float, length_m: float, delay_ns_per_m: float) -> float:
    return gbps * 2 * length_m * delay_ns_per_m / 8


def headroom_bytes(chip: Chip, gbps: float, length_m: float, delay_ns_per_m: float) -> int:
    """What may still arrive after a port has sent PAUSE, as the chip stores it."""
    fit = chip.headroom
    gbps = max(gbps, fit.min_speed_gbps)
    in_flight = round_trip_bytes(gbps, max(length_m, fit.min_length_m), delay_ns_per_m)
    return math.ceil(fit.factor * in_flight + fit.fixed_bytes + fit.per_gbps_bytes * gbps)


@dataclass(frozen=True, order=True)
class Profile:
    chip: str
    gbps: int
    length_m: int
    headroom_bytes: int
    xon_bytes: int
    """A round trip's worth, so that the queue does not run dry before data flows again."""

    @property
    def name(self) -> str:
        length = f"{self.length_m // 1000}K" if self.length_m % 1000 == 0 else f"{self.length_m}M"
        return f"{self.gbps}G-{length}"

    @property
    def xoff_bytes(self) -> int:
        return self.xon_bytes + XOFF_GAP_BYTES


def make_profile(catalog: Catalog, chip: str, gbps: float, length_m: float) -> Profile:
    delay = catalog.fibre.delay_ns_per_m
    whole_m = math.ceil(max(length_m, catalog.chips[chip].headroom.min_length_m))
    headroom = headroom_bytes(catalog.chips[chip], gbps, whole_m, delay)
    in_flight = round_trip_bytes(gbps, whole_m, delay) + gbps * 1e9 / 8 * PAUSE_RESPONSE_S
    xon = math.ceil(in_flight) + 2 * MTU_BYTES
    return Profile(chip, round(gbps), whole_m, headroom, xon)
