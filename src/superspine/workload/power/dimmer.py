"""The Dimmer: a pure function from meter readings to GPU power limits.

Meta's control law is not available to us. This one follows the three bands of its Dynamo.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from superspine.spec.job import Control


@dataclass(frozen=True)
class Tenant:
    """A job. All its GPUs get one limit, since the slowest sets the pace."""

    priority: int
    least_w: float
    most_w: float


@dataclass(frozen=True)
class Breaker:
    name: str
    rating_w: float
    fixed_w: float
    """What no limit can lower."""
    gpus: tuple[float, ...]
    """Each tenant's."""


@dataclass(frozen=True)
class MeterReading:
    power_w: float
    age_s: float


def full_load_w(breaker: Breaker, limits_w: Sequence[float]) -> float:
    return breaker.fixed_w + sum(
        count * limit for count, limit in zip(breaker.gpus, limits_w, strict=True)
    )


def _share_out(
    change_w: float,
    breaker: Breaker,
    tenants: Sequence[Tenant],
    limits_w: Sequence[float],
    step: float,
) -> list[float]:
    """Each tenant's change of limit. Cuts start at the lowest priority, raises at the highest.

    A cut reaches a higher priority only once the lower ones could not give enough at their least.
    """
    changes = [0.0] * len(tenants)
    sign = -1 if change_w < 0 else 1
    for priority in sorted({tenant.priority for tenant in tenants}, reverse=sign > 0):
        own = [
            at
            for at, tenant in enumerate(tenants)
            if tenant.priority == priority and breaker.gpus[at]
        ]
        rooms = {
            at: abs((tenants[at].most_w if sign > 0 else tenants[at].least_w) - limits_w[at])
            for at in own
        }
        room_w = sum(rooms[at] * breaker.gpus[at] for at in own)
        share = min(abs(change_w) / room_w, 1) if room_w else 0
        for at in own:
            changes[at] = sign * min(share * rooms[at], step * tenants[at].most_w)
        change_w -= sign * share * room_w
    return changes


def dim(
    breakers: Sequence[Breaker],
    readings: Sequence[MeterReading | None],
    tenants: Sequence[Tenant],
    limits_w: Sequence[float],
    settings: Control,
) -> tuple[float, ...]:
    """The next limits. Each breaker asks for a change, and a tenant takes the lowest of its own."""
    asked: list[list[float]] = [[] for _ in tenants]
    for breaker, reading in zip(breakers, readings, strict=True):
        # Whatever the GPUs then do, the breaker holds with this much more.
        safe_w = breaker.rating_w - full_load_w(breaker, limits_w)
        change_w = safe_w
        if reading is not None and reading.age_s <= settings.stale_s:
            load = reading.power_w / breaker.rating_w
            in_band = settings.uncap <= load <= settings.cap
            change_w = max(safe_w, 0 if in_band else (settings.target - load) * breaker.rating_w)
        step = settings.down if change_w < 0 else settings.up
        for at, change in enumerate(_share_out(change_w, breaker, tenants, limits_w, step)):
            asked[at] += [change] if breaker.gpus[at] else []
    return tuple(limit + min(own, default=0) for limit, own in zip(limits_w, asked, strict=True))
