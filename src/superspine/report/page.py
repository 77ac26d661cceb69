"""report.html: one file that needs no network and runs no script."""

from collections import Counter

import polars as pl

from superspine.analysis.checks.assumptions import sources_used
from superspine.analysis.checks.buffers import ChipBudget, chip_budgets
from superspine.analysis.checks.latency import round_trips
from superspine.analysis.study import Study
from superspine.design.profiles import Profile
from superspine.design.tables import bom_table
from superspine.report import drawings
from superspine.report.rendering import render
from superspine.report.summary import summarise


def render_report(study: Study) -> str:
    network, design = study.network, study.design
    bom = bom_table(design)
    parts = bom.group_by("kind", "part").agg(
        pl.col("quantity", "power_w", "cost").sum(), pl.col("unit_price").first()
    )
    profiles: Counter[Profile] = Counter()
    for ports in design.buffers.port_sets:
        profiles[ports.profile] += int(ports.chips.sum())
    return render(
        "report.html",
        s=summarise(study),
        region=network.region,
        traffic=network.traffic,
        trips=round_trips(network, network.traffic),
        counts=Counter(finding.severity for finding in study.findings),
        findings=study.findings,
        map=drawings.site_map(network),
        curve=drawings.availability_curve(study),
        wirings=drawings.wirings(network),
        shapes={fabric.type: fabric.shape for fabric in network.fabrics},
        profiles=sorted(profiles.items()),
        budgets=_distinct(chip_budgets(design.buffers)),
        parts=parts.sort("kind", "part").to_dicts(),
        sources=sources_used(network),
    )


def _distinct(budgets: list[ChipBudget]) -> list[ChipBudget]:
    """Like fabrics have like budgets; the fullest chips come first."""
    kept = {(b.chip, b.headroom_bytes, b.xoff_bytes): b for b in reversed(budgets)}
    return sorted(kept.values(), key=lambda b: -(b.headroom_bytes + b.xoff_bytes) / b.memory_bytes)
