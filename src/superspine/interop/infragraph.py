"""A reduced InfraGraph model: one node for each fabric and for each site's BAG layer.

InfraGraph's loader does not finish on thousands of nodes.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator

from superspine.platforms.context import Context, File


def files(context: Context) -> Iterator[File]:
    network = context.design.network
    # InfraGraph reads dots and brackets in a name as structure.
    sites = [f"bag{s.number}_{re.sub('[.-]', '_', s.name)}" for s in network.sites]
    fabrics = [f"fabric{f.number}_{re.sub('[.-]', '_', f.name)}" for f in network.fabrics]
    joins = [
        (name, sites[f.site], f.uplinks) for name, f in zip(fabrics, network.fabrics, strict=True)
    ]
    for span in network.spans:
        joins += [(sites[span.sites[0]], sites[span.sites[1]], trunk) for trunk in span.trunks]

    ports: Counter[str] = Counter()
    between: Counter[tuple[str, str]] = Counter()
    links, edges = [], []
    for a, b, trunk in joins:
        name = f"{a}_to_{b}"
        if between[a, b]:
            name += f"_{between[a, b] + 1}"
        between[a, b] += 1
        physical = {
            "bandwidth": {
                "choice": "gigabits_per_second",
                "gigabits_per_second": trunk.links * trunk.gbps,
            },
            "latency": {
                "choice": "us",
                "us": trunk.length_m * network.catalog.fibre.delay_ns_per_m / 1e3,
            },
        }
        links.append({"name": name, "description": trunk.name, "physical": physical})
        ends = [{"instance": f"{node}[0]", "component": f"port[{ports[node]}]"} for node in (a, b)]
        edges.append({"ep1": ends[0], "ep2": ends[1], "link": name, "scheme": "one2one"})
        ports.update((a, b))
    model = {
        "name": network.region.name,
        "description": "Reduced: each fabric and each BAG layer is one switch.",
        "devices": [_switch(name, count) for name, count in ports.items()],
        "instances": [{"name": name, "device": name, "count": 1} for name in ports],
        "links": links,
        "edges": edges,
    }
    yield "infragraph.json", json.dumps(model, indent=1) + "\n"


def _switch(name: str, ports: int) -> dict[str, object]:
    edge = {"ep1": {"component": "asic"}, "ep2": {"component": "port"}, "link": "ic"}
    return {
        "name": name,
        "components": [
            {"name": "asic", "choice": "switch", "count": 1},
            {"name": "port", "choice": "port", "count": ports},
        ],
        "links": [{"name": "ic"}],
        "edges": [edge | {"scheme": "many2many"}],
    }
