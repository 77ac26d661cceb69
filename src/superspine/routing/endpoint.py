"""A fabric with its uplinks, as it sends and receives."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Floats, joined
from superspine.routing.bgp import Arcs, Choice, Routes
from superspine.routing.interior import Drop, EdgeLoads, Interior
from superspine.routing.tiers import TierPolicy


@dataclass(frozen=True, eq=False)
class Announcement:
    """A prefix that leaves the site, and the leaf classes behind it."""

    at_tops: Routes
    routes: Routes
    """What the top switches advertise, and what the BAG layer then does."""
    classes: list[int]
    share: float


class Sent(NamedTuple):
    """Traffic on its way up a fabric."""

    tally: EdgeLoads
    at_bag: Floats
    worst_rank: int
    """Of the routes that it follows from the top switches."""


class Endpoint:
    def __init__(self, bgp: TierPolicy, fabric: int, interior: Interior, uplinks: Arcs) -> None:
        self.bgp = bgp
        self.id = fabric
        self.fabric = bgp.network.fabrics[fabric]
        self.interior = interior
        self.up, self.down = uplinks, uplinks.reversed()
        self._choices: dict[Routes, Choice] = {}

        has_uplink = np.bincount(uplinks.receiver, uplinks.live, uplinks.receivers) > 0
        self.live_classes, self.live_tops = interior.attached(has_uplink)
        leaves = np.array([len(members) for members in interior.classes]) * self.live_classes
        lost = joined([interior.classes[at] for at in np.flatnonzero(leaves == 0)])
        self.live_gpus = self.fabric.shape.gpus - int(bgp.network.devices.gpus[lost].sum())
        if self.fabric.shape.opaque:
            # Its classes are prefixes, and any of its GPUs may be behind any of them.
            leaves = np.minimum(leaves, 1)
            self.live_gpus = self.fabric.shape.gpus * bool(leaves.any())
        self.shares: Floats = leaves / max(leaves.sum(), 1)
        self.is_live = bool(self.live_gpus if self.fabric.shape.gpus else leaves.any())

    def _at_bag(self, offer: Routes) -> Choice:
        if offer not in self._choices:
            self._choices[offer] = self.bgp.from_tops(self.id).choose(self.down, offer)
        return self._choices[offer]

    @cached_property
    def announcements(self) -> list[Announcement]:
        live = np.flatnonzero(self.live_classes).tolist()
        groups = [(self.interior.specifics[at], [at]) for at in live]
        if self.bgp.policy.aggregated and not self.fabric.shape.opaque:
            groups = [(self.interior.aggregate, live)]
        found = []
        for offer, classes in groups:
            routes = self.bgp.bag_onward(self.id, self._at_bag(offer))
            found.append(Announcement(offer, routes, classes, float(self.shares[classes].sum())))
        return found

    def send(self, offered: Routes, share: float) -> Sent:
        """Carry `share` of the fabric's traffic up to the BAG layer."""
        tally = EdgeLoads()
        choice = self.bgp.from_bag(self.id).choose(self.up, offered)
        at_tops = self.interior.send(choice, self.shares * share, tally)
        on_link, at_bag = choice.forward(at_tops)
        tally.add(self.up, on_link / self.fabric.uplinks.gbps)
        return Sent(tally, at_bag, int(choice.rank.max(where=at_tops > 0, initial=0)))

    def receive(self, announcement: Announcement, at_bag: Floats) -> EdgeLoads:
        classes, tally = announcement.classes, EdgeLoads()
        shares = self.shares[classes] / announcement.share
        offers: dict[Routes, int] = {}
        offer = [offers.setdefault(self.interior.specifics[at], len(offers)) for at in classes]
        hearing, by_offer = self.bgp.from_tops(self.id), np.bincount(offer, shares).astype(float)
        on_link, arrived, stuck = hearing.follow(self.down, list(offers), by_offer, at_bag)
        tally.add(self.down, on_link / self.fabric.uplinks.gbps)
        for at in np.flatnonzero(stuck[offer].any(axis=1)):
            lost = at_bag * shares[at] * stuck[offer[at]]
            tally.drops.append(self._follow_aggregate(classes[at], lost, tally))
        at_tops = np.zeros((len(self.shares), self.up.receivers))
        at_tops[classes] = arrived[offer] * shares[:, None]
        self.interior.receive(at_tops, tally)
        return tally

    def _follow_aggregate(self, leaf_class: int, lost: Floats, tally: EdgeLoads) -> Drop:
        """With no longer match, traffic follows the aggregate to a top switch's discard route."""
        on_link, at_tops = self._at_bag(self.interior.aggregate).forward(lost)
        tally.add(self.down, on_link / self.fabric.uplinks.gbps)
        tops, bags = self.fabric.uplinks.devices
        return Drop(
            devices=tops.start + np.flatnonzero(at_tops),
            leaves=self.interior.classes[leaf_class],
            share=float(lost.sum()),
            behind_aggregate=True,
            attractors=bags.start + np.flatnonzero(lost),
        )
