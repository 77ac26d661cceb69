"""Results as they appear in a terminal."""

from collections.abc import Callable, Sequence
from pathlib import Path
from textwrap import shorten
from typing import TYPE_CHECKING

from rich.text import Text

from superspine.analysis.fates import Fate
from superspine.analysis.whatif import WhatIf
from superspine.base.findings import Finding, has_error, listed, verdict
from superspine.base.units import (
    plural,
    show_cost,
    show_downtime,
    show_gbps,
    show_power,
    show_scale,
    show_share,
    show_time,
)
from superspine.cli.terminal import STYLES, say, show_findings, show_table
from superspine.design.costs import WholeCost
from superspine.network.traffic import Traffic
from superspine.workload.demand import with_step_times

if TYPE_CHECKING:
    from superspine.analysis.change.procedure import Step
    from superspine.analysis.change.study import Change
    from superspine.analysis.failures.availability import Availability
    from superspine.analysis.failures.singles import KindResult
    from superspine.analysis.study import Study
    from superspine.packets.profiles import ProfileTrial
    from superspine.report.comparison import Compared, Unbuilt

MOST_FINDINGS = 2
MOST_WHY = 60


def show_summary(
    study: "Study",
    findings: Sequence[Finding],
    report: Path | None,
    trials: Sequence["ProfileTrial"],
) -> None:
    network, region = study.network, study.network.region
    size = f"{network.gpus:,} GPUs, {plural(len(network.sites), 'site')}, {network.size:,} switches"
    say(f"{region.name}: {size}, {show_power(study.design.power_w)}", "bold")
    say(_rates(study.healthy, network.traffic))
    if study.design.cost.total is not None:
        say(cost_line(study.design.cost))
    if not network.traffic.is_ring:
        say()
        _show_fates(with_step_times(study.design, study.healthy).traffic)
    if study.resilience:
        say()
        rows = [
            _failure_row(kind, result, network.traffic, kind in region.demand.survive)
            for kind, result in study.resilience.failures.items()
            if result.scenarios
        ]
        worst = ">at least" if study.resilience.hose_bounded else ">worst as built"
        show_table(["failure", ">cases", worst, "", "worst"], rows)
        _show_availability(study.resilience.availability)
    say()
    if trials:
        columns = ["chip", "profile", ">drops", ">on half an RTT", ">throughput", ">on a low XON"]
        show_table(columns, [_trial_row(trial) for trial in trials])
        say()

    serious = [finding for finding in findings if finding.severity != "note"]
    # A check writes no report to find the rest in.
    shown = serious[:MOST_FINDINGS] if report else findings
    show_findings(shown)
    more = len(findings) - len(shown)
    rest = f" {plural(more, 'more finding')} in" if more else ""
    where = f"{rest or ' See'} {report}" if report else ""
    style = STYLES["error"] if has_error(findings) else "bold"
    say(Text.assemble((verdict(findings), style), where))


def cost_line(cost: WholeCost) -> str:
    sums = {"parts": cost.parts, "energy": cost.energy, "leases": cost.leases}
    each = ", ".join(f"{name} {show_cost(own)}" for name, own in sums.items() if own is not None)
    years = f" over {cost.years:g} year{'s' * (cost.years != 1)}" if cost.years else ""
    return f"total cost {show_cost(cost.total, cost.partial)}{years}: {each}"


def _show_availability(found: "Availability") -> None:
    times_s = (
        found.downtime_s_per_year,
        found.downtime_low_s_per_year,
        found.downtime_high_s_per_year,
    )
    downtime, low, high = map(show_downtime, times_s)
    assumed = "rates and tails" if found.tail_assumed else "rates"
    say(f"Falls short {downtime} a year (95%: {low} to {high}), on part-assumed {assumed}")
    for cause in found.causes[:1]:
        say(f"{show_downtime(cause.downtime_s_per_year)} of that is from {cause.faults}")


def _trial_row(trial: "ProfileTrial") -> list[str]:
    drops = [f"{trial.drops:,}", f"{trial.drops_with_half_a_round_trip:,}"]
    rates = [f"{trial.throughput:.1%}", f"{trial.throughput_with_low_xon:.1%}"]
    return [trial.chip, trial.profile, *drops, *rates]


def _failure_row(kind: str, result: "KindResult", traffic: Traffic, required: bool) -> list[str]:
    verdict = "cuts off" if result.cutting_off else "short" if result.short else "holds"
    if result.short and required:
        verdict = "FAILS"
    left = traffic.headline(result.worst_ring_as_built_gbps, result.worst_traffic_scale_as_built)
    worst = result.worst_as_built if traffic.is_ring else result.worst_traffic_as_built
    return [kind, f"{result.scenarios:,}", left, verdict, worst or ""]


def show_comparison(designs: list["Compared | Unbuilt"]) -> None:
    from superspine.report.comparison import Compared

    def counted(number: float | None) -> str:
        return "" if number is None else f"{number:,.0f}"

    built = [design for design in designs if isinstance(design, Compared)]
    by_ring: dict[str, Callable[[Compared], str]] = {
        "ring": lambda design: show_gbps(design.ring_gbps),
        "ring as built": lambda design: show_gbps(design.ring_as_built_gbps),
        "worst in survive, as built": lambda design: show_gbps(design.worst_ring_as_built_gbps),
    }
    by_scale: dict[str, Callable[[Compared], str]] = {
        "traffic scale": lambda design: show_scale(design.traffic_scale),
        "scale as built": lambda design: show_scale(design.traffic_scale_as_built),
        "worst in survive, as built": lambda own: show_scale(own.worst_traffic_scale_as_built),
    }
    lines: dict[str, Callable[[Compared], str]] = {
        "GPUs": lambda design: counted(design.gpus),
        "switches": lambda design: counted(design.switches),
        "line cards": lambda design: counted(design.parts["card"]),
        "optics": lambda design: counted(design.parts["optic"]),
        "span links": lambda design: counted(design.span_links),
        "power": lambda design: show_power(design.power_w),
        "cost": lambda design: show_cost(design.cost),
        "energy": lambda design: show_cost(design.costs.energy),
        "leases": lambda design: show_cost(design.costs.leases),
        "total cost": lambda design: show_cost(design.total_cost, design.costs.partial),
        **(by_ring if all(design.is_ring for design in built) else by_scale),
        "availability": lambda own: show_share(own.availability.share) if own.availability else "",
        "  at least (95%)": lambda own: (
            show_share(own.availability.low) if own.availability else ""
        ),
        "sites a new one touches": lambda design: counted(design.sites_touched_by_new_site),
        "errors": lambda design: counted(design.errors),
    }
    rows = [
        [title, *(line(own) if isinstance(own, Compared) else "" for own in designs)]
        for title, line in lines.items()
    ]
    whys = ["" if own.built else shorten(own.findings[0].message, MOST_WHY) for own in designs]
    rows.append(["cannot be built", *whys])
    headings = [">" + design.label.replace(" ", "\n") for design in designs]
    show_table(["", *headings], [row for row in rows if any(row[1:])])
    for design in designs:
        shown = [f for f in design.findings if f.severity == "error" or f.code == "assumed-spans"]
        if shown:
            say(f"\n{design.label}", "bold")
            show_findings(shown[:MOST_FINDINGS])


def show_change(change: "Change") -> None:
    difference, traffic = change.difference, change.difference.new.network.traffic
    for verb, switches, cables in (
        ("Add", len(difference.devices_added), len(difference.cables_added)),
        ("Remove", len(difference.devices_removed), len(difference.cables_removed)),
    ):
        if switches or cables:
            say(f"{verb} {plural(switches, 'switch')} and {plural(cables, 'cable')}", "bold")
    if difference.renamed:
        renames = listed((f"{was} to {now}" for was, now in difference.renamed.items()), 2)
        say(f"Rename {plural(len(difference.renamed), 'switch')}: {renames}", "bold")
    changed, moved = listed(difference.devices_changed) or "none", difference.moved
    say(f"Live switches whose config or cards change: {changed}")
    say(f"Sites touched: {listed(difference.sites_touched, 10) or 'none'}")
    still = "Nothing else moves." if len(difference.cables_removed) else "Nothing moves."
    say(f"Live cables and switches that would move: {moved:,}" if moved else still)
    if rows := [[p.site, p.name, f"{n:,}"] for p, n in difference.parts.items() if n > 0]:
        say()
        show_table(["site", "to buy", ">quantity"], rows, 20)
    before, to_buy, after = difference.costs
    if after.total is not None:
        say(f"\nBefore: {cost_line(before)}\nAfter: {cost_line(after)}")
    if to_buy.parts is not None:
        unpriced = {part.name for part in difference.parts} & set(to_buy.left_out)
        say(f"Parts to buy: {show_cost(to_buy.parts, bool(unpriced))}")
    if change.steps:
        say()
        priced = after.total is not None
        rows = [
            [
                f"{n}. {step.action}",
                listed((step.selector or "").split(","), 2),
                traffic.headline(step.ring_as_built_gbps, step.traffic_scale_as_built),
                *((show_cost(step.cost), show_cost(step.total_cost)) if priced else ()),
                _verdict(step),
            ]
            for n, step in enumerate(change.steps, 1)
        ]
        money = [">new parts", ">total cost"] * priced
        show_table(["step", "", f">{traffic.measure} as built", *money, ""], rows, 20)
    if change.findings:
        say()
        show_findings(change.findings)


def _verdict(step: "Step") -> str:
    if step.cut_off:
        return f"CUTS OFF {listed(step.cut_off, 2)}"
    return "" if step.holds else "SHORT"


def _rates(result: WhatIf, traffic: Traffic) -> str:
    if not traffic.is_ring and result.traffic_scale is None:
        return "no entry joins two fabrics"
    if not traffic.is_ring:
        exact, built = map(show_scale, (result.traffic_scale, result.traffic_scale_as_built))
        return f"traffic scale {exact} ({built} as built), where 1x is every entry's need"
    ring, bound, demand = map(show_gbps, (result.ring_gbps, result.bound_gbps, result.demand_gbps))
    built = show_gbps(result.ring_as_built_gbps)
    rest = " of the rest" if result.traffic["ring"].lost else ""
    return f"ring{rest} {ring} ({built} as built), bound {bound}, demand {demand}"


def _fate_row(name: str, fate: Fate) -> list[str]:
    step = show_time(fate.step_time_s) if fate.step_time_s else "stalls"
    limit = fate.trouble or "none, as it sends nothing"
    if fate.bottleneck:
        limit = f"{fate.bottleneck.trunk}, {fate.bottleneck_load:.0%} full"
    rates = [show_gbps(fate.needed_gbps), show_gbps(fate.delivered_as_built_gbps)]
    return [name, fate.kind, *rates, step if fate.kind == "job" else "", limit]


def _show_fates(fates: dict[str, Fate]) -> None:
    step = ">step" if any(fate.kind == "job" for fate in fates.values()) else ""
    rows = [_fate_row(name, fate) for name, fate in fates.items()]
    show_table(["entry", "kind", ">needs", ">gets", step, "bottleneck"], rows)
    for name, fate in fates.items():
        if fate.worst_pattern:
            say(f"The worst pattern for {name}: {listed(fate.worst_pattern, 12)}")


def show_whatif(result: WhatIf, traffic: Traffic) -> None:
    say(_rates(result, traffic), "bold")
    if result.gpus_cut_off:
        fabrics = f", with all of {listed(result.cut_off)}" if result.cut_off else ""
        say(f"{plural(result.gpus_cut_off, 'GPU')} cut off{fabrics}")
    if job := result.job:
        step = f"takes {show_time(job.step_time_s)}" if job.step_time_s else "never ends"
        lost = f", with {plural(job.replicas_lost, 'replica')} lost" if job.replicas_lost else ""
        healthy = show_time(job.healthy_step_time_s)
        say(f"A step {step}, against {healthy}{lost}: {job.throughput:.1%} of the throughput")
    say()
    _show_fates(result.traffic)
    if result.bottlenecks:
        say()
        rows = [
            [item.trunk, f"{item.source} to {item.target}", f"{item.bundles or ''}"]
            for item in result.bottlenecks
        ]
        show_table(["first to fill", "such as", ">full bundles"], rows, 8)
    if result.findings:
        say()
        show_findings(result.findings, hints=True)
