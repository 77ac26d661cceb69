"""The catalogue figures that a design uses, and where each comes from."""

from dataclasses import dataclass

from superspine.design.fabrics import EXISTING_SWITCH
from superspine.network.network import Network
from superspine.spec.catalog.hardware import Entry


@dataclass(frozen=True)
class Source:
    item: str
    figure: str
    source: str

    @property
    def assumed(self) -> bool:
        return self.source.startswith("assumed")


def sources_used(network: Network) -> list[Source]:
    catalog = network.catalog
    entries: dict[str, Entry] = {}
    for fabric in network.fabrics:
        spec = network.region.fabric_types[fabric.type]
        if spec.gpu_link_gbps is None:
            entries[spec.gpu] = catalog.gpus[spec.gpu]
    for model in sorted(set(network.devices.model) - {EXISTING_SWITCH}):
        entries[model] = catalog.switches[model]
        entries[catalog.switches[model].chip] = catalog.chips[catalog.switches[model].chip]
    for optic in sorted({trunk.optic for trunk in network.trunks}):
        entries[optic] = catalog.optics[optic]
    entries["fibre"] = catalog.fibre
    return [
        Source(item, figure, source)
        for item, entry in entries.items()
        for figure, source in entry.sources.items()
    ]
