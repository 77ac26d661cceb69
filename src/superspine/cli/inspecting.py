"""The commands that look at a running network: `status`, `verify` and `history`."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.findings import listed
from superspine.base.units import plural, show_gbps, show_scale
from superspine.cli.common import EXIT_MACHINE, conclude, working
from superspine.cli.options import AsJson, LabName, Settings
from superspine.cli.targets import (
    InLab,
    InventoryFile,
    OtherRegion,
    duration,
    open_running,
    require_one,
)

if TYPE_CHECKING:
    from superspine.ops.history import Change
    from superspine.ops.status import Held, Margin, Status

MOST_ROWS = 4
LABEL_WIDTH = 11


def status(
    region: OtherRegion = None,
    settings: Settings = None,
    lab: InLab = False,
    inventory: InventoryFile = None,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Show what is down or drained, and what may still be drained.

    It also gives each job's margin, and the routers that did not answer.

    Example: superspine status --lab
    """
    with working(as_json):
        target = open_running(lab, name, inventory).changed(region, settings)
        from superspine.ops.status import read_status

        result = read_status(target)
    code = EXIT_MACHINE if result.unknown else None
    conclude(result, map(_printable, _status_lines(result)), result.findings, as_json, code)


def _printable(text: str) -> str:
    """A reason is someone else's text, which must not steer this terminal."""
    return "".join(own if own.isprintable() else " " for own in text)


def _section(label: str, rows: Sequence[str], empty: str = "nothing") -> Iterator[str]:
    if len(rows) > MOST_ROWS:
        rows = [*rows[: MOST_ROWS - 1], f"and {len(rows) - MOST_ROWS + 1} more; --json has all"]
    for at, row in enumerate(rows or [empty]):
        yield f"{'' if at else label:{LABEL_WIDTH}}{row}"


def _status_lines(result: "Status") -> Iterator[str]:
    answered = result.routers - len(result.unknown)
    yield f"{result.region}: {answered:,} of {plural(result.routers, 'router')} answered"
    if result.changing:
        yield from _section("Changing", [result.changing])
    if result.rollout:
        yield from _section("Rollout", [result.rollout])
    yield from _section("Unknown", [listed(result.unknown)] if result.unknown else [])
    down = [f"{own.what} ({plural(own.cables, 'cable')})" for own in result.down]
    yield from _section("Down", down, "nothing that was seen" if result.unknown else "nothing")
    # What carries traffic, and what is short, must not be what the screen has no room for.
    held = sorted(result.drained, key=lambda own: not own.carrying_traffic)
    yield from _section("Drained", [_held_row(own) for own in held])
    ratios = {name: own.margin_ratio for name, own in result.traffic.items()}
    tightest = sorted(ratios, key=lambda name: (ratios[name] is None, ratios[name]))
    yield from _section("Traffic", [_margin_row(name, result.traffic[name]) for name in tightest])
    yield from _section("May drain", _by_place(result.may_drain), "no plane or route")
    yield "Each drain is judged alone, by the model. `verify` compares the routers' tables."


def _held_row(held: "Held") -> str:
    states = {True: "CARRIES TRAFFIC", False: "idle", None: "traffic unknown"}
    state = "shut" if held.shut and not held.carrying_traffic else states[held.carrying_traffic]
    who = f"by {held.user} at {held.time}" if held.user else "not in the history"
    return f"{held.what}: {state}, {who}" + (f": {held.reason}" if held.reason else "")


def _margin_row(name: str, margin: "Margin") -> str:
    gets = f"{name} gets {show_gbps(margin.delivered_gbps)} of {show_gbps(margin.needed_gbps)}"
    return gets if margin.margin_ratio is None else f"{gets}, margin {margin.margin_ratio:+.1%}"


def _by_place(selectors: Sequence[str]) -> list[str]:
    """Such as `plane:hub/1-3,5`, with a row for each kind."""
    places: dict[str, list[str]] = {}
    for selector in selectors:
        place, _, last = selector.rpartition("/")
        parts = places.setdefault(place, [])
        run = re.fullmatch(r"(\d+)(?:-(\d+))?", parts[-1]) if parts else None
        if run and last == str(int(run[2] or run[1]) + 1):
            parts[-1] = f"{run[1]}-{last}"
        else:
            parts.append(last)
    kinds: dict[str, list[str]] = {}
    for place, parts in places.items():
        kinds.setdefault(place.partition(":")[0], []).append(f"{place}/{','.join(parts)}")
    return ["  ".join(own) for own in kinds.values()]


def verify(
    region: OtherRegion = None,
    settings: Settings = None,
    lab: InLab = False,
    inventory: InventoryFile = None,
    only: Annotated[
        list[str] | None, typer.Option(metavar="SEL", help="Only these routers. Repeats.")
    ] = None,
    wait: Annotated[float, duration("How long routes may take to converge.")] = 5,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Compare each router's routes and weights with the model.

    Example: superspine verify --inventory routers.yaml --only site:east
    """
    with working(as_json):
        target = open_running(lab, name, inventory).changed(region, settings)
        from superspine.ops.evidence.verify import verify

        result = verify(target, target.select(only) if only else None, wait)
    matching = result.routes - sum(wrong.model is not None for wrong in result.mismatches)
    routers = plural(result.routers, "router")
    lines = [f"{matching:,} of {result.routes:,} routes on {routers} match the model"]
    if unplanned := sum(wrong.model is None for wrong in result.mismatches):
        lines[0] += f", which lacks {unplanned:,} more that they have"
    conclude(result, lines, result.findings, as_json, EXIT_MACHINE if result.unknown else None)


def history(
    lab: InLab = False,
    inventory: InventoryFile = None,
    last: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Only the latest changes.")
    ] = None,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """List every drain and rollout: its time, user, reason and proof.

    It asks no router.

    Example: superspine history --inventory routers.yaml --last 10
    """
    with working(as_json):
        require_one(lab, inventory)
        from superspine.ops.history import History

        if inventory:
            from superspine.ops.inventory import InventoryRouters

            log = History.read(InventoryRouters(inventory).history_file)
        else:
            from superspine.lab.lab import open_lab

            log = History.read(open_lab(name).history_file)
    changes = log.changes[-last:] if last else log.changes
    facts = {"changes": [change.model_dump(exclude={"format", "version"}) for change in changes]}
    lines = [_printable(line) for change in changes for line in _change_lines(change)]
    conclude(facts, lines or ["Nothing has been changed yet."], log.findings, as_json)


def _change_lines(change: "Change") -> Iterator[str]:
    yield f"{change.time}  {change.user}  {change.action} {change.what}: {change.outcome}"
    if change.reason:
        yield f"  reason: {change.reason}"
    if proof := change.proof:
        unknown = f" and {proof.routers_unknown} unknown" if proof.routers_unknown else ""
        read = f"{plural(proof.routers_read, 'router')} read{unknown}"
        compared = f"{plural(proof.routes_compared, 'route')} compared"
        yield f"  proof: scale {show_scale(proof.traffic_scale_as_built)}, {read}, {compared}"
        yield from (f"  forced, though {objection}" for objection in proof.overridden)
    if change.detail:
        yield f"  {change.detail}"
