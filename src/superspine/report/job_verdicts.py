"""The conclusions of `train`, `train --search` and `power`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from superspine.base.findings import listed
from superspine.base.units import plural, show_count, show_gbps, show_power, show_time
from superspine.report.verdicts import Step, Verdict, first_error, steps_for
from superspine.spec.origin import set_flags

if TYPE_CHECKING:
    from superspine.workload.layouts import LayoutSearch
    from superspine.workload.power.estimate import PowerEstimate
    from superspine.workload.training import TrainingEstimate
    from superspine.workload.ways import Way

# Less than this shows as 0.0%, and is not advised.
LEAST_GAIN = 5e-4


def better_ways(estimate: "TrainingEstimate") -> list["Way"]:
    """Those that fit, and either step faster or need less with a step that is no slower."""
    better = []
    for way in estimate.ways:
        if not way.set or not way.fits or way.ring_gbps_needed is None:
            continue
        gain = estimate.step_time_s / way.step_time_s - 1 if way.step_time_s else 0
        needs_less = way.ring_gbps_needed < estimate.ring_gbps_needed
        if gain >= LEAST_GAIN or (needs_less and gain > -LEAST_GAIN):
            better.append(way)
    return better


def training_verdict(estimate: "TrainingEstimate") -> Verdict:
    pace = f"A step takes {show_time(estimate.step_time_s)}, at {estimate.goodput:.1%} goodput"
    if estimate.days:
        pace += f", and the run finishes in {estimate.days:,.1f} days"
    outcome = f"{pace}." if estimate.fits else "The job seems not to fit in its GPUs' memory."
    size = f"{show_count(estimate.parameters)} parameters on {estimate.gpus:,} {estimate.gpu}"
    detail = f"That is for {size}, in {plural(estimate.replicas, 'replica')}."
    if error := first_error(estimate.findings):
        detail = f"{outcome} {detail}"
    return Verdict(error or outcome, detail, list(_training_steps(estimate)), estimate.findings)


def _training_steps(estimate: "TrainingEstimate") -> Iterator[Step]:
    yield from steps_for(estimate.findings, "error")
    if any(found.code == "ring-short" for found in estimate.findings):
        yield from _ways_within_the_ring(estimate)
    yield from steps_for(estimate.findings, "warning")
    if not estimate.fits:
        return
    for slow in estimate.stragglers:
        if slow.gain >= LEAST_GAIN:
            words = f"For {slow.gain:.1%} more tokens than with {slow.cause}, {slow.remedy}."
            yield Step(words, set_flags(slow.set))
    best = estimate.changes[0]
    if best.gain >= LEAST_GAIN:
        words = f"The change that gains most, for {best.goodput:.1%} goodput: {best.change}."
        yield Step(words, set_flags(best.set))
    if not estimate.placement:
        yield Step("Give --region, to learn whether your network carries the job.")
    yield Step("Check the assumed constants below against a run of your own.")


def _ways_within_the_ring(estimate: "TrainingEstimate") -> Iterator[Step]:
    for way in better_ways(estimate):
        if (way.ring_gbps_needed or 0) <= (estimate.ring_as_built_gbps or 0):
            words = f'Or cross by "{way.way}", which needs {show_gbps(way.ring_gbps_needed)}.'
            yield Step(f"{words} Its effect on convergence is not modelled.", set_flags(way.set))


def layouts_verdict(search: "LayoutSearch") -> Verdict:
    steps = [*steps_for(search.findings, "error"), *steps_for(search.findings, "warning")]
    if error := first_error(search.findings):
        return Verdict(error, "", steps, search.findings)
    best, yours = search.layouts[0], search.yours
    pace = f"{show_count(best.tokens_delivered_per_s)} tokens a second on {best.gpu}"
    if best.days:
        pace += f", and finishes in {best.days:.1f} days"
    headline = f"The best of {plural(search.candidates, 'layout')} delivers {pace}."
    detail, take = (
        "The file's own layout does not fit.",
        Step("To take it, leave out --search and any --vary.", set_flags(best.set)),
    )
    if yours:
        gain = best.tokens_delivered_per_s / yours.tokens_delivered_per_s - 1
        detail = f"That is {gain:.1%} more than the file's own layout."
        if gain < LEAST_GAIN:
            detail, take = "The file's own layout does no worse.", Step("Keep your layout.")
    time_them = Step("Time the first few: close ones may rank otherwise on real GPUs.")
    return Verdict(headline, detail, [take, *steps, time_them], search.findings)


def power_verdict(estimate: "PowerEstimate") -> Verdict:
    _, uncontrolled, _, dimmer = estimate.policies
    provisioned, peak = show_power(dimmer.provisioned_w), show_power(estimate.peak_w)
    detail = (
        f"At full power, the job's share of the sites draws {peak}, "
        f"of which the network is {estimate.network_share:.1%}."
    )
    if estimate.neighbours:
        detail += f" That share includes its neighbours: {listed(estimate.neighbours)}."
    steps = [*steps_for(estimate.findings, "error"), *steps_for(estimate.findings, "warning")]
    if not dimmer.tripped and uncontrolled.tripped:
        trips = f"with no control, {uncontrolled.tripped} trips"
        steps.append(Step(f"On {provisioned}, run the Dimmer: {trips}."))
    elif not dimmer.tripped:
        steps.append(Step(f"Provide {provisioned}. No breaker tripped, even with no control."))
    for found in estimate.findings:
        if found.code == "not-checked":
            steps.append(Step(f"Mind that {found.message}. {found.hint}"))
    steps.append(Step("Replace the assumed constants below with your own figures."))
    holds = (
        f"With the Dimmer, the job's share of the sites runs on {provisioned}, at "
        f"{dimmer.throughput:.1%} of full throughput: {dimmer.gain_per_mw:+.1%} for each MW."
    )
    return Verdict(first_error(estimate.findings) or holds, detail, steps, estimate.findings)
