"""Splitting a pool of addresses or AS numbers into fields, and keeping that split in the lock."""

import math
from dataclasses import dataclass

from superspine.design.lock.allocator import Allocator
from superspine.spec.lock import LockedPool, PoolKind, damaged


@dataclass(frozen=True)
class Field:
    counts: str
    needed: int
    readable: int
    """A size that is easy to read and leaves room to grow, taken where the pool allows."""


def needed_sizes(kind: PoolKind, fields: list[Field]) -> list[int]:
    """Address fields are powers of two."""
    return [f.needed if kind == "asn" else 1 << (f.needed - 1).bit_length() for f in fields]


def split_pool(
    allocator: Allocator, kind: PoolKind, pool: str, room: int, fields: list[Field]
) -> LockedPool:
    """Sizes for the fields, whose product is within `room`."""
    needs, locked = needed_sizes(kind, fields), allocator.lock.pools.get(kind)
    path = ("addressing", "ipv4" if kind == "loopbacks" else kind)
    if locked and locked.pool != pool:
        message = f"the pool was {locked.pool}; changing it renumbers everything"
        allocator.conflict(path, message, "Keep it.")
    elif locked:
        powers = kind == "asn" or all(size.bit_count() == 1 for size in locked.sizes)
        if len(locked.sizes) != len(fields) or math.prod(locked.sizes) > room or not powers:
            raise damaged(allocator.inputs.lock_file, f"the {kind} pool's sizes do not fit it")
        full = [(f, size) for f, size in zip(fields, locked.sizes, strict=True) if f.needed > size]
        if not full:
            return locked
        field, size = full[0]
        message = f"the {kind} pool is exhausted: it was split for {size - 1:,} {field.counts}"
        options = (
            "Grow in another way, such as larger or more fabrics, or reuse a removed one's name."
        )
        allocator.conflict(path, message, options)

    if math.prod(needs) > room:
        message = f"the {kind} pool {pool} is too small"
        raise allocator.inputs.origin.refusal(path, "pool-too-small", message, _larger(kind, needs))
    sizes = [max(need, field.readable) for need, field in zip(needs, fields, strict=True)]
    if math.prod(sizes) > room:
        sizes = list(needs)
        while math.prod(sizes) * 2 <= room:
            sizes[min(range(len(sizes)), key=lambda at: sizes[at] / needs[at])] *= 2
    return LockedPool(pool=pool, sizes=sizes)


def _larger(kind: PoolKind, needs: list[int]) -> str:
    if kind == "asn":
        return f"The region needs {math.prod(needs):,}. Four-byte private ones start at 4200000000."
    bits = math.prod(needs).bit_length() - 1
    return f"Give a /{(64 if kind == 'ipv6' else 32) - bits} or larger."
