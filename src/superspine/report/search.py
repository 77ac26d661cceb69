"""The page of `optimise`, and the words that it shares with the terminal."""

from collections.abc import Callable, Iterable
from pathlib import Path

from superspine.base.units import plural, show_cost, show_count, show_power
from superspine.report.charts import dot_chart, letter
from superspine.report.rendering import write_page
from superspine.search.break_even import PriceRange
from superspine.search.chosen import Chosen
from superspine.search.optimum import Optimum
from superspine.spec.origin import set_flags

SEARCH_FILES = ("search.html", "search.json")


def flags(settings: Iterable[str]) -> str:
    return set_flags(settings) or "as written"


def verdict(found: Optimum) -> str:
    best, among = (
        found.designs[0],
        f"{plural(found.candidates, 'candidate')} ({found.built:,} built)",
    )
    what = f"The least power is {show_power(best.power_w)}"
    if found.objective == "total_cost":
        what = f"The least total cost is {show_cost(best.total_cost or 0, best.costs.partial)}"
    return f"{what}: {'proved best of' if found.proved else 'only the best found of'} {among}."


def saving(found: Optimum) -> str:
    """Against the file's own design."""
    best, written = found.designs[0], found.written
    if written is None:
        return ""
    show: Callable[[float], str] = show_power
    was, now = written.power_w, best.power_w
    if found.objective == "total_cost":
        was, now, show = written.total_cost or 0, best.total_cost or 0, show_cost
    if not written.passes:
        return f"As written, the region comes to {show(was)}, and does not pass."
    if now > was and found.objective == "total_cost" and written.partial:
        return f"As written, the region passes too. It comes to {show_cost(was, partial=True)}."
    if now >= was:
        return f"As written, the region comes to {show(was)}, and passes too."
    return f"That saves {show(was - now)}, or {1 - now / was:.1%}, on the {show(was)} as written."


def bag_layers(design: Chosen) -> str:
    layers = [f"{own.planes} x {own.per_plane}" for own in design.sites.values()]
    models = dict.fromkeys(own.chassis for own in design.sites.values())
    return f"{', '.join(dict.fromkeys(layers))} {', '.join(models)}"


def price_lines(own: PriceRange) -> list[tuple[str, str]]:
    """Words for the range, and for each design beyond it; each with any flags."""
    name = own.price.removeprefix("prices.")
    ends = f"from {show_cost(own.low)} to {show_cost(own.high)}"
    lines = [(f"{name}, now {show_cost(own.now)}: design 1 is the best {ends}", "")]
    for side, price, settings in (("below", own.low, own.below), ("above", own.high, own.above)):
        if settings is not None:
            lines.append((f"{side} {show_cost(price)}:", flags(settings)))
    return lines


def write_search(name: str, found: Optimum, folder: Path) -> None:
    charts = []
    if found.yields:
        cheapest = found.yields[0]
        points = [(own.total_cost, own.tokens / cheapest.tokens - 1) for own in found.yields]
        marked = [own.best for own in found.yields].index(True)
        title = f"Tokens delivered, beyond the {show_count(cheapest.tokens)} of the cheapest"
        labels = (_short_money, lambda gain: f"{100 * gain:+.3g}%")
        charts = [dot_chart(title, "total cost of the network", points, marked, labels)]
    words = {"bag_layers": bag_layers, "price_lines": price_lines, "letter": letter}
    headline = f"{verdict(found)} {saving(found)}" if found.designs else "No design passes."
    write_page(folder, "search", name, found, charts=charts, headline=headline, **words)


def _short_money(cost: float) -> str:
    return f"{cost / 1e6:,.6g}M" if cost >= 1e6 else show_cost(cost)
