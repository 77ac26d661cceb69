"""The results of `optimise` and `worth` in a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from superspine.base.units import show_cost, show_downtime, show_power, show_scale, show_time
from superspine.cli.terminal import say, show_findings, show_table
from superspine.report.search import bag_layers, flags, price_lines, saving, verdict
from superspine.search.chosen import Chosen
from superspine.search.optimum import Optimum
from superspine.search.tokens import Yield

if TYPE_CHECKING:
    from superspine.workload.worth import Worth


def show_optimum(found: Optimum, written: Path | None, page: Path | None) -> None:
    if found.designs:
        say(verdict(found), "bold")
        if words := saving(found):
            say(words)
        _show_designs(found.designs, found.objective == "total_cost")
    if found.yields:
        _show_yields(found.yields)
    if found.price_ranges:
        say("\nIf prices move, one at a time:", "bold")
    for own in found.price_ranges:
        for words, settings in price_lines(own):
            say(f"  {words} {settings}" if settings else words)
    if found.findings and found.designs:
        say()
    show_findings(found.findings, hints=True)
    if written and found.designs:
        say(f"\nWrote design 1 to {written}")
    if page:
        say(f"See {page}")


def _show_designs(designs: Sequence[Chosen], priced: bool) -> None:
    rows = []
    for number, own in enumerate(designs, 1):
        downtime = "" if own.downtime_s_per_year is None else show_downtime(own.downtime_s_per_year)
        sizes = [f"{own.uplinks:,}", f"{own.span_links:,}", show_power(own.power_w)]
        money = [show_cost(own.total_cost)] * priced
        rows.append([str(number), bag_layers(own), *sizes, *money, downtime])
    say()
    money = [">total cost"] * priced
    show_table(
        ["", "BAG switches", ">uplinks", ">span links", ">power", *money, ">short a year"], rows
    )
    for number, own in enumerate(designs, 1):
        say(f"\n{number}: limited by {own.limited_by}", "bold" if number == 1 else "")
        say(flags(own.set))
        if own.does_not_survive:
            say(f"Not asked for, and not survived: {', '.join(own.does_not_survive)}")
        if number == 1:
            show_findings(
                f for f in own.findings if f.severity == "warning" or f.code == "assumed-spans"
            )


def _show_yields(yields: Sequence[Yield]) -> None:
    first, best = yields[0], next(own for own in yields if own.best)
    rows = [
        [
            f"{own.uplinks:,}",
            f"{own.span_links:,}",
            show_cost(own.total_cost),
            f"{own.tokens / first.tokens - 1:+.3%}",
            f"{own.tokens_per_cost / first.tokens_per_cost - 1:+.3%}",
            "the most" if own.best else "",
        ]
        for own in yields
    ]
    say("\nWhat more bandwidth buys, with failures and the price of the GPUs:", "bold")
    show_table([">uplinks", ">span links", ">total cost", ">tokens", ">for the money", ""], rows)
    say(f"The most tokens for the money: {flags(best.set)}")


def show_worth(found: "Worth") -> None:
    for cutback in found.cutbacks:
        scale = show_scale(cutback.traffic_scale_as_built)
        say(
            f"{cutback.less * 100:g}% less between the sites leaves {scale} the traffic's need",
            "bold",
        )
        for job in cutback.jobs:
            if job.step_time_s is None:
                say(f"  {job.job} stalls")
                continue
            steps = (
                f"a step of {show_time(job.step_time_s)}, from {show_time(job.healthy_step_time_s)}"
            )
            cost = job.gpu_cost_per_year
            money = "" if cost is None else f", for {show_cost(cost)} a year in GPUs"
            say(f"  {job.job} trains {job.more_time:.3%} longer{money}: {steps}")
        if cutback.saved_per_year is not None:
            saved = show_cost(cutback.saved_per_year, found.saved_is_partial)
            say(f"  that share of the spans costs {saved} a year")
    show_findings(found.findings)
