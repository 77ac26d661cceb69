"""The routing of a network in any state. A change recomputes only what it touches."""

from collections.abc import Callable, Collection, Sequence
from functools import cached_property

import numpy as np

from superspine.base.arrays import Ints, joined
from superspine.network.network import Network, Trunk
from superspine.network.traffic import Traffic
from superspine.routing.arithmetic import AS_BUILT, Effect, make_arithmetic
from superspine.routing.backbone import Backbones
from superspine.routing.bgp import trunk_arcs
from superspine.routing.carried import Carried
from superspine.routing.clos import Clos
from superspine.routing.dsf import Dsf
from superspine.routing.endpoint import Endpoint
from superspine.routing.existing import Opaque
from superspine.routing.forms import make_policy
from superspine.routing.interior import Interior
from superspine.routing.kernels import components
from superspine.routing.paths import Flow, Paths
from superspine.routing.policy import Policy
from superspine.routing.state import NONE, Links, Slowed, State
from superspine.routing.tiers import TierPolicy
from superspine.spec.traffic import Edge

INTERIORS: dict[str, Callable[[TierPolicy, int, list[Links]], Interior]] = {
    "nsf": Clos,
    "leaf-spine": Clos,
    "dsf": Dsf,
    "existing": Opaque,
}

# What a fabric with no GPUs counts for, in choosing the larger part of a region that has split.
STORAGE_GPUS = 1e-6


class Engine:
    """`Engine(network)` is the design as its switches will run it."""

    def __init__(
        self, network: Network, policy: Policy | None = None, effects: Collection[Effect] = AS_BUILT
    ) -> None:
        self.network, self.policy = network, policy or make_policy(network)
        self.bgp = TierPolicy(network, self.policy, make_arithmetic(network, self.policy, effects))
        self._healthy_state = State.healthy(network)
        self.backbones = Backbones(self._healthy_state, self.policy)
        trunks = [fabric.uplinks for fabric in network.fabrics]
        self._uplinks = [trunk_arcs(network, own, self._healthy_state.links[own]) for own in trunks]

    @cached_property
    def healthy(self) -> "Routed":
        state = self._healthy_state
        endpoints = [self._endpoint(state, at, None) for at in range(len(self.network.fabrics))]
        return Routed(self, state, endpoints)

    @cached_property
    def exact(self) -> "Engine":
        """The same policy with exact weights."""
        return Engine(self.network, self.policy, effects=())

    def change(self, before: "Routed", state: State) -> "Routed":
        """Route `state`, which follows from that of `before`."""
        changed = {t for t, links in state.links.items() if links is not before.state.links[t]}
        endpoints = list(before.endpoints)
        for at, fabric in enumerate(self.network.fabrics):
            if not changed.isdisjoint(fabric.tiers):
                endpoints[at] = self._endpoint(state, at, None)
            elif fabric.uplinks in changed:
                endpoints[at] = self._endpoint(state, at, endpoints[at])
        return Routed(self, state, endpoints, before, changed)

    def _endpoint(self, state: State, at: int, same_inside: Endpoint | None) -> Endpoint:
        fabric = self.network.fabrics[at]
        links = state.links[fabric.uplinks]
        uplinks = self._uplinks[at].with_links(links.live, links.undrained)
        if same_inside is not None:
            return Endpoint(self.bgp, at, same_inside.interior, uplinks)
        kind = INTERIORS[fabric.shape.spec.kind]
        interior = kind(self.bgp, at, [state.links[tier] for tier in fabric.tiers])
        return Endpoint(self.bgp, at, interior, uplinks)


class Routed:
    """One state, on which any traffic can be carried. Each result is worked out on first use."""

    def __init__(
        self,
        engine: Engine,
        state: State,
        endpoints: list[Endpoint],
        before: "Routed | None" = None,
        changed: Collection[Trunk] = (),
    ) -> None:
        self.engine, self.network = engine, engine.network
        self.state, self.endpoints = state, endpoints
        self._before, self._changed = before, set(changed)
        earlier = before.paths if before else None
        self.paths: Paths = Paths(engine.bgp, engine.backbones, state, endpoints, earlier)
        self._flows: dict[Edge, Flow] = {}
        self._carried: dict[Traffic, Carried] = {}

    def after(
        self, failed: Ints = NONE, drained: Ints = NONE, slowed: Sequence[Slowed] = ()
    ) -> "Routed":
        return self.engine.change(self, self.state.after(failed, drained, slowed))

    def under(self, engine: Engine) -> "Routed":
        """The same state with another policy or arithmetic."""
        return engine.healthy.after(self.state.failed, self.state.drained, self.state.slowed)

    @cached_property
    def exact(self) -> "Routed":
        """The same state with exact weights. It has the same routes, and so the same drops."""
        return self.under(self.engine.exact)

    def flow(self, edge: Edge) -> Flow:
        if edge not in self._flows:
            before = self._before
            if before and not self._differs(before, edge):
                self._flows[edge] = before.flow(edge)
            else:
                self._flows[edge] = self.paths.flow(edge)
        return self._flows[edge]

    def _differs(self, before: "Routed", edge: Edge) -> bool:
        for end in edge:
            if self.endpoints[end] is not before.endpoints[end]:
                return True
        return not self._changed.isdisjoint(before.flow(edge).spans)

    def works_inside(self, fabric: int) -> bool:
        """Whether any leaf has a link left. Of an existing fabric, that is not known."""
        tiers = self.network.fabrics[fabric].tiers
        return bool(tiers and self.state.links[tiers[0]].live.any())

    def carry(self, traffic: Traffic) -> Carried:
        if traffic not in self._carried:
            before = self._before.carry(traffic) if self._before else None
            self._carried[traffic] = Carried(self, traffic, before)
        return self._carried[traffic]

    @property
    def carried(self) -> Carried:
        """The region's own traffic."""
        return self.carry(self.network.traffic)

    @property
    def ring(self) -> Carried:
        return self.carry(self.network.ring)

    @property
    def ring_gbps(self) -> float | None:
        return self.ring.gbps_left

    @cached_property
    def _groups(self) -> list[int]:
        """For each fabric, a number that it shares with all that cables join it to."""
        network = self.network
        # BAG switches are the first devices. Each fabric becomes one more node after them.
        first_fabric = network.sites[-1].devices.stop
        a: list[Ints] = []
        b: list[Ints] = []
        live: list[Ints] = []
        for at, endpoint in enumerate(self.endpoints):
            arcs = endpoint.up
            a.append(np.full(len(arcs.live), first_fabric + at))
            b.append(arcs.sender + endpoint.fabric.uplinks.devices[1].start)
            live.append(arcs.live * endpoint.live_tops[arcs.receiver])
        for trunk in network.span_trunks:
            a.append(network.bundles.a[trunk.bundles])
            b.append(network.bundles.b[trunk.bundles])
            live.append(self.state.links[trunk].live)
        groups = components(first_fabric + len(self.endpoints), joined(a), joined(b), joined(live))
        return list(groups[first_fabric:].tolist())

    def _largest_group(self, fabrics: Sequence[int]) -> tuple[int, ...]:
        """Those of them that are joined and have the most GPUs; ties go to the first."""
        groups: dict[int, list[int]] = {}
        for at in fabrics:
            if self.endpoints[at].is_live:
                groups.setdefault(self._groups[at], []).append(at)

        def gpus(group: list[int]) -> float:
            return sum(self.endpoints[at].live_gpus or STORAGE_GPUS for at in group)

        return tuple(max(groups.values(), key=gpus, default=[]))

    @cached_property
    def members(self) -> tuple[int, ...]:
        """The fabrics of the region's main part."""
        everything = range(len(self.endpoints))
        for traffic, carried in self._carried.items():
            whole = not carried.loses_fabric and not carried.drops_traffic
            if whole and len(traffic.joined) == len(everything) > 1:
                return tuple(everything)
        return self._largest_group(everything)

    def joined_among(self, fabrics: Sequence[int]) -> tuple[int, ...]:
        """Those in the main part; or, if none is, the largest group that they form elsewhere."""
        return tuple(at for at in fabrics if at in self.members) or self._largest_group(fabrics)

    @property
    def cut_off(self) -> list[int]:
        return sorted(set(range(len(self.endpoints))).difference(self.members))

    @property
    def gpus_cut_off(self) -> int:
        return self.network.gpus - sum(self.endpoints[at].live_gpus for at in self.members)
