"""What `train` prints."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING

from superspine.base.units import (
    plural,
    show_bytes,
    show_cost,
    show_count,
    show_gbps,
    show_length,
    show_time,
)
from superspine.cli.terminal import say, show_findings, show_table
from superspine.spec.origin import set_flags

if TYPE_CHECKING:
    from superspine.workload.layouts import Layout, LayoutSearch
    from superspine.workload.training import TrainingEstimate
    from superspine.workload.ways import Way


def _shares(parts: dict[str, float], whole: float) -> str:
    largest = sorted(parts.items(), key=lambda part: -part[1])
    names = [
        f"{name.removesuffix('_s').replace('_', ' ')} {part / whole:.1%}"
        for name, part in largest
        if part / whole >= 5e-4
    ]
    return ", ".join(names) or "nothing"


def show_training(result: "TrainingEstimate") -> None:
    show_findings(result.findings)
    for line in (*_step_lines(result), *_goodput_lines(result), *_straggler_lines(result)):
        say(line)
    if result.ways:
        say()
        _show_ways(result.ways)


def _step_lines(result: "TrainingEstimate") -> Iterator[str]:
    size, replicas = show_count(result.parameters), plural(result.replicas, "replica")
    yield f"{size} parameters on {result.gpus:,} {result.gpu}, in {replicas}"
    parts = _shares(asdict(result.step), result.step_time_s)
    yield f"step     {show_time(result.step_time_s)}: {parts}"
    memory = result.memory
    yield f"memory   {show_bytes(memory.total_bytes)} of {show_bytes(memory.hbm_bytes)}"
    needs, ring = show_gbps(result.ring_gbps_needed), show_gbps(result.ring_as_built_gbps)
    has = f"the region has {ring}" if result.placement else "give --region to place it"
    if result.ring_fabrics < 2:
        yield "ring     none is needed, as the job stays in one fabric"
    elif result.way == "pipeline":
        yield f"stages   need {needs} each way between {result.ring_fabrics} fabrics; {has}"
    else:
        yield f"ring     needs {needs} over {result.ring_fabrics} fabrics; {has}"
    yield f"racks    {result.racks:,}, with {result.gpus_provisioned:,} GPUs"


def _goodput_lines(result: "TrainingEstimate") -> Iterator[str]:
    if not result.fits:
        yield "goodput  none is given, as the job seems not to fit; --search finds layouts that do"
        return
    runs, best = result.simulation, result.changes[0]
    between = f", interrupted every {show_time(runs.mtbi_s)}" if runs.mtbi_s else ""
    yield f"goodput  {result.goodput:.1%} (95%: {runs.low:.1%} to {runs.high:.1%}){between}"
    yield f"lost to  {_shares(runs.lost, 1)}"
    if best.gain >= 5e-4:
        yield f"to gain  {100 * best.gain:.1f} points, {best.change}"
    if result.days:
        yield f"finish   in {result.days:,.1f} days"


def _straggler_lines(result: "TrainingEstimate") -> Iterator[str]:
    for own in result.stragglers:
        money = "" if own.cost_a_day is None else f", or {show_cost(own.cost_a_day)}"
        daily = f"{own.gpu_hours_a_day:,.0f} GPU-hours a day{money}"
        yield f"slow     {own.cause}: {own.tokens_lost:.1%} fewer tokens, {daily}"
        gain = f"{abs(own.gain):.1%} {'more' if own.gain > 0 else 'fewer'} tokens than now"
        yield f"         {own.remedy}: {gain if abs(own.gain) >= 5e-4 else 'no gain'}"
        if own.set:
            yield f"         {set_flags(own.set)}"
    if len(result.stragglers) > 1:
        yield "         Each is priced as if it were the only one. The slowest left sets the pace."


def _show_ways(ways: "Sequence[Way]") -> None:
    shown = [way for way in ways if not way.ruled_out]
    rows = [
        ["fabrics", *(f"{way.fabrics}" for way in shown)],
        ["sent a step", *(show_bytes(way.edge_bytes_per_step or 0) for way in shown)],
        ["needs", *(show_gbps(way.ring_gbps_needed) for way in shown)],
    ]
    if shown[0].step_time_s:
        rows.append(["step on this region", *(show_time(way.step_time_s or 0) for way in shown)])
    for points in zip(*(way.steps for way in shown), strict=True):
        where = f"step at {show_gbps(points[0].ring_gbps)}, {show_length(points[0].length_m)}"
        rows.append([where, *(show_time(point.step_time_s) for point in points)])
    show_table(["ways across", *(f">{way.way}" for way in shown)], rows)
    for way in ways:
        if way.ruled_out or not way.fits:
            say(f"{way.way}: {way.ruled_out or 'the job seems not to fit in memory'}")
    say("The effect of a way on convergence is not modelled.")


def _layout_row(name: str, layout: "Layout", shows_replica: bool) -> list[str]:
    degrees = (layout.tp, layout.cp, layout.pp, layout.vp, layout.ep, layout.micro_batch)
    marks = {
        "fsdp": layout.sharding == "fsdp",
        "unsharded": layout.sharding == "none",
        "recompute": layout.recompute != "none",
        "pipeline": layout.across == "pipeline",
        f"replica={layout.replica}": shows_replica and layout.replica,
    }
    return [
        name,
        *map(str, degrees),
        show_time(layout.step_time_s),
        f"{layout.goodput:.1%}",
        f"{layout.days:,.1f}" if layout.days else f"{layout.tokens_delivered_per_s / 1e6:.4g}",
        show_bytes(layout.memory.total_bytes),
        " ".join(mark for mark in marks if marks[mark]),
    ]


def show_layouts(result: "LayoutSearch") -> None:
    show_findings(result.findings)
    if not result.layouts:
        return
    best, too_large = result.layouts[0], f"{result.too_large:,} too large for memory"
    say(f"The best of {plural(result.candidates, 'layout')}, with {too_large}:")
    shown = {str(rank): layout for rank, layout in enumerate(result.layouts, 1)}
    shown |= {"yours": result.yours} if result.yours else {}
    shows_replica = len({layout.replica for layout in shown.values()}) > 1
    degrees, pace = [">tp", ">cp", ">pp", ">vp", ">ep", ">mb"], ">days" if best.days else ">Mtok/s"
    rows = [_layout_row(name, layout, shows_replica) for name, layout in shown.items()]
    show_table(["", *degrees, ">step", ">goodput", pace, ">memory", "with"], rows)
    if not result.yours:
        say("The file's own layout does not fit.")
    say(f"To take the first: {set_flags(best.set)}")
    say("--vary PATH=A,B holds a key to those values; --set alone does not.")
    say("These are estimates. Time the first few: close ones may rank otherwise on real GPUs.")
