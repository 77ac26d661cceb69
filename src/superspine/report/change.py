"""A change between two designs, as JSON and as files."""

from pathlib import Path
from typing import Any

import polars as pl

from superspine.analysis.change.study import Change
from superspine.base.findings import listed
from superspine.base.outputs import write_files
from superspine.base.results import json_text, to_json
from superspine.base.units import show_cost

MOST_MOVES = 1000


def summarise_change(change: Change) -> dict[str, Any]:
    difference, tariff = change.difference, change.difference.new.tariff
    before, to_buy, after = difference.costs

    def parts(sign: int) -> list[object]:
        return [
            {"site": p.site, "part": p.name, "quantity": abs(n), "unit_price": tariff.price(p)}
            for p, n in difference.parts.items()
            if n * sign > 0
        ]

    summary = {
        "version": 1,
        "parts_to_buy": parts(1),
        "parts_freed": parts(-1),
        "costs": {"before": before, "to_buy": to_buy, "after": after},
        "cables_added": len(difference.cables_added),
        "cables_removed": len(difference.cables_removed),
        "devices_added": difference.devices_added,
        "devices_removed": difference.devices_removed,
        "devices_changed": difference.devices_changed,
        "devices_renamed": difference.renamed,
        "sites_touched": difference.sites_touched,
        "moved": difference.moved,
        "moves": difference.moves[:MOST_MOVES],
        "procedure": change.steps,
        "findings": change.findings,
    }
    return to_json(summary)


def write_change(change: Change, folder: Path) -> None:
    difference, steps = change.difference, change.steps
    traffic = difference.new.network.traffic
    preface = f"Each {traffic.measure} is the model's, as built, for the fabrics in both designs."
    lines = ["# Procedure", "", preface, ""]
    for number, step in enumerate(steps, 1):
        subject = f" `{step.selector}`" if step.selector else ""
        verdict = "" if step.holds else " **Below the demand.**"
        if step.cut_off:
            verdict = f" **Cuts off {listed(step.cut_off)}.**"
        left = traffic.headline(step.ring_as_built_gbps, step.traffic_scale_as_built)
        proof = f"{traffic.measure.title()} {left}.{verdict}"
        lines.append(f"{number}. **{step.action}**{subject}: {step.text}. {proof}")
        if step.cost:
            total = show_cost(step.total_cost, difference.new.cost.partial)
            lines.append(f"   New parts: {show_cost(step.cost)}. Total cost so far: {total}.")
        if step.configure:
            lines.append(f"   Switches: {', '.join(f'`{name}`' for name in step.configure)}")
    files = {"diff.json": json_text(summarise_change(change))}
    files["procedure.md"] = "\n".join([*lines, ""])
    for name, cables, key in (
        ("cables-to-add.csv", difference.cables_added, "connect"),
        ("cables-to-remove.csv", difference.cables_removed, "disconnect"),
    ):
        step_of = {cable: n for n, step in enumerate(steps, 1) for cable in getattr(step, key)}
        numbers = pl.Series([step_of[cable] for cable in cables["id"]], dtype=pl.Int64)
        table = cables.with_columns(step=numbers).select("step", pl.exclude("step", "cable"))
        files[name] = table.sort("step", maintain_order=True).write_csv(float_scientific=False)
    write_files(folder, files.items())
