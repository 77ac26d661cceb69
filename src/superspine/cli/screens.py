"""Results as they appear in a terminal."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from superspine.analysis.whatif import WhatIf
from superspine.findings import Finding, listed
from superspine.units import plural, show_gbps, show_length, show_power

MOST_ROWS = 4
MOST_FINDINGS = 3
STYLES = {"error": "bold red", "warning": "yellow", "note": "dim"}

console = Console(markup=False, highlight=False, emoji=False)


def say(text: str | Text = "", style: str = "") -> None:
    console.print(text, style=style, soft_wrap=True)


def show_table(columns: Sequence[str], rows: Sequence[Sequence[str]], most: int = 1000) -> None:
    """A column whose heading starts with ">" is aligned right."""
    table = Table(box=None, pad_edge=False, header_style="dim")
    for column in columns:
        justify: Any = "right" if column.startswith(">") else "left"
        table.add_column(column.lstrip(">"), justify=justify, overflow="fold")
    shown = rows if len(rows) <= most else rows[: most - 1]
    for row in shown:
        table.add_row(*row)
    if len(shown) < len(rows):
        table.add_row(f"and {len(rows) - len(shown)} more", style="dim")
    console.print(table)


def show_findings(findings: Iterable[Finding]) -> None:
    for finding in findings:
        place = f" ({finding.place})" if finding.place else ""
        label = (finding.severity, STYLES[finding.severity])
        say(Text.assemble(label, f": {finding.message}", (place, "dim")))
        if finding.hint and finding.severity == "error":
            say(f"  {finding.hint}")


def show_summary(summary: dict[str, Any], report: Path | None) -> None:
    say(
        f"{summary['name']}: {summary['gpus']:,} GPUs, {plural(len(summary['sites']), 'site')}, "
        f"{summary['switches']:,} switches, {show_power(summary['power_w'])}",
        "bold",
    )
    say(_rates(summary["ring_gbps"], summary["bound_gbps"], summary["demand_gbps"]))
    if summary["spans"]:
        say()
        columns = ["span", ">length", "optic", ">links", ">installed", ">needed"]
        show_table(columns, [_span_row(span) for span in summary["spans"]], MOST_ROWS)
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


def _span_row(span: dict[str, Any]) -> list[str]:
    return [
        ",".join(span["between"]),
        show_length(span["length_m"]),
        span["optic"],
        f"{span['links']:,}",
        show_gbps(span["gbps"]),
        show_gbps(span["needed_gbps"]),
    ]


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
    if result.bottlenecks:
        say()
        rows = [
            [item.trunk, f"{item.source} to {item.target}", f"{item.bundles or ''}"]
            for item in result.bottlenecks
        ]
        show_table(["bottleneck", "such as", ">full bundles"], rows, 8)
    if result.findings:
        say()
        show_findings(result.findings)
