"""Line charts as coordinates, for the `chart` macro to draw. The pages run no script."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

LEFT, RIGHT, TOP, BOTTOM = 78, 498, 12, 212
TICKS = 5

Points = Sequence[tuple[float, float]]
Label = Callable[[float], str]


@dataclass(frozen=True)
class Chart:
    title: str
    x_title: str
    lines: list[tuple[str, str]]
    """Each one's name, and its points as SVG writes them."""
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    limits: list[tuple[float, str]]
    """Levels to draw across it."""
    dots: Sequence[tuple[float, float, str, bool]] = ()
    """Each one's place and label, and whether it stands out."""


def _round_ticks(low: float, high: float) -> list[float]:
    rough = (high - low or 1) / TICKS
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = math.floor(low / step)
    return [n * step for n in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def line_chart(
    title: str,
    x_title: str,
    series: Mapping[str, Points],
    labels: tuple[Label, Label],
    limits: dict[str, float] | None = None,
    log_x: bool = False,
) -> Chart:
    """The vertical axis starts at zero."""
    warp: Callable[[float], float] = math.log10 if log_x else float
    xs = [warp(x) for points in series.values() for x, _ in points] or [0]
    ys = [y for points in series.values() for _, y in points] + list((limits or {}).values())
    x_ticks, y_ticks = _round_ticks(0, max(xs)), _round_ticks(0, max(ys, default=1))
    if log_x:
        x_ticks = list(range(math.floor(min(xs)), math.floor(max(xs) - 1e-9) + 2))

    def across(x: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (x - x_ticks[0]) / (x_ticks[-1] - x_ticks[0] or 1), 1)

    def down(y: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * y / y_ticks[-1], 1)

    lines = [
        (name, " ".join(f"{across(warp(x))},{down(y)}" for x, y in points))
        for name, points in series.items()
    ]
    x_labels = [(across(x), labels[0](10**x if log_x else x)) for x in x_ticks]
    y_labels = [(down(y), labels[1](y)) for y in y_ticks]
    levels = [(down(level), name) for name, level in (limits or {}).items()]
    return Chart(title, x_title, lines, x_labels, y_labels, levels)


def letter(at: int) -> str:
    return chr(ord("A") + at % 26) + "'" * (at // 26)


def dot_chart(
    title: str, x_title: str, points: Points, marked: int, labels: tuple[Label, Label]
) -> Chart:
    """The dots are lettered from A. The axes span only them, as they differ by little."""
    x_ticks, y_ticks = (_round_ticks(min(own), max(own)) for own in zip(*points, strict=True))

    def place(value: float, ticks: list[float], first: int, last: int) -> float:
        return round(first + (last - first) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    dots = [
        (place(x, x_ticks, LEFT, RIGHT), place(y, y_ticks, BOTTOM, TOP), letter(at), at == marked)
        for at, (x, y) in enumerate(points)
    ]
    x_labels = [(place(x, x_ticks, LEFT, RIGHT), labels[0](x)) for x in x_ticks]
    y_labels = [(place(y, y_ticks, BOTTOM, TOP), labels[1](y)) for y in y_ticks]
    return Chart(title, x_title, [], x_labels, y_labels, [], dots)
