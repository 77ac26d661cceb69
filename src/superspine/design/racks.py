"""A rack and a unit for each BAG switch. A rack stands in one hall, on one power feed."""

from dataclasses import dataclass, field

from superspine.design.lock.allocator import Allocator
from superspine.design.parts import bag_power_w
from superspine.network.network import Network, Site
from superspine.spec.region import Racks


@dataclass
class Rack:
    site: Site
    number: int
    hall: int
    feed: int
    height_units: int
    """Of each of its switches."""
    power_w: float = 0
    switches: dict[int, int] = field(default_factory=dict)
    """By each one's lowest unit, from 1."""

    @property
    def name(self) -> str:
        return f"{self.site.name}-r{self.number:02}"

    def has_room_at(self, unit: int, units: int) -> bool:
        clear = all(abs(unit - taken) >= self.height_units for taken in self.switches)
        return clear and unit + self.height_units - 1 <= units


def plan_racks(network: Network, allocator: Allocator) -> list[Rack]:
    spec = network.region.racks
    if spec is None:
        return []
    return [rack for site in network.sites for rack in _Racker(network, site, spec).fill(allocator)]


class _Racker:
    def __init__(self, network: Network, site: Site, spec: Racks) -> None:
        self.network, self.site, self.spec = network, site, spec
        self.power_w = bag_power_w(network, site)
        self.height_units = self._height_units()
        self.racks: dict[int, Rack] = {}

    def _height_units(self) -> int:
        model, origin = self.site.model, self.network.origin
        height = self.network.catalog.switches[model].height_units
        if height is None:
            message = f"no figure was found for the height of {model}, which `racks` needs"
            hint = f"Give catalog.switches.{model}.height, in rack units."
            raise origin.refusal(("racks",), "missing-figure", message, hint)
        if height > self.spec.units:
            message = f"{model} takes {height} units, and a rack has {self.spec.units}"
            hint = "Use taller racks, or more BAG switches in a smaller chassis."
            raise origin.refusal(("racks", "units"), "rack-too-small", message, hint)
        return height

    def fill(self, allocator: Allocator) -> list[Rack]:
        devices, locked = self.network.devices, allocator.lock.sites.get(self.site.name)
        held = locked.racks if locked else {}
        unplaced = []
        for device in self.power_w:
            if devices.default_name[device] not in held:
                unplaced.append(device)
                continue
            number, unit = held[devices.default_name[device]]
            rack = self.racks.get(number) or self._rack(number, device)
            if self._suits(rack, device) and rack.has_room_at(unit, self.spec.units):
                self._put(rack, unit, device)
            else:
                message = f"{devices.name[device]} no longer fits at unit {unit} of {rack.name}"
                allocator.conflict(("racks",), message, "Keep the racks and the chassis.")
                unplaced.append(device)
        last_held = max((number for number, _ in held.values()), default=0)
        for device in sorted(unplaced, key=lambda own: (devices.hall[own], devices.feed[own])):
            self._place(device, last_held)
        return [self.racks[number] for number in sorted(self.racks)]

    def _rack(self, number: int, device: int) -> Rack:
        devices = self.network.devices
        hall, feed = int(devices.hall[device]), int(devices.feed[device])
        return Rack(self.site, number, hall, feed, self.height_units)

    def _suits(self, rack: Rack, device: int) -> bool:
        devices = self.network.devices
        return (rack.hall, rack.feed) == (devices.hall[device], devices.feed[device])

    def _put(self, rack: Rack, unit: int, device: int) -> None:
        rack.switches[unit] = device
        rack.power_w += self.power_w[device]
        self.racks[rack.number] = rack

    def _place(self, device: int, last_held: int) -> None:
        """As low as it goes, in the first rack that has the room and the power."""
        for rack in self.racks.values():
            powered = rack.power_w + self.power_w[device] <= self.spec.power_w
            for unit in range(1, self.spec.units + 1) if powered else ():
                if self._suits(rack, device) and rack.has_room_at(unit, self.spec.units):
                    self._put(rack, unit, device)
                    return
        self._put(self._rack(max([last_held, *self.racks]) + 1, device), 1, device)
