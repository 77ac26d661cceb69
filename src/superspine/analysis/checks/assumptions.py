"""The catalogue figures that a design uses, and where each comes from."""

from dataclasses import dataclass, field

from superspine.base.results import NOT_IN_JSON
from superspine.design.kinds import EXISTING_SWITCH
from superspine.network.network import Network
from superspine.spec.catalog.entry import Entry


@dataclass(frozen=True)
class Source:
    item: str
    figure: str
    source: str
    assumed: bool = field(metadata=NOT_IN_JSON)
    entry: Entry = field(metadata=NOT_IN_JSON, repr=False, compare=False)
    """It holds the figure's value."""


def sources_used(network: Network) -> list[Source]:
    catalog = network.catalog
    entries: dict[str, Entry] = {}
    for fabric in network.fabrics:
        spec = fabric.shape.spec
        if spec.gpu and spec.gpu_link_gbps is None:
            entries[spec.gpu] = catalog.gpus[spec.gpu]
    for model in sorted(set(network.devices.model) - {EXISTING_SWITCH}):
        entries[model] = catalog.switches[model]
        entries[catalog.switches[model].chip] = catalog.chips[catalog.switches[model].chip]
    for system in sorted(set(network.devices.os)):
        entries[catalog.platforms[system].title] = catalog.platforms[system]
    for optic in sorted({trunk.optic for trunk in network.trunks}):
        entries[optic] = catalog.optics[optic]
    entries["fibre"] = catalog.fibre
    if any(catalog.optics[trunk.optic].is_coherent for trunk in network.span_trunks):
        entries["line system"] = catalog.line_system
    unused = set() if network.region.racks else {"height"}
    return [
        Source(item, figure, source, entry.is_assumed(figure), entry)
        for item, entry in entries.items()
        for figure, source in entry.sources.items()
        if figure not in unused
    ]
