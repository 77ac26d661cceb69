"""`--set` on a region. Another topology gets spans that are derived from the file's."""

from collections.abc import Iterable
from itertools import combinations, product
from typing import Any

from superspine.base.findings import InputError, listed
from superspine.base.units import parse_length_m
from superspine.spec.document import Document, section
from superspine.spec.overrides import apply_override
from superspine.spec.references import topology_of
from superspine.spec.region import MAX_SITES

Known = dict[frozenset[str], tuple[float, dict[str, Any]]]
OF_ITS_FIBRE = ("routes", "capacity", "backup_distance")


def apply_settings(document: Document, settings: Iterable[str]) -> None:
    """To a region. What goes wrong is added to the document's problems."""
    topology = topology_of(document)
    for setting in settings:
        try:
            apply_override(document, setting)
        except InputError as error:
            document.problems.extend(error.findings)
    if topology_of(document) != topology:
        _reshape(document)


def _reshape(document: Document) -> None:
    """A new span is assumed to follow the shortest chain of written ones."""
    backbone, sites = section(document.data, "backbone"), list(section(document.data, "sites"))
    if ("backbone", "spans") in document.overrides or not 1 < len(sites) <= MAX_SITES:
        return
    try:
        written: Known = {
            frozenset(span["between"]): (_length_m(span), span) for span in backbone["spans"]
        }
    except (KeyError, TypeError, ValueError):
        return  # Validation reports these.

    hub = backbone.get("hub") or sites[0]
    pairs = {
        "hub-spoke": [(hub, site) for site in sites if site != hub],
        "mesh": list(combinations(sites, 2)),
        "ring": list(zip(sites, sites[1:] + sites[: len(sites) > 2], strict=False)),
    }.get(topology_of(document), [])
    chains = _shortest_chains(written, sites)
    if not pairs or hub not in sites or any(frozenset(pair) not in chains for pair in pairs):
        return

    backbone["spans"], assumed = [], []
    for pair in pairs:
        length_m, span = written.get(frozenset(pair)) or chains[frozenset(pair)]
        if frozenset(pair) not in written:
            alike = {key: value for key, value in span.items() if key not in OF_ITS_FIBRE}
            span = alike | {"between": list(pair), "distance": f"{length_m:.2f}m"}
            assumed.append(",".join(pair))
        backbone["spans"].append(span)
    origin = document.overrides.get(("backbone", "topology"), document.file)
    document.overrides["backbone", "spans"] = origin
    if assumed:
        message = f"the spans {listed(assumed)} are assumed to follow the fibre of written ones"
        hint = "Write them in a file of their own to give their true lengths."
        note = document.finding(("backbone", "spans"), "assumed-spans", message, hint, "note")
        document.notes.append(note)


def _length_m(span: dict[str, Any]) -> float:
    lengths = [route["length"] for route in section(span, "routes").values()]
    return min(map(parse_length_m, lengths or [span["distance"]]))


def _shortest_chains(written: Known, sites: list[str]) -> Known:
    """Floyd and Warshall's method. A chain takes its settings from its longer part."""
    chains = dict(written)
    for via, (a, b) in product(sites, combinations(sites, 2)):
        first, second = chains.get(frozenset((a, via))), chains.get(frozenset((via, b)))
        if first and second:
            longer = max(first, second, key=lambda part: part[0])
            chain = (first[0] + second[0], longer[1])
            best = chains.get(frozenset((a, b)), chain)
            chains[frozenset((a, b))] = min(best, chain, key=lambda part: part[0])
    return chains
