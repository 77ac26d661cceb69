"""What differs between two designs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from superspine.design import tables
from superspine.design.costs import WholeCost
from superspine.design.design import Design, design_region
from superspine.design.kinds import EXISTING_SWITCH
from superspine.design.lock.writing import lock_of
from superspine.design.parts import Part
from superspine.design.spans import route_numbers
from superspine.network.network import Network
from superspine.platforms.context import Context
from superspine.platforms.routers import routed_devices
from superspine.routing.forms import make_policy
from superspine.spec.inputs import Inputs

ADDRESS_COLUMNS = ("a_address", "b_address", "a_ipv4", "b_ipv4")
FIBRE_COLUMNS = ("route", "channel_ghz", "fibre_pair")
RACK_COLUMNS = ("rack", "unit")
PLACE_COLUMNS = {
    "cable": ("a_port", "b_port", "gbps", "optic", *FIBRE_COLUMNS, *ADDRESS_COLUMNS),
    "device": (
        "site",
        "fabric",
        "hall",
        "power",
        "model",
        "asn",
        "loopback",
        "router_id",
        *RACK_COLUMNS,
    ),
}


def design_over(old: Design, inputs: Inputs) -> Design:
    """The new region on the old one's allocations. What cannot be kept moves, with a finding."""
    lock_file = old.inputs.lock_file or old.network.origin.file
    return design_region(replace(inputs, lock=lock_of(old), lock_file=lock_file, allow_moves=True))


@dataclass(frozen=True)
class Move:
    kind: str
    name: str
    field: str
    old: str | None
    new: str | None


@dataclass(frozen=True, eq=False)
class Difference:
    old: Design
    """With the new names of its switches."""
    new: Design
    parts: dict[Part, int]
    """More than 0 to buy; less than 0 freed."""
    devices_added: list[str]
    devices_removed: list[str]
    devices_changed: list[str]
    """Those that stay, and whose config or cards change."""
    cables_added: pl.DataFrame
    cables_removed: pl.DataFrame
    """With those that move, as those are taken out and laid again."""
    moves: list[Move]
    sites_touched: list[str]
    """Of the old design."""
    renamed: dict[str, str]
    """The new name of each switch that gets one."""

    @property
    def moved(self) -> int:
        return len({move.name for move in self.moves})

    @property
    def parts_before(self) -> Counter[Part]:
        """Under the new design's names."""
        parts = Counter(self.new.parts)
        parts.subtract(self.parts)
        return +parts

    @property
    def costs(self) -> tuple[WholeCost, WholeCost, WholeCost]:
        """At the new file's prices: before, of the parts to buy, and after."""
        whole = self.new.tariff.whole
        return whole(self.parts_before), whole(+Counter(self.parts)), self.new.cost


def _new_names(old: Network, new: Network) -> dict[str, str]:
    by_position = dict(zip(new.devices.default_name, new.devices.name, strict=True))
    names = {}
    for position, name in zip(old.devices.default_name, old.devices.name, strict=True):
        # A switch that goes must not be taken for another that gets its name.
        names[name] = by_position.get(
            position, position if name.lower() in new.device_ids else name
        )
    return names


def _with_names(design: Design, names: dict[str, str]) -> Design:
    if all(was == now for was, now in names.items()):
        return design
    devices = replace(design.network.devices, name=list(names.values()))
    network = replace(design.network, devices=devices)
    return replace(design, network=network, addresses=replace(design.addresses, network=network))


def compare(built: Design, new: Design) -> Difference:
    new_names = _new_names(built.network, new.network)
    old = _with_names(built, new_names)
    parts = Counter(new.parts)
    # A span's parts are listed under its sites in the file's order, which may have changed.
    spans = {",".join(span.spec.between[::-1]): span.name for span in new.network.spans}
    parts.subtract({replace(p, site=spans.get(p.site, p.site)): n for p, n in old.parts.items()})
    devices = [tables.devices_table(design) for design in (old, new)]
    names = [set(table["name"]) for table in devices]
    added, removed, cable_moves = _cables(old, new)
    # An existing switch's AS number is its owner's to change, and shows as a change of config.
    ours = [table.filter(pl.col("role") != "border") for table in devices]
    moves = _moves("device", "name", *ours) + cable_moves

    before = {new_names[name]: config for name, config in _configs(built).items()}
    changed = [n for n, config in _configs(new).items() if before.get(n, config) != config]
    # A site is touched by new switches too, even if no cable reaches them yet.
    grown = devices[1].filter(~pl.col("name").is_in(list(names[0])))["site"]
    touched = {*changed, *(names[0] - names[1]), *(m.name for m in moves if m.kind == "device")}
    for cables in (added, removed):
        touched.update(cables["a_device"], cables["b_device"])
    is_touched = pl.col("name").is_in(list(touched)) | pl.col("site").is_in(grown.implode())
    sites = devices[0].filter(is_touched)["site"]
    return Difference(
        old,
        new,
        {part: count for part, count in sorted(parts.items()) if count},
        [name for name in devices[1]["name"] if name not in names[0]],
        [name for name in devices[0]["name"] if name not in names[1]],
        changed,
        added,
        removed,
        moves,
        sites.unique(maintain_order=True).to_list(),
        {was: now for was, now in new_names.items() if was != now and now in names[1]},
    )


def _cables(old: Design, new: Design) -> tuple[pl.DataFrame, pl.DataFrame, list[Move]]:
    """Each frame has a column `cable`, the cable's number in its own design."""
    frames = [
        pl.concat(tables.cable_frames(design, "all")).with_row_index("cable")
        for design in (old, new)
    ]
    frames[0] = _renumbered(frames[0], old, new)
    if _systems(old).items() - _systems(new).items():
        for end in (0, 1):
            frames[0] = _renamed(frames, (old.network, new.network), end)
    same = ["id", *PLACE_COLUMNS["cable"]]
    added = frames[1].join(frames[0], on=same, how="anti", nulls_equal=True).sort("cable")
    removed = frames[0].join(frames[1], on=same, how="anti", nulls_equal=True).sort("cable")
    return added, removed, _moves("cable", "id", removed, added)


def _renumbered(cables: pl.DataFrame, old: Design, new: Design) -> pl.DataFrame:
    """The old cables, with the number that each one's route has in the new file's order."""
    specs = {new.network.span_key(span): span.spec for span in new.network.spans}
    route = cables["route"].clone()
    for span in old.network.spans:
        key = old.network.span_key(span)
        numbers = route_numbers(new.inputs.lock.trunks[key], specs[key]) if key in specs else {}
        for own in span.routes:
            if numbers.get(own.number, own.number) != own.number:
                route.scatter(old.network.cables_on(own), numbers[own.number])
    return cables.with_columns(route=route)


def _systems(design: Design) -> dict[str, str]:
    return dict(zip(design.network.devices.name, design.network.devices.os, strict=True))


def _renamed(frames: list[pl.DataFrame], networks: Sequence[Network], end: int) -> pl.DataFrame:
    """The old cables, with the new name of each port that only a change of platform renames."""
    port, placed = f"{'ab'[end]}_port", []
    for frame, network in zip(frames, networks, strict=True):
        models = pl.Series(network.devices.model).gather(network.device_at(slice(None), end))
        cage, lane = network.cables.cage[end], network.cables.lane[end]
        placed.append(frame.with_columns(model=models, cage=cage, lane=lane))
    place = ["id", "model", "cage", "lane"]
    # An existing switch's ports are known only by their names.
    ours = placed[1].filter(pl.col("model") != EXISTING_SWITCH).select(*place, renamed=port)
    both = placed[0].join(ours, on=place, how="left", maintain_order="left")
    return both.with_columns(pl.coalesce("renamed", port).alias(port)).select(frames[0].columns)


def _moves(kind: str, key: str, old: pl.DataFrame, new: pl.DataFrame) -> list[Move]:
    both = old.join(new, on=key, suffix="_new", maintain_order="left")
    moves = []
    for column in PLACE_COLUMNS[kind]:
        values = pl.col(column, f"{column}_new").cast(pl.String)
        differs = pl.col(column).ne_missing(pl.col(f"{column}_new"))
        if column in RACK_COLUMNS:
            # To be given a rack, or to stop naming it, is no move.
            differs = pl.col(column) != pl.col(f"{column}_new")
        differing = both.filter(differs).select(key, values)
        moves += [Move(kind, name, column, was, now) for name, was, now in differing.rows()]
    return moves


def _configs(design: Design) -> dict[str, int]:
    """A hash of all that any platform's config is made from."""
    context = Context(design, routed_devices(design), None, make_policy(design.network))
    configs = {}
    for router in context.routers():
        ports = [
            (p.cage, p.lane, p.name, p.peer, p.peer_port, p.peer_asn, p.sessions)
            for p in router.ports
        ]
        links = [(port.trunk.gbps, port.trunk.macsec, port.channel_ghz) for port in router.ports]
        queues: list[object] = []
        if not router.peering.add_on:
            queues += [*context.dscp_priorities.items(), context.pool_bytes(router)]
            queues += map(context.profile, router.ports)
        cards = design.network.devices.cards[router.device]
        routing = (
            router.platform.title,
            router.platform.weight_steps,
            router.asn,
            router.router_id,
            router.peering,
        )
        configs[router.name] = hash((router.name, cards, routing, *ports, *links, *queues))
    return configs
