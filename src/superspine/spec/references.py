"""Checks that span several parts of a region file.

They read the raw data, so that they are reported in the same run as mistakes in single values.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from superspine.base.findings import Finding, listed, suggest
from superspine.spec.document import Document, section
from superspine.spec.origin import KeyPath
from superspine.spec.region import MAX_FABRICS, MAX_SITES


def topology_of(document: Document) -> str:
    return str(section(document.data, "backbone").get("topology") or "hub-spoke").strip().lower()


def check_references(document: Document) -> Iterator[Finding]:
    if 0 < len(section(document.data, "sites")) <= MAX_SITES:
        yield from _check_fabrics(document)
        yield from _check_bags(document)
        yield from _check_spans(document)


def _check_unique(document: Document, paths: list[KeyPath], what: str) -> Iterator[Finding]:
    seen: dict[str, KeyPath] = {}
    for path in paths:
        first = seen.setdefault(str(path[-1]).casefold(), path)
        if first != path:
            line = document.lines.get(first)
            message = f"the {what} name '{path[-1]}' is also used on line {line}"
            hint = "Names must differ in more than letter case, across the whole region."
            yield document.finding(path, "duplicate", message, hint)


def _check_fabrics(document: Document) -> Iterator[Finding]:
    sites = section(document.data, "sites")
    types = section(document.data, "fabric_types")
    paths: list[KeyPath] = []
    for site in sites:
        for name, fabric in section(sites, site, "fabrics").items():
            paths.append(("sites", site, "fabrics", name))
            kind = section(fabric).get("type")
            if types and isinstance(kind, str) and kind not in types:
                message = f"there is no fabric type {kind!r}"
                path = (*paths[-1], "type")
                yield document.finding(path, "unknown-name", message, suggest(kind, types))
    yield from _check_unique(document, [("sites", site) for site in sites], "site")
    yield from _check_unique(document, paths, "fabric")
    if not paths:
        yield document.finding(("sites",), "missing-key", "no site has a fabric", "Add 'fabrics'.")
    if len(paths) > MAX_FABRICS:
        message = f"{len(paths):,} fabrics are more than the limit of {MAX_FABRICS}"
        yield document.finding(("sites",), "limit", message, "Split the region.")


def _check_bags(document: Document) -> Iterator[Finding]:
    for key in ("planes", "per_plane"):
        if section(document.data, "bag").get(key) is not None:
            continue
        sites = section(document.data, "sites")
        without = [site for site in sites if section(sites, site, "bag").get(key) is None]
        if without:
            message = f"'bag.{key}' is missing for {listed(without)}"
            hint = "Set it here or in the site, or let `superspine optimise` choose it."
            yield document.finding(("bag",), "missing-key", message, hint)


def _check_spans(document: Document) -> Iterator[Finding]:
    sites = list(section(document.data, "sites"))
    backbone = section(document.data, "backbone")
    spans = backbone.get("spans") or []
    if not isinstance(spans, list):
        return
    hub = backbone.get("hub")
    sound = hub is None or hub in sites
    if isinstance(hub, str) and not sound:
        message = f"there is no site {hub!r}"
        yield document.finding(("backbone", "hub"), "unknown-name", message, suggest(hub, sites))

    pairs: dict[frozenset[str], KeyPath] = {}
    for index, span in enumerate(spans):
        path = ("backbone", "spans", index, "between")
        ends = section(span).get("between")
        if not isinstance(ends, list) or len(ends) != 2:
            sound = False
            continue
        unknown = [str(end) for end in ends if end not in sites]
        for end in unknown:
            message = f"there is no site {end!r}"
            yield document.finding(path, "unknown-name", message, suggest(end, sites))
        if unknown:
            sound = False
        elif ends[0] == ends[1]:
            yield document.finding(path, "topology", "a span needs two sites", "Change one end.")
        elif frozenset(ends) in pairs:
            line = document.lines.get(pairs[frozenset(ends)])
            message = f"{ends[0]} and {ends[1]} already have a span, on line {line}"
            yield document.finding(path, "duplicate", message, "Give that one more routes.")
        else:
            pairs[frozenset(ends)] = path
    if sound:
        yield from _check_topology(document, sites, pairs)


def _check_topology(
    document: Document, sites: list[str], pairs: dict[frozenset[str], KeyPath]
) -> Iterator[Finding]:
    backbone = section(document.data, "backbone")
    topology = topology_of(document)
    degree = Counter(site for pair in pairs for site in pair)
    at = ("backbone", "spans")
    wanted: list[tuple[str, str]] = []
    if topology == "hub-spoke":
        hub = backbone.get("hub") or max(sites, key=lambda site: degree[site])
        wanted = [(hub, site) for site in sites if site != hub]
        for pair, path in pairs.items():
            if hub not in pair:
                message = f"this span does not touch the hub, {hub}"
                yield document.finding(path, "topology", message, "Use topology: custom.")
    elif topology == "mesh":
        wanted = list(combinations(sites, 2))
    elif topology == "ring":
        expected = min(2, len(sites) - 1)
        wrong = [site for site in sites if degree[site] != expected]
        if wrong or len(_joined(sites[0], list(pairs))) < len(sites):
            message = f"the spans do not form one ring through {listed(wrong or sites)}"
            yield document.finding(at, "topology", message, "Join each site to two neighbours.")
    elif topology == "custom":
        reached = _joined(sites[0], list(pairs))
        if apart := [site for site in sites if site not in reached]:
            message = f"no chain of spans joins {listed(apart)} to {sites[0]}"
            yield document.finding(at, "topology", message, "Add a span.")
    missing = [f"{a} and {b}" for a, b in wanted if frozenset((a, b)) not in pairs]
    if missing:
        message = f"a {topology} backbone needs a span between {listed(missing)}"
        yield document.finding(at, "topology", message, "Add each, or use topology: custom.")


def _joined(site: str, pairs: list[frozenset[str]]) -> set[str]:
    group = {site}
    for _ in pairs:
        group.update(*(pair for pair in pairs if pair & group))
    return group
