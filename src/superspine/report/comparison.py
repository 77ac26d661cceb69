"""Several designs side by side."""

import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

from superspine.analysis.study import Study
from superspine.base import progress
from superspine.base.findings import for_each, refusal
from superspine.design.design import design_region
from superspine.report.summary import summarise
from superspine.spec.inputs import Inputs, load_inputs
from superspine.spec.overrides import alternatives

MOST_DESIGNS = 64
COPIED = ("gpus", "switches", "cables", "power_w", "cost", "ring_gbps", "bound_gbps", "findings")


def compare_designs(
    regions: Sequence[Path], vary: Sequence[str], settings: Sequence[str], scheduler: str | None
) -> dict[str, Any]:
    variants = list(product(regions, product(*map(alternatives, vary))))
    if len(variants) > MOST_DESIGNS:
        message = f"that is {len(variants):,} designs, and the limit is {MOST_DESIGNS}"
        raise refusal("limit", message, "Vary fewer values.")
    # Every file is read before any is designed, so that a mistake shows at once.
    inputs = for_each(lambda variant: load_inputs(variant[0], [*settings, *variant[1]]), variants)
    distinct_stems = len({region.stem for region in regions}) == len(regions)
    designs: list[dict[str, Any]] = []
    for (region, changes), own in zip(variants, inputs, strict=True):
        progress.report("Comparing", len(designs), len(variants))
        words = [re.sub(r"^[^=]*\.", "", change) for change in changes]
        if len(regions) > 1 or not changes:
            words.insert(0, region.stem if distinct_stems else str(region))
        head = {"label": " ".join(words), "file": str(region), "set": list(changes)}
        designs.append(head | _figures(own, scheduler))
    return {"designs": designs}


def _figures(inputs: Inputs, scheduler: str | None) -> dict[str, Any]:
    design = design_region(inputs)
    summary = summarise(Study(design, scheduler))
    parts = dict.fromkeys(("switch", "chassis", "card", "optic", "fibre"), 0)
    for part, count in design.parts.items():
        parts[part.kind] += count
    required = [r for r in summary["failures"].values() if r["must_survive"] and r["scenarios"]]
    worst: dict[str, Any] = min(
        required, key=lambda result: result["worst_ring_gbps"] or 0, default={}
    )
    sites = len(inputs.region.sites)
    touched = {"hub-spoke": 1, "ring": min(sites, 2), "mesh": sites}
    availability = summary["availability"]
    return {key: summary[key] for key in COPIED} | {
        "parts": parts,
        "span_links": sum(span["links"] for span in summary["spans"]),
        "worst_ring_gbps": worst.get("worst_ring_gbps"),
        "worst": worst.get("worst"),
        "availability": availability and {k: availability[k] for k in ("share", "low", "high")},
        "sites_touched_by_new_site": touched[inputs.region.backbone.topology],
        "errors": sum(finding["severity"] == "error" for finding in summary["findings"]),
    }
