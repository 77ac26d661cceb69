"""The commands that change a running network: `drain`, `undrain` and `rollout`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from superspine.base.findings import has_error, listed, refusal
from superspine.base.units import plural, show_gbps, show_scale
from superspine.cli.common import conclude, working
from superspine.cli.options import AsJson, LabName, Selectors, Settings
from superspine.cli.targets import (
    Apply,
    DryRun,
    Force,
    InLab,
    InventoryFile,
    OtherRegion,
    Reason,
    Wait,
    duration,
    open_running,
)

if TYPE_CHECKING:
    from superspine.network.traffic import Traffic
    from superspine.ops.drains.drain import Drain, DrainRequest
    from superspine.ops.rollout.run import Rollout
    from superspine.ops.target import Target

LAB_SOAK_S = 2
SOAK_S = 300
OUTCOMES = {
    "nothing-to-do": "Every router runs its config already.",
    "planned": "Nothing was changed. That takes --apply, or in the lab no --dry-run.",
    "refused": "Nothing was changed.",
    "done": "Done.",
    "paused": "Paused.",
    "rolled-back": "Rolled back: every router runs the config that it ran before.",
    "stuck": "Stopped while rolling back.",
}
Urgent = Annotated[bool, typer.Option("--urgent", help="Pause a rollout that is under way.")]


def drain(
    selectors: Selectors,
    lab: InLab = False,
    inventory: InventoryFile = None,
    apply: Apply = False,
    dry_run: DryRun = False,
    force: Force = False,
    reason: Reason = None,
    shut: Annotated[
        bool, typer.Option("--shut", help="Shut the cables' ports once traffic has left.")
    ] = False,
    urgent: Urgent = False,
    wait: Wait = 60,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Move traffic off routers or cables, if that is proved safe.

    The proof is from the model and from the routers' own tables.

    Example: superspine drain route:hub,far/1 --lab --reason "a splice"
    """
    with working(as_json):
        target = open_running(lab, name, inventory).target
        from superspine.ops.drains.drain import DrainRequest

        apply = (apply or lab) and not dry_run
        request = DrainRequest("drain", selectors, apply, force, wait, reason, shut)
        done = _change_drains(target, request, urgent)
    conclude(done, _drain_lines(target, request, done), done.findings, as_json)


def undrain(
    selectors: Selectors,
    lab: InLab = False,
    inventory: InventoryFile = None,
    apply: Apply = False,
    dry_run: DryRun = False,
    force: Force = False,
    reason: Reason = None,
    urgent: Urgent = False,
    wait: Wait = 60,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Put drained routers or cables back in service.

    Example: superspine undrain plane:hub/1 --inventory routers.yaml --apply
    """
    with working(as_json):
        target = open_running(lab, name, inventory).target
        from superspine.ops.drains.drain import DrainRequest

        apply = (apply or lab) and not dry_run
        request = DrainRequest("undrain", selectors, apply, force, wait, reason)
        done = _change_drains(target, request, urgent)
    conclude(done, _drain_lines(target, request, done), done.findings, as_json)


def _change_drains(target: "Target", request: "DrainRequest", urgent: bool) -> "Drain":
    from superspine.ops.drains.drain import change_drains
    from superspine.ops.lock import alone

    # A mistyped selector, or a dry run, must not pause a rollout.
    target.scope(request.selectors)
    urgent_s = request.wait_s if urgent and request.apply else None
    with alone(target.lock_file, f"{request.action} of {' '.join(request.selectors)}", urgent_s):
        return change_drains(target, request)


def _drain_lines(target: "Target", request: "DrainRequest", done: "Drain") -> Iterator[str]:
    action = request.action
    if target.design.network.traffic.is_ring:
        ring, demand = show_gbps(done.ring_as_built_gbps), show_gbps(done.demand_gbps)
        yield f"The ring after this {action}: {ring} as built, for a demand of {demand}."
    else:
        scale = show_scale(done.traffic_scale_as_built)
        yield f"The traffic's scale after this {action}: {scale} as built."
    parts = [listed(done.routers)] if done.routers else []
    parts += [plural(len(done.cables), "cable")] if done.cables else []
    if done.undone:
        yield f"The {action} was undone."
    elif any(found.code == "opened" for found in done.findings):
        yield "Nothing was undrained."
    elif not done.applied:
        yield OUTCOMES["refused" if has_error(done.findings) or not parts else "planned"]
    elif not has_error(done.findings):
        verb = "Drained and shut" if request.shut else f"{action.title()}ed"
        moved = "traffic has left" if action == "drain" else "routes have settled"
        yield f"{verb} {' and '.join(parts)}; {moved} after {done.waited_s} s."


def rollout(
    region: OtherRegion = None,
    settings: Settings = None,
    lab: InLab = False,
    inventory: InventoryFile = None,
    apply: Apply = False,
    dry_run: DryRun = False,
    only: Annotated[
        list[str] | None, typer.Option(metavar="SEL", help="Only these routers. Repeats.")
    ] = None,
    configs: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Push this export, as you have edited it.")
    ] = None,
    canary: Annotated[
        str | None, typer.Option(metavar="ROUTER", help="The router that goes first.")
    ] = None,
    batch: Annotated[int, typer.Option(min=1, help="The most routers in a batch.")] = 32,
    soak: Annotated[
        float | None, duration("How long to watch each batch. Default: 5min, or 2s in the lab.")
    ] = None,
    wait: Wait = 60,
    hook: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Run here for each drained $SUPERSPINE_ROUTER."),
    ] = None,
    undo_hook: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="Run for each of them when rolling back.")
    ] = None,
    journal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: beside the inventory or the lab.")
    ] = None,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Undo the journal's rollout.")
    ] = False,
    force: Force = False,
    reason: Reason = None,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Push a changed design, or run a firmware upgrade, in stages.

    After a kill, the same command goes on where it stopped.

    Example: superspine rollout --lab --set routing.aggregation=always
    """
    with working(as_json):
        running = open_running(lab, name, inventory)
        from superspine.ops.rollout.request import RolloutRequest, wanted_configs
        from superspine.ops.rollout.run import roll_back, roll_out

        old, new = running.target, running.changed(region, settings)
        first = new.select([f"device:{canary.removeprefix('device:')}"]) if canary else []
        if len(first) > 1:
            raise refusal("bad-selector", "the canary must be one router")
        beside = Path(f"{inventory}.journal") if inventory else old.lock_file.with_name("journal")
        words = [str(own) for own in (region, configs) if own] + (settings or [])
        words += ["a hook"] if hook else []
        request = RolloutRequest(
            configs={} if rollback else wanted_configs(new, only or (), configs),
            journal=journal or beside,
            hook=hook,
            undo_hook=undo_hook,
            canary=first[0] if first else None,
            batch_size=batch,
            soak_s=(LAB_SOAK_S if lab else SOAK_S) if soak is None else soak,
            wait_s=wait,
            force=force,
            what=" ".join(words) or ("the last rollout" if rollback else "the running design"),
            reason=reason,
        )
        result = (roll_back if rollback else roll_out)(
            new, old, request, (apply or lab) and not dry_run
        )
        lines = list(_describe(result, new.design.network.traffic))
        if result.outcome in ("done", "nothing-to-do") and new is not old and not dry_run:
            if only:
                lines.append("Routers outside --only still run the old design.")
            elif running.lab:
                running.lab.adopt(new.design)
            else:
                lines.append("Now point the inventory's `region` and `lock` at the new design.")
        elif result.outcome == "rolled-back" and running.lab:
            running.lab.revert()
    conclude(result, lines, result.findings, as_json)


def _describe(result: "Rollout", traffic: "Traffic") -> Iterator[str]:
    for number, batch in enumerate(result.batches, 1):
        left = traffic.headline(batch.ring_as_built_gbps, batch.traffic_scale_as_built)
        how = f"drained, {traffic.measure} {left}" if batch.drained else "leaves, changed live"
        yield f"{number:3}  {batch.stage:6}  {listed(batch.routers)} ({how})"
    passed = f"{result.batches_passed} of {plural(len(result.batches), 'batch')} passed. "
    yield (passed if result.batches_passed else "") + OUTCOMES[result.outcome]
