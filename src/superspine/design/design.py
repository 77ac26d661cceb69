"""A network together with the plans that follow from it."""

from dataclasses import dataclass
from functools import cached_property

from superspine.base.findings import Finding
from superspine.design.addresses import AddressPlan, plan_addresses
from superspine.design.buffers import BufferPlan, plan_buffers
from superspine.design.build import build_network
from superspine.design.channels import Channels, plan_channels
from superspine.design.costs import Tariff, WholeCost
from superspine.design.line_systems import Line, line_of
from superspine.design.lock.allocator import Allocator
from superspine.design.parts import Part, count_parts
from superspine.design.racks import Rack, plan_racks
from superspine.network.network import FibreRoute, Network
from superspine.network.selectors import check_risks
from superspine.spec.inputs import Inputs


@dataclass(frozen=True, eq=False)
class Design:
    inputs: Inputs
    network: Network
    addresses: AddressPlan
    racks: list[Rack]
    lock_findings: list[Finding]

    @cached_property
    def buffers(self) -> BufferPlan:
        return plan_buffers(self.network)

    @cached_property
    def channels(self) -> Channels:
        return plan_channels(self.network, self.inputs.lock)

    @cached_property
    def lines(self) -> dict[FibreRoute, Line]:
        routes = [route for span in self.network.spans for route in span.routes]
        return {route: line_of(self.network, self.channels, route) for route in routes}

    @cached_property
    def parts(self) -> dict[Part, int]:
        return count_parts(self.network, self.lines)

    @property
    def power_w(self) -> float:
        return sum(part.power_w * count for part, count in self.parts.items())

    @property
    def tariff(self) -> Tariff:
        return Tariff.of(self.network.region)

    @cached_property
    def cost(self) -> WholeCost:
        return self.tariff.whole(self.parts)


def design_region(inputs: Inputs) -> Design:
    allocator = Allocator(inputs)
    network = build_network(inputs, allocator)
    check_risks(network)
    addresses, racks = plan_addresses(network, allocator), plan_racks(network, allocator)
    return Design(inputs, network, addresses, racks, allocator.findings)
