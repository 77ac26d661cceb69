"""PFC headroom and XON for every lossless port, and their sum on each chip."""

from dataclasses import dataclass

import numpy as np

from superspine.base.arrays import Floats, Ints, ceil_div
from superspine.design.ports import gpu_links
from superspine.design.profiles import Profile, make_profile
from superspine.network.cages import dealing_order, links_per_cage
from superspine.network.network import Network, Trunk

# Fixed steps, so that a new length elsewhere never changes a live port's profile.
PROFILE_STEPS_M = (
    *(50, 100, 300, 500),
    *(1000 * km for km in (1, 2, 3, 10, 20, 40, 60, 80, 100, 120, 160, 200, 300, 500, 750, 1000)),
)


@dataclass(frozen=True, eq=False)
class PortSet:
    """Lossless ports that share a profile: one end of a trunk, or a fabric's GPU ports."""

    trunk: Trunk
    """For GPU ports, the tier above them."""
    end: int | None
    """None for GPU ports."""
    devices: slice
    chips: Ints
    """How many of the ports each chip of those devices has."""
    profile: Profile


@dataclass(frozen=True, eq=False)
class BufferPlan:
    network: Network
    port_sets: list[PortSet]
    first_chip: Ints
    """Numbers the region's chips: a device's start here. The last item is the total."""

    def chips_of(self, devices: slice) -> slice:
        return slice(self.first_chip[devices.start], self.first_chip[devices.stop])

    def totals(self, port_sets: list[PortSet] | None = None) -> tuple[Floats, Floats, Floats]:
        """For each chip: all headroom, all XOFF thresholds, and the largest threshold."""
        headroom, xoff, largest = np.zeros((3, self.first_chip[-1]))
        for ports in self.port_sets if port_sets is None else port_sets:
            at = self.chips_of(ports.devices)
            queues = ports.chips * self.network.region.lossless.priorities
            headroom[at] += queues * ports.profile.headroom_bytes
            xoff[at] += queues * ports.profile.xoff_bytes
            largest[at] = np.maximum(largest[at], (queues > 0) * ports.profile.xoff_bytes)
        return headroom, xoff, largest

    def memory_bytes(self, ports: PortSet) -> int:
        return self.network.catalog.chips[ports.profile.chip].buffer_bytes

    def at_length(self, ports: PortSet, length_m: float) -> PortSet:
        profile = make_profile(
            self.network.catalog, ports.profile.chip, ports.profile.gbps, length_m
        )
        return PortSet(ports.trunk, ports.end, ports.devices, ports.chips, profile)

    def overflowing(self, port_sets: list[PortSet]) -> list[PortSet]:
        """Sets with a port on a chip that cannot hold its headroom and let one queue fill."""
        headroom, _, largest = self.totals(port_sets)
        needed = headroom + largest

        def most_needed_bytes(ports: PortSet) -> float:
            return float(needed[self.chips_of(ports.devices)][ports.chips > 0].max())

        return [own for own in port_sets if most_needed_bytes(own) > self.memory_bytes(own)]


def plan_buffers(network: Network) -> BufferPlan:
    per_card = [network.catalog.switches[model].chips for model in network.devices.model]
    first_chip = np.cumsum([0, *(per_card * np.maximum(network.devices.cards, 1))])
    port_sets = []
    for trunk in network.trunks:
        for end in (0, 1) if trunk.has_pfc else ():
            if network.borders_at(trunk, end):
                continue
            devices, cages = network.device_at(trunk.cables, end), network.cables.cage[end]
            port_sets.append(_ports(network, trunk, end, devices, cages[trunk.cables], trunk.gbps))
    for fabric in network.fabrics:
        if fabric.shape.opaque:
            continue
        leaves, tier = fabric.row(fabric.shape.leaves), fabric.tiers[0]
        switch = network.switch(leaves.start)
        links, gbps = gpu_links(fabric.shape, network.catalog)
        lanes = links_per_cage(switch, network.catalog.optics[tier.optic], gbps)
        order = dealing_order(switch, int(network.devices.cards[leaves.start]))
        cages = order[np.arange(fabric.shape.leaf_gpus.max() * links) // lanes]
        devices = np.repeat(np.arange(leaves.start, leaves.stop), len(cages))
        all_cages = np.tile(cages, fabric.shape.leaves.count)
        port_sets.append(_ports(network, tier, None, devices, all_cages, gbps))

    # Where rounding up alone would overflow a chip, its ports keep their true lengths.
    rounded = BufferPlan(network, port_sets, first_chip)
    tight = rounded.overflowing(port_sets)
    exact = [rounded.at_length(s, s.trunk.length_m) if s in tight else s for s in port_sets]
    return BufferPlan(network, exact, first_chip)


def _ports(
    network: Network, trunk: Trunk, end: int | None, devices: Ints, cages: Ints, gbps: int
) -> PortSet:
    row = trunk.devices[end or 0]
    switch = network.switch(row.start)
    per_device = switch.chips * max(int(network.devices.cards[row.start]), 1)
    card, port = np.divmod(cages, switch.cages)
    chip = card * switch.chips + port // ceil_div(switch.cages, switch.chips)
    chips = np.bincount(
        (devices - row.start) * per_device + chip, minlength=(row.stop - row.start) * per_device
    )
    length_m = max(trunk.length_m, network.catalog.chips[switch.chip].headroom.min_length_m)
    step_m = next((step for step in PROFILE_STEPS_M if step >= length_m), length_m)
    return PortSet(trunk, end, row, chips, make_profile(network.catalog, switch.chip, gbps, step_m))
