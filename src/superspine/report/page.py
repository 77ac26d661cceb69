"""report.html: one file that needs no network and runs no script."""

from collections import Counter

from superspine.analysis.checks.buffers import ChipBudget, chip_budgets
from superspine.analysis.checks.latency import round_trips
from superspine.analysis.study import Study
from superspine.design.profiles import Profile
from superspine.report import drawings
from superspine.report.bills import bills_by_site, whole_bill
from superspine.report.figures import catalogue_figures, fixed_figures
from superspine.report.margins import span_margins
from superspine.report.rendering import render
from superspine.report.summary import summarise


def render_report(study: Study) -> str:
    network, design = study.network, study.design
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
        margins=span_margins(study),
        bills=bills_by_site(design),
        whole_bill=whole_bill(design),
        figures=catalogue_figures(network),
        fixed_figures=list(fixed_figures(design)),
    )


def _distinct(budgets: list[ChipBudget]) -> list[ChipBudget]:
    """Like fabrics have like budgets; the fullest chips come first."""
    kept = {(b.chip, b.headroom_bytes, b.xoff_bytes): b for b in reversed(budgets)}
    return sorted(kept.values(), key=lambda b: -(b.headroom_bytes + b.xoff_bytes) / b.memory_bytes)
