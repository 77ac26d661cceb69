"""What every target is given, and the settings that all platforms share."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from superspine.base.arrays import Bools, Floats
from superspine.base.findings import Finding, Severity
from superspine.design.design import Design
from superspine.design.kinds import EXISTING_SWITCH
from superspine.design.profiles import Profile, ecn_bytes
from superspine.platforms.frr.arithmetic import frr_scales
from superspine.platforms.macsec import Keys
from superspine.platforms.routers import Port, Router, routers
from superspine.routing.peering import Peerings
from superspine.routing.policy import make_policy
from superspine.spec.origin import KeyPath

File = tuple[str, str | bytes]
"""A path inside the output folder, and its content."""

BFD_INTERVAL_MS = 300
BFD_MULTIPLIER = 3
PORT_MTU_BYTES = 9100

# Assumed: the markings that NICs commonly use.
DATA_DSCP = {3: 26, 4: 34, 5: 42, 2: 18}
LOSSLESS_PRIORITIES = [3, 4, 5, 2]
CONTROL_DSCP = 48
LOSSY_CONTROL_PRIORITY = 6


@dataclass
class Context:
    design: Design
    chosen: Bools
    """The routed devices to write."""
    keys: Keys | None
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)
    checked: set[object] = field(default_factory=set)
    """Kinds of config whose references have been checked."""

    def routers(self, cores: bool = False) -> Iterator[Router]:
        return routers(self.design, self.peerings, self.chosen, cores)

    @cached_property
    def peerings(self) -> Peerings:
        network = self.design.network
        policy = make_policy(network)
        return Peerings(self.design, policy, frr_scales(network, policy))

    def tell(self, severity: Severity, path: KeyPath, code: str, message: str, hint: str) -> None:
        """Add a finding, once."""
        if (code, message) not in self.findings:
            origin = self.design.network.origin
            self.findings[code, message] = origin.finding(path, code, message, hint, severity)

    @cached_property
    def lossless(self) -> list[int]:
        return LOSSLESS_PRIORITIES[: self.design.network.region.lossless.priorities]

    @cached_property
    def dscp_priorities(self) -> dict[int, int]:
        """ACKs carry their flow's marking, and CNPs the control marking."""
        lossy = self.design.network.region.lossless.control_queue == "lossy"
        control = LOSSY_CONTROL_PRIORITY if lossy else self.lossless[-1]
        data = {DATA_DSCP[priority]: priority for priority in self.lossless}
        return data | {CONTROL_DSCP: control}

    def ecn_bytes(self, router: Router) -> tuple[int, int]:
        return ecn_bytes(self.design.network.catalog.chips[router.switch.chip])

    def profile(self, port: Port) -> Profile:
        return self._profiles[port.trunk, port.end]

    @cached_property
    def _profiles(self) -> dict[tuple[object, int | None], Profile]:
        return {(ports.trunk, ports.end): ports.profile for ports in self.design.buffers.port_sets}

    @cached_property
    def _headroom(self) -> Floats:
        return self.design.buffers.totals()[0]

    def pool_bytes(self, router: Router) -> tuple[int, int]:
        """The shared buffer and the headroom of the router's fullest chip."""
        assert router.device is not None
        chips = self.design.buffers.chips_of(slice(router.device, router.device + 1))
        headroom_bytes = int(self._headroom[chips].max())
        memory_bytes = self.design.network.catalog.chips[router.switch.chip].buffer_bytes
        return max(memory_bytes - headroom_bytes, 0), headroom_bytes

    def lacks_key(self, port: Port) -> bool:
        """Such a port is written shut, as nothing else surely keeps it from running in clear."""
        return port.trunk.macsec and self.keys is None

    def need_keys(self) -> None:
        if self.keys is None:
            hint = "Set SUPERSPINE_MACSEC_CKN and SUPERSPINE_MACSEC_CAK, or give --macsec-keys."
            message = "no MACsec key was given, so the ports of encrypted spans are shut down"
            self.tell("warning", ("backbone", "macsec"), "no-macsec-key", message, hint)

    def cannot_express(self, router: Router, platform: str) -> None:
        """Report what only FRR's route maps can do."""
        for send in (send for group in router.peering.groups for send in group.sends):
            if send.gate:
                effect = "its top switches advertise the aggregate while any leaf is left"
                message = f"{platform} has no public syntax for the graded gate, so {effect}"
                hint = "Check it with --set routing.aggregation=always. gates.csv has the grades."
                self.tell("warning", ("routing", "aggregation"), "not-expressible", message, hint)
            if send.bottleneck:
                message = f"{platform} cannot express 'bottleneck', and sends the sum"
                hint = "Check the design with --set routing.across_spans=sum."
                self.tell("warning", ("routing", "across_spans"), "not-expressible", message, hint)
            if send.scales and self._has_ceiling:
                message = (
                    f"{platform} cannot rescale, so sums would overflow the design's FRR switches"
                )
                hint = "Use one of the two kinds of system throughout, or 'weights: bag-only'."
                self.tell("warning", ("routing", "weights"), "not-expressible", message, hint)

    @cached_property
    def _has_ceiling(self) -> bool:
        network = self.design.network
        models = set(network.devices.model) - {EXISTING_SWITCH}
        return any(network.catalog.switches[model].abilities.bandwidth_ceiling for model in models)


class GateTable:
    """The gate's values, for platforms that have no command for it."""

    def __init__(self) -> None:
        self.rows: list[str] = []

    def add(self, router: Router) -> None:
        for send in (send for group in router.peering.groups for send in group.sends):
            if send.gate:
                gate = send.gate
                sizes = f"{gate.children * gate.links},{gate.links},{gate.grades}"
                self.rows.append(f"{router.name},{send.prefixes.block},{sizes}\n")

    def files(self) -> Iterator[File]:
        if self.rows:
            heading = "device,aggregate,paths_when_whole,lost_paths_per_prepend,most_prepends\n"
            yield "gates.csv", heading + "".join(self.rows)
