"""Each site's BAG chassis: the smallest that fits, or the one that was built."""

import math

import numpy as np

from superspine.base.arrays import ceil_div
from superspine.base.units import plural
from superspine.design.ports import TrunkEnd
from superspine.design.sized import Feeder, SizedFabric, SizedSite, SizedSpan
from superspine.design.sizing import Sizer
from superspine.network.cages import cards_for
from superspine.spec.origin import KeyPath


def size_site(
    sizer: Sizer, name: str, fabrics: list[SizedFabric], spans: list[SizedSpan]
) -> SizedSite:
    feeders = [
        Feeder(f.path, TrunkEnd.of(f.wires, 1), f.shape.uplink_gbps, f.uplink_optic)
        for f in sorted(fabrics, key=lambda fabric: fabric.name)
        if f.site == name
    ]
    for span in sorted(spans, key=lambda span: span.sites):
        for trunk in span.trunks if name in span.sites else ():
            end = TrunkEnd.of(trunk.wires, span.sites.index(name))
            feeders.append(Feeder(trunk.path, end, trunk.gbps, trunk.optic))
    bag, grid, allocator = sizer.region.bag_at(name), sizer.grids[name], sizer.allocator
    path = ("sites", name, "bag") if sizer.region.sites[name].bag.model_fields_set else ("bag",)
    model, used = _choose_model(sizer, name, feeders, path)
    switch, locked = sizer.catalog.switches[model], allocator.lock.sites.get(name)

    # Cages that a removal has freed are used again only once every slot has a card.
    laid, holes = allocator.once_used(name, grid, switch.max_cages)
    held = np.zeros_like(laid)
    for feeder in feeders:
        held |= feeder.end.held_lanes(*held.shape) > 0
    holes = (laid | holes) & ~held
    fitted = used + bag.reserve.backbone + bag.reserve.storage
    least = max(fitted, int(held.nonzero()[1].max(initial=-1)) + 1)
    roomy = min(max(least, fitted + int(holes.sum(axis=1).max())), switch.max_cages)
    cards = max(cards_for(switch, roomy), min(locked.cards, switch.slots) if locked else 0)
    if bag.cards and switch.slots:
        cards = bag.cards
        if cards * switch.cages < least:
            have = f"{plural(cards, 'card')} have {cards * switch.cages}"
            message = f"each BAG switch at {name} needs {least} ports, and {have}"
            hint = f"Set cards to {ceil_div(least, switch.cages)} or more, or leave it out."
            raise sizer.origin.refusal((*path, "cards"), "too-few-ports", message, hint)

    holes = holes[:, : switch.cages * max(cards, 1)]
    return SizedSite(name, grid, model, cards, used, feeders, *sizer.places[name], holes)


def _choose_model(sizer: Sizer, site: str, feeders: list[Feeder], path: KeyPath) -> tuple[str, int]:
    """The model, and the cages in use on the fullest switch."""
    bag, count = sizer.region.bag_at(site), sizer.grids[site].count
    choices = sizer.catalog.chassis_choices(bag.chassis)
    locked = sizer.allocator.lock.sites.get(site)
    built = locked.model if locked else None
    if built in choices:
        choices = choices[choices.index(built) :]
    for model in choices:
        switch = sizer.catalog.switches[model]
        cages = np.zeros(count, np.int64)
        highest = highest_lane = 0
        for feeder in feeders:
            lanes = sizer.lanes((*path, "chassis"), model, feeder.optic, feeder.gbps)
            cages += feeder.end.cages_needed(count, lanes)
            highest = max(highest, int(feeder.end.held.cage.max()) + 1)
            highest_lane = max(highest_lane, int(feeder.end.held.lane.max()) + 1 - lanes)
        used = int(cages.max())
        wanted = used + bag.reserve.backbone + bag.reserve.storage
        # Room for growth is there to be grown into, so a built chassis need not keep it.
        wanted += 0 if model == built else math.ceil(round(used * bag.reserve.growth, 9))
        if highest_lane > 0:
            message = f"{model} cannot break out the cages that the lock holds at {site}"
            raise sizer.origin.refusal((*path, "chassis"), "locked", message, f"Keep {built}.")
        wanted = max(wanted, highest)
        if wanted <= switch.max_cages and (bag.cards or 0) <= (switch.slots or math.inf):
            return model, used
        if model == built and model != choices[-1]:
            sizer.allocator.conflict(
                path,
                f"the BAG chassis at {site} are full: each needs {wanted} ports, "
                f"and {model} has {switch.max_cages}",
                "Add BAG switches and put the new links on those, ask for fewer links, or replace "
                f"the chassis by naming a larger one in sites.{site}.bag.chassis.",
            )

    if wanted <= switch.max_cages:
        message = f"{model} has {switch.slots} slots, not {bag.cards}"
        raise sizer.origin.refusal((*path, "cards"), "too-few-ports", message, "Lower it.")
    reserved = f" ({wanted - used} of them reserved)" if wanted > used else ""
    raise sizer.origin.refusal(
        path,
        "too-few-ports",
        f"each BAG switch at {site} needs {wanted:,} ports{reserved}, "
        f"and {model} has {switch.max_cages}",
        f"Use about {ceil_div(wanted * count, switch.max_cages):,} BAG switches in place of "
        f"{count:,}, a larger chassis, or fewer uplinks and span links.",
    )
