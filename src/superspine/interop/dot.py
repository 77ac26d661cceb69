"""A Graphviz drawing: every switch of a small region, or the sites and fabrics of a large one."""

from collections.abc import Iterator

from superspine.base.arrays import indices
from superspine.base.units import show_gbps, show_length
from superspine.network.network import Network
from superspine.platforms.context import Context, File

MOST_BUNDLES = 1000


def files(context: Context) -> Iterator[File]:
    """Names hold no quote or backslash, so putting them in quotes is enough."""
    network = context.design.network
    whole = len(network.bundles.a) <= MOST_BUNDLES
    lines = ["graph region {", "  rankdir=BT", "  node [shape=box, style=rounded]"]
    for at, site in enumerate(network.sites):
        fabrics = [fabric for fabric in network.fabrics if fabric.site == at]
        names = [f"{site.name} BAG", *(fabric.name for fabric in fabrics)]
        if whole:
            parts = [site.devices, *(fabric.devices for fabric in fabrics)]
            names = [name for part in parts for name in network.devices.name[part]]
        lines += [f'  subgraph "cluster {site.name}" {{', f'    label="{site.name}"']
        lines += [*(f'    "{name}"' for name in names), "  }"]
    edges = _bundles(network) if whole else _trunks(network)
    lines += [f'  "{a}" -- "{b}" [label="{label}"]' for a, b, label in edges]
    yield "region.dot", "\n".join([*lines, "}", ""])


def _bundles(network: Network) -> Iterator[tuple[str, str, str]]:
    names, bundles = network.devices.name, network.bundles
    for trunk in network.trunks:
        for at in indices(trunk.bundles):
            yield names[bundles.a[at]], names[bundles.b[at]], f"{bundles.links[at]} x {trunk.gbps}G"


def _trunks(network: Network) -> Iterator[tuple[str, str, str]]:
    for fabric in network.fabrics:
        yield fabric.name, f"{network.sites[fabric.site].name} BAG", show_gbps(fabric.uplink_gbps)
    for span in network.spans:
        a, b = span.spec.between
        yield f"{a} BAG", f"{b} BAG", f"{show_gbps(span.gbps)}, {show_length(span.spec.longest_m)}"
