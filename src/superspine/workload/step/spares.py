"""How many domains, racks and GPUs a job takes, with its spares."""

import math
from dataclasses import dataclass

from superspine.workload.step.layers import nvlink_gpus
from superspine.workload.step.workload import Workload

RACK_RESERVE, HOST_RESERVE = 0.02, 0.05


@dataclass(frozen=True)
class Provision:
    domain_gpus: int
    active_gpus: int
    """Of each domain."""
    domains: int
    reserve_domains: int
    rack_gpus: int

    @property
    def gpus(self) -> int:
        return (self.domains + self.reserve_domains) * self.domain_gpus

    @property
    def racks(self) -> int:
        return math.ceil(self.gpus / self.rack_gpus)

    @property
    def active_share(self) -> float:
        return self.active_gpus / self.domain_gpus


def provision(workload: Workload) -> Provision:
    spares, hardware = workload.job.spares, workload.hardware
    domain = spares.domain or hardware.domain
    active = spares.active or (nvlink_gpus(workload) if domain == hardware.domain else domain)
    if active > domain:
        message = f"a domain of {domain} GPUs cannot run {active}"
        raise workload.origin.refusal(("spares", "active"), "bad-value", message, "Lower it.")
    usual = RACK_RESERVE if domain > 8 else HOST_RESERVE
    domains = math.ceil(workload.job.gpus / active)
    reserve = math.ceil(round(domains * (usual if spares.reserve is None else spares.reserve), 9))
    return Provision(domain, active, domains, reserve, hardware.rack)
