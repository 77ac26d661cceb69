"""A change between two designs, as JSON and as files."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from superspine.analysis.change.difference import Difference
from superspine.analysis.change.procedure import Step
from superspine.analysis.checks.healthy import check_design
from superspine.base.findings import Finding, by_severity, listed
from superspine.base.outputs import write_files
from superspine.base.units import show_gbps

MOST_MOVES = 1000


def change_findings(difference: Difference, steps: list[Step]) -> tuple[Finding, ...]:
    document = difference.new.network.inputs.document
    findings = [found for found in check_design(difference.new) if found.severity != "note"]
    findings = [found for found in findings if found.code != "removed"]
    if difference.moves:
        first = difference.moves[0]
        message = (
            f"{_moved(difference):,} of the live cables and switches would move, such as "
            f"{first.name}, whose {first.field} goes from {first.old} to {first.new}"
        )
        hint = "The procedure does not prove that a renumbering is safe."
        findings.append(document.finding((), "moves", message, hint))
    short = [str(number) for number, step in enumerate(steps, 1) if not step.holds]
    if short:
        cut_off = dict.fromkeys(name for step in steps for name in step.cut_off)
        cause = f"loses {listed(cut_off)}" if cut_off else "falls short of the demand"
        message = f"the ring {cause} along the way; it does not hold in step {listed(short)}"
        hint = "Pause the job for those steps, or add capacity in a change of its own first."
        findings.append(document.finding(("demand", "ring"), "step-short", message, hint))
    if len(difference.old.network.fabrics) > 1 and any(
        s.ring_gbps is None and s.holds for s in steps
    ):
        message = "fewer than two fabrics are in both designs, so no ring runs during the change"
        hint = "A renamed site or fabric counts as a new one."
        findings.append(document.finding(("sites",), "no-ring", message, hint, "warning"))
    return by_severity(findings)


def _moved(difference: Difference) -> int:
    return len({move.name for move in difference.moves})


def summarise_change(difference: Difference, steps: list[Step]) -> dict[str, Any]:
    prices = difference.new.network.region.prices
    parts: list[dict[str, Any]] = [
        {
            "site": part.site,
            "part": part.name,
            "quantity": count,
            "unit_price": prices.get(part.name),
        }
        for part, count in difference.parts.items()
    ]
    return {
        "version": 1,
        "parts_to_buy": [part for part in parts if part["quantity"] > 0],
        "parts_freed": [p | {"quantity": -p["quantity"]} for p in parts if p["quantity"] < 0],
        "cables_added": len(difference.cables_added),
        "cables_removed": len(difference.cables_removed),
        "devices_added": difference.devices_added,
        "devices_removed": difference.devices_removed,
        "devices_changed": difference.devices_changed,
        "sites_touched": difference.sites_touched,
        "moved": _moved(difference),
        "moves": [asdict(move) for move in difference.moves[:MOST_MOVES]],
        "procedure": [
            {
                key: getattr(step, key)
                for key in ("action", "selector", "text", "ring_gbps", "holds", "cut_off")
            }
            for step in steps
        ],
        "findings": [finding.to_json() for finding in change_findings(difference, steps)],
    }


def write_change(
    difference: Difference, steps: list[Step], summary: dict[str, Any], folder: Path
) -> None:
    lines = [
        "# Procedure",
        "",
        "Each ring is the model's, for the fabrics that are in both designs.",
        "",
    ]
    for number, step in enumerate(steps, 1):
        subject = f" `{step.selector}`" if step.selector else ""
        verdict = "" if step.holds else " **Below the demand.**"
        if step.cut_off:
            verdict = f" **Cuts off {listed(step.cut_off)}.**"
        ring = f"Ring {show_gbps(step.ring_gbps)}.{verdict}"
        lines.append(f"{number}. **{step.action}**{subject}: {step.text}. {ring}")
        if step.configure:
            lines.append(f"   Switches: {', '.join(f'`{name}`' for name in step.configure)}")
    files = {
        "diff.json": json.dumps(summary, indent=2) + "\n",
        "procedure.md": "\n".join([*lines, ""]),
    }
    for name, cables, key in (
        ("cables-to-add.csv", difference.cables_added, "connect"),
        ("cables-to-remove.csv", difference.cables_removed, "disconnect"),
    ):
        step_of = {cable: n for n, step in enumerate(steps, 1) for cable in getattr(step, key)}
        numbers = pl.Series([step_of[cable] for cable in cables["id"]], dtype=pl.Int64)
        table = cables.with_columns(step=numbers).select("step", pl.exclude("step", "cable"))
        files[name] = table.sort("step", maintain_order=True).write_csv(float_scientific=False)
    write_files(folder, files.items())
