"""The lock file, version 1: everything that has been allotted, as JSON with one cable a line.

Switches go by their default names, whatever the region's `naming` is.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from superspine.base.files import read_text
from superspine.base.findings import InputError, refusal

VERSION = 1
MAX_LOCK_BYTES = 500_000_000
REPAIR = "Restore it from version control. It has been left as it was."

Positive = Annotated[int, Field(ge=1, le=30_000)]
Lane = Literal[1, 2]
RouteNumber = Literal[0, 1, 2, 3, 4, 5, 6, 7, 8]
PoolKind = Literal["ipv6", "ipv4", "asn", "loopbacks"]
LinkGbps = Literal[100, 200, 400, 800]
LockedCable = tuple[str, Positive, Lane, str, Positive, Lane, Positive, RouteNumber]
"""End a's switch, cage and link in the cage; the same for end b; its number; and its route."""


def _empty(value: object) -> bool:
    """A key that says nothing is left out, so that a lock with no use for it stays as it was."""
    return not value


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class LockedSite(_Part):
    model: str
    cards: Annotated[int, Field(ge=0, le=30)]
    switches: dict[str, tuple[Positive, Positive]]
    """Each one's hall and feed."""
    holes: dict[str, list[Positive]] = {}
    """Cages that were once in use, which are taken last."""
    asn: int | None = Field(default=None, exclude_if=_empty)
    """If the region file gave it."""
    racks: dict[str, tuple[Positive, Positive]] = Field(default={}, exclude_if=_empty)
    """Each switch's rack, and its lowest unit."""

    @property
    def shape(self) -> tuple[int, int]:
        """Its planes, and the switches in each. Names end in the plane and the place in it."""
        planes = len({name.rpartition("-")[0] for name in self.switches}) or 1
        return planes, max(len(self.switches) // planes, 1)


class LockedFabric(_Part):
    site: str
    kind: str
    rows: list[tuple[str, Annotated[int, Field(ge=0, le=30)], Positive]]
    """Each row's model, cards, and switches in a group."""
    tiers: list[tuple[Positive, LinkGbps]]
    """Each tier's links in a bundle, and their speed."""
    borders: dict[str, list[str]] = {}
    """An existing fabric's switches and ports, in the order that numbers them."""

    def row_size(self, row: int) -> int:
        _model, _cards, size = self.rows[row]
        return size


class LockedRoute(_Part):
    gbps: LinkGbps
    asked: Annotated[int, Field(ge=0)]
    length_m: float = 0
    """So that the route is known again under another name."""


class LockedTrunk(_Part):
    form: str
    asked: Annotated[int, Field(ge=1)]
    """The links that the region file asked for. Cables are removed only when this falls."""
    cables: list[LockedCable]
    routes: dict[str, LockedRoute] = Field(default={}, exclude_if=_empty)
    """In the order that numbers them. Empty for a span in the short form, at 800G."""
    channels_ghz: dict[str, int] = Field(default={}, exclude_if=_empty)
    pairs: dict[str, Positive] = Field(default={}, exclude_if=_empty)
    """With `channels_ghz`, by cable id: for the coherent links that growth has left out of turn."""


class LockedPool(_Part):
    pool: str
    sizes: list[Annotated[int, Field(ge=1, le=2**64)]]


class Lock(_Part):
    format: Literal["superspine-lock"] = "superspine-lock"
    version: Literal[1] = 1
    pools: dict[PoolKind, LockedPool] = {}
    site_numbers: dict[str, Annotated[int, Field(ge=1, le=255)]] = {}
    fabric_numbers: dict[str, Annotated[int, Field(ge=1, le=1016)]] = {}
    """Also of those that have been removed, whose numbers are never used again."""
    sites: dict[str, LockedSite] = {}
    fabrics: dict[str, LockedFabric] = {}
    trunks: dict[str, LockedTrunk] = {}
    """By the fabric's name for uplinks, and by `SITE,SITE` for a span."""
    loopbacks: dict[str, Annotated[int, Field(ge=0)]] = Field(default={}, exclude_if=_empty)
    """With IPv4 loopbacks, the number of each fabric switch's."""

    def cables_at(self, site: str) -> Iterator[LockedCable]:
        for key, trunk in self.trunks.items():
            sites = [self.fabrics[key].site] if key in self.fabrics else key.split(",")
            if site in sites:
                yield from trunk.cables


def damaged(file: str, cause: str, line: int | None = None) -> InputError:
    return refusal("bad-lock", f"the lock is damaged: {cause}", REPAIR, file, line)


def read_lock(path: Path) -> Lock:
    text, file = read_text(path, MAX_LOCK_BYTES), str(path)

    def line_of(word: object) -> int:
        return text.count("\n", 0, max(text.rfind(json.dumps(word)), 0)) + 1

    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        keys = [key for key, _ in pairs]
        if len(set(keys)) < len(keys):
            twice = next(key for key in keys if keys.count(key) > 1)
            raise damaged(file, f"{twice!r} is written twice", line_of(twice))
        return dict(pairs)

    try:
        data = json.loads(text, object_pairs_hook=once_each)
    except json.JSONDecodeError as error:
        merging = re.search("^(<<<<<<<|>>>>>>>)", text, re.MULTILINE)
        cause = "it has merge conflict marks" if merging else f"it is not whole JSON ({error.msg})"
        raise damaged(file, cause, error.lineno) from None
    except (RecursionError, ValueError):
        raise damaged(file, "it is not whole JSON", 1) from None
    if not isinstance(data, dict) or data.get("format") != "superspine-lock":
        raise refusal("bad-lock", "this is not a Superspine lock", "Check the path.", file, 1)
    if isinstance(data.get("version"), int) and data["version"] > VERSION:
        message = f"the lock is version {data['version']}, from a newer Superspine"
        hint = f"This one reads version {VERSION}. Upgrade it; the lock has been left as it was."
        raise refusal("bad-lock", message, hint, file, line_of("version"))
    if missing := [key for key in Lock().model_dump() if key not in data]:
        raise damaged(file, f"{missing[0]!r} is missing", 1)
    try:
        lock = Lock.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        named = [step for step in first["loc"] if isinstance(step, str)]
        where = ".".join(map(str, first["loc"]))
        raise damaged(file, f"{where}: {first['msg']}", line_of(named[:2][-1])) from None
    if clash := _first_clash(lock):
        raise damaged(file, clash[0], line_of(clash[1]))
    return lock


def _first_clash(lock: Lock) -> tuple[str, object] | None:
    """What is wrong, and something on the line where it is."""
    for entries, numbers in ((lock.sites, lock.site_numbers), (lock.fabrics, lock.fabric_numbers)):
        owners: dict[int, str] = {}
        for name, number in numbers.items():
            if owners.setdefault(number, name) != name:
                return f"{owners[number]} and {name} have the same number", name
        for name in entries.keys() - numbers.keys():
            return f"{name} has no number", name
    if len(set(lock.loopbacks.values())) < len(lock.loopbacks):
        return "two switches have the same loopback", "loopbacks"
    cages: dict[tuple[str, int], str] = {}
    seen: set[tuple[object, ...]] = set()
    for key, trunk in lock.trunks.items():
        for cable in trunk.cables:
            a, a_cage, a_lane, b, b_cage, b_lane, number, route = cable
            if route > (len(trunk.routes) or 2):
                return f"a cable of {key} is on route {route}, which it lacks", cable
            for mark in ((a, a_cage, a_lane), (b, b_cage, b_lane), (a, b, number)):
                if mark in seen:
                    return f"two cables share a port or a number on {mark[0]}", cable
                seen.add(mark)
            for cage in ((a, a_cage), (b, b_cage)):
                if cages.setdefault(cage, key) != key:
                    return f"cage {cage[1]} of {cage[0]} serves two neighbours", cable
    return None


def lock_text(lock: Lock) -> str:
    return _laid_out(lock.model_dump(mode="json"), "") + "\n"


def _laid_out(value: Any, indent: str) -> str:
    """One entry a line, but a list of plain values on a single line, so that diffs are small."""
    inner = indent + " "
    if isinstance(value, dict) and value:
        lines = [f"{inner}{json.dumps(k)}: {_laid_out(v, inner)}" for k, v in value.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(value, list) and value and isinstance(value[0], list):
        return "[\n" + ",\n".join(inner + json.dumps(row) for row in value) + f"\n{indent}]"
    return json.dumps(value)
