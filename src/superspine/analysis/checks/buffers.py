"""Whether each chip's memory holds its lossless ports."""

import bisect
import math
from collections.abc import Iterator
from dataclasses import dataclass

from superspine.base.findings import Finding
from superspine.base.units import show_bytes, show_length
from superspine.design.buffers import BufferPlan, PortSet
from superspine.design.design import Design


@dataclass(frozen=True)
class ChipBudget:
    """The fullest chip among a row of like switches."""

    device: str
    chip: str
    headroom_bytes: int
    xoff_bytes: int
    """The shared buffer that it takes for every port to reach its XOFF threshold at once."""
    memory_bytes: int
    port_sets: tuple[PortSet, ...]


def chip_budgets(plan: BufferPlan) -> list[ChipBudget]:
    rows: dict[int, list[PortSet]] = {}
    for ports in plan.port_sets:
        rows.setdefault(ports.devices.start, []).append(ports)
    headroom, xoff, _ = plan.totals()
    budgets = []
    for _, port_sets in sorted(rows.items()):
        chips = plan.chips_of(port_sets[0].devices)
        chip = chips.start + int(headroom[chips].argmax())
        device = int(plan.first_chip.searchsorted(chip, side="right")) - 1
        name, first = plan.network.devices.name[device], port_sets[0]
        sizes = int(headroom[chip]), int(xoff[chip]), plan.memory_bytes(first)
        budgets.append(ChipBudget(name, first.profile.chip, *sizes, tuple(port_sets)))
    return budgets


def check_buffers(design: Design) -> Iterator[Finding]:
    plan, origin = design.buffers, design.network.origin
    overflowing = plan.overflowing(plan.port_sets)
    for budget in chip_budgets(plan):
        culprits = [ports for ports in budget.port_sets if ports in overflowing]
        largest = max(culprits or budget.port_sets, key=lambda ports: ports.profile.headroom_bytes)
        holds = f"its {budget.chip} chip has {show_bytes(budget.memory_bytes)}"
        if culprits:
            safe_m = _longest_safe_m(plan, budget, largest)
            safe = f"the longest safe length is {safe_m:,} m" if safe_m else "no length is safe"
            length, needs = show_length(largest.trunk.length_m), show_bytes(budget.headroom_bytes)
            cause = f"it needs {needs} of PFC headroom and room for a queue, and {holds}; {safe}"
            message = f"{budget.device} cannot be lossless over {length}: {cause}"
            fewer = "put fewer such links on each chip"
            hint = f"Shorten the link, {fewer}, or use a deep-buffer switch."
            if largest.trunk.kind == "span":
                hint += " A span may also do without PFC, by `lossless: false`."
            yield origin.finding(largest.trunk.path, "buffer-overflow", message, hint)
        elif budget.headroom_bytes + budget.xoff_bytes > budget.memory_bytes:
            size = show_bytes(budget.headroom_bytes + budget.xoff_bytes)
            need = f"{size} for headroom and XON on all ports at once"
            message = f"{budget.device} needs {need}, and {holds}"
            hint = "Nothing is dropped, but ports that congest together pause early and idle."
            yield origin.finding(largest.trunk.path, "buffer-tight", message, hint, "warning")


def _longest_safe_m(plan: BufferPlan, budget: ChipBudget, ports: PortSet) -> int:
    def overflows(length_m: int) -> bool:
        trial = [
            plan.at_length(other, length_m) if other.trunk.path == ports.trunk.path else other
            for other in budget.port_sets
        ]
        return bool(plan.overflowing(trial))

    return bisect.bisect_left(range(1, math.ceil(ports.trunk.length_m) + 1), True, key=overflows)
