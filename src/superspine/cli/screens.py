"""Results as they appear in a terminal."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rich.text import Text

from superspine.analysis.whatif import WhatIf
from superspine.base.findings import Finding, listed
from superspine.base.units import plural, show_gbps, show_power, show_share, show_time
from superspine.cli.terminal import STYLES, say, show_findings, show_table

MOST_FINDINGS = 2


def show_summary(summary: dict[str, Any], report: Path | None) -> None:
    say(
        f"{summary['name']}: {summary['gpus']:,} GPUs, {plural(len(summary['sites']), 'site')}, "
        f"{summary['switches']:,} switches, {show_power(summary['power_w'])}",
        "bold",
    )
    say(_rates(summary["ring_gbps"], summary["bound_gbps"], summary["demand_gbps"]))
    if summary["failures"]:
        say()
        rows = [
            _failure_row(kind, result)
            for kind, result in summary["failures"].items()
            if result["scenarios"]
        ]
        show_table(["failure", ">cases", ">worst ring", "", "worst"], rows)
        say(f"Meets the demand {_availability(summary['availability'])}")
    say()
    if trials := summary.get("simulated_profiles"):
        columns = ["chip", "profile", ">drops", ">on half an RTT", ">throughput", ">on a low XON"]
        show_table(columns, [_trial_row(*trial.values()) for trial in trials])
        say()

    findings = [Finding(**finding) for finding in summary["findings"]]
    serious = [finding for finding in findings if finding.severity != "note"]
    # A check writes no report to find the rest in.
    shown = serious[:MOST_FINDINGS] if report else findings
    show_findings(shown)
    errors = sum(finding.severity == "error" for finding in findings)
    verdict = f"Not ready: {plural(errors, 'error')}." if errors else "Meets its demand."
    rest = f" {plural(len(findings) - len(shown), 'more finding')} in" if findings != shown else ""
    where = f"{rest or ' See'} {report}" if report else ""
    say(Text.assemble((verdict, STYLES["error"] if errors else "bold"), where))


def _trial_row(chip: str, name: str, drops: int, short: int, rate: float, low: float) -> list[str]:
    return [chip, name, f"{drops:,}", f"{short:,}", f"{rate:.1%}", f"{low:.1%}"]


def _failure_row(kind: str, result: dict[str, Any]) -> list[str]:
    verdict = "cuts off" if result["cutting_off"] else "short" if result["short"] else "holds"
    if result["short"] and result["must_survive"]:
        verdict = "FAILS"
    ring = show_gbps(result["worst_ring_gbps"])
    return [kind, f"{result['scenarios']:,}", ring, verdict, result["worst"] or ""]


def _availability(availability: dict[str, Any]) -> str:
    share, low, high = (show_share(availability[key]) for key in ("share", "low", "high"))
    return f"{share} of the time (95%: {low} to {high}), on part-assumed rates"


def show_comparison(designs: list[dict[str, Any]]) -> None:
    def counted(number: float | None) -> str:
        return "" if number is None else f"{number:,.0f}"

    def share(availability: dict[str, Any] | None, key: str) -> str:
        return show_share(availability[key]) if availability else ""

    lines: dict[str, Callable[[dict[str, Any]], str]] = {
        "GPUs": lambda design: counted(design["gpus"]),
        "switches": lambda design: counted(design["switches"]),
        "line cards": lambda design: counted(design["parts"]["card"]),
        "optics": lambda design: counted(design["parts"]["optic"]),
        "span links": lambda design: counted(design["span_links"]),
        "power": lambda design: show_power(design["power_w"]),
        "cost": lambda design: counted(design["cost"]),
        "ring": lambda design: show_gbps(design["ring_gbps"]),
        "worst in survive": lambda design: show_gbps(design["worst_ring_gbps"]),
        "availability": lambda design: share(design["availability"], "share"),
        "  at least (95%)": lambda design: share(design["availability"], "low"),
        "sites a new one touches": lambda design: counted(design["sites_touched_by_new_site"]),
        "errors": lambda design: counted(design["errors"]),
    }
    rows = [[title, *map(line, designs)] for title, line in lines.items()]
    headings = [">" + design["label"].replace(" ", "\n") for design in designs]
    show_table(["", *headings], [row for row in rows if any(row[1:])])
    for design in designs:
        findings = [Finding(**found) for found in design["findings"]]
        shown = [f for f in findings if f.severity == "error" or f.code == "assumed-spans"]
        if shown:
            say(f"\n{design['label']}", "bold")
            show_findings(shown[:MOST_FINDINGS])


def show_change(change: dict[str, Any]) -> None:
    for verb, key in (("Add", "added"), ("Remove", "removed")):
        switches, cables = len(change[f"devices_{key}"]), change[f"cables_{key}"]
        if switches or cables:
            say(f"{verb} {plural(switches, 'switch')} and {plural(cables, 'cable')}", "bold")
    say(
        f"Live switches whose config or cards change: {listed(change['devices_changed']) or 'none'}"
    )
    say(f"Sites touched: {listed(change['sites_touched'], 10) or 'none'}")
    say(
        f"Live cables and switches that would move: {change['moved']:,}"
        if change["moved"]
        else "Nothing moves."
    )
    if change["parts_to_buy"]:
        say()
        rows = [[p["site"], p["part"], f"{p['quantity']:,}"] for p in change["parts_to_buy"]]
        show_table(["site", "to buy", ">quantity"], rows, 20)
    if change["procedure"]:
        say()
        rows = [
            [
                f"{n}. {step['action']}",
                step["selector"] or "",
                show_gbps(step["ring_gbps"]),
                _verdict(step),
            ]
            for n, step in enumerate(change["procedure"], 1)
        ]
        show_table(["step", "", ">ring", ""], rows, 20)
    if change["findings"]:
        say()
        show_findings(Finding(**found) for found in change["findings"])


def _verdict(step: dict[str, Any]) -> str:
    if step["cut_off"]:
        return f"CUTS OFF {listed(step['cut_off'], 2)}"
    return "" if step["holds"] else "SHORT"


def _rates(ring_gbps: float | None, bound_gbps: float | None, demand_gbps: float) -> str:
    return (
        f"ring {show_gbps(ring_gbps)}, bound {show_gbps(bound_gbps)}, "
        f"demand {show_gbps(demand_gbps)}"
    )


def show_whatif(result: WhatIf) -> None:
    say(_rates(result.ring_gbps, result.bound_gbps, result.demand_gbps), "bold")
    if result.gpus_cut_off:
        fabrics = f", with all of {listed(result.cut_off)}" if result.cut_off else ""
        say(f"{plural(result.gpus_cut_off, 'GPU')} cut off{fabrics}")
    if job := result.job:
        step = f"takes {show_time(job.step_time_s)}" if job.step_time_s else "never ends"
        lost = f", with {plural(job.replicas_lost, 'replica')} lost" if job.replicas_lost else ""
        healthy = show_time(job.healthy_step_time_s)
        say(f"A step {step}, against {healthy}{lost}: {job.throughput:.1%} of the throughput")
    if result.bottlenecks:
        say()
        rows = [
            [item.trunk, f"{item.source} to {item.target}", f"{item.bundles or ''}"]
            for item in result.bottlenecks
        ]
        show_table(["bottleneck", "such as", ">full bundles"], rows, 8)
    if result.findings:
        say()
        show_findings(result.findings, hints=True)
