"""A change to a live region: what differs, the procedure, and what is wrong with it."""

from dataclasses import dataclass

from superspine.analysis.change.difference import Difference, compare, design_over
from superspine.analysis.change.hazards import check_diversity, check_gates
from superspine.analysis.change.procedure import Step, plan_procedure
from superspine.analysis.change.spending import with_costs
from superspine.analysis.checks.healthy import check_design
from superspine.base.findings import Finding, by_severity, listed
from superspine.design.design import Design
from superspine.spec.inputs import Inputs


@dataclass(frozen=True)
class Change:
    difference: Difference
    steps: tuple[Step, ...]
    findings: tuple[Finding, ...]


def study_change(old: Design, new: Inputs) -> Change:
    difference = compare(old, design_over(old, new))
    steps = with_costs(difference, plan_procedure(difference))
    return Change(difference, tuple(steps), _findings(difference, steps))


def _findings(difference: Difference, steps: list[Step]) -> tuple[Finding, ...]:
    origin, traffic = difference.new.network.origin, difference.new.network.traffic
    findings = [found for found in check_design(difference.new) if found.severity != "note"]
    findings = [found for found in findings if found.code != "removed"]
    if difference.moves:
        first = difference.moves[0]
        example = f"{first.name}, whose {first.field} goes from {first.old} to {first.new}"
        count = f"{difference.moved:,} of the live cables and switches"
        message = f"{count} would move, such as {example}"
        hint = "The procedure does not prove that a renumbering is safe."
        findings.append(origin.finding((), "moves", message, hint))
    short = [str(number) for number, step in enumerate(steps, 1) if not step.holds]
    if short:
        cut_off = dict.fromkeys(name for step in steps for name in step.cut_off)
        cause = f"loses {listed(cut_off)}" if cut_off else "falls short of the demand"
        message = (
            f"the {traffic.noun} {cause} along the way; it does not hold in step {listed(short)}"
        )
        hint = "Pause the job for those steps, or add capacity in a change of its own first."
        findings.append(origin.finding(traffic.path, "step-short", message, hint))
    findings += [*check_gates(difference), *check_diversity(difference)]
    idle = any(step.traffic_scale is None and step.holds for step in steps)
    if idle and difference.old.network.traffic.fabrics:
        message = "no entry keeps two fabrics in both designs, so no traffic runs during the change"
        hint = "A renamed site, fabric or entry counts as a new one."
        findings.append(origin.finding(("sites",), "no-ring", message, hint, "warning"))
    return by_severity(findings)
