"""The commands that change a running network: `drain`, `undrain` and `rollout`."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
    Wait,
    duration,
    open_running,
)

if TYPE_CHECKING:
    from superspine.network.traffic import Traffic
    from superspine.ops.rollout.run import Rollout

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


def _drain_command(action: Literal["drain", "undrain"], help_text: str) -> Callable[..., None]:
    def command(
        selectors: Selectors,
        lab: InLab = False,
        inventory: InventoryFile = None,
        apply: Apply = False,
        dry_run: DryRun = False,
        force: Force = False,
        wait: Wait = 60,
        name: LabName = "default",
        as_json: AsJson = False,
    ) -> None:
        with working(as_json):
            target = open_running(lab, name, inventory).target
            from superspine.ops.drains.drain import change_drains

            routers, apply = target.select(selectors), (apply or lab) and not dry_run
            with target.alone():
                done = change_drains(target, action, routers, apply=apply, force=force, wait_s=wait)
        ring, demand = show_gbps(done.ring_as_built_gbps), show_gbps(done.demand_gbps)
        lines = [f"The ring after this {action}: {ring} as built, for a demand of {demand}."]
        if not target.design.network.traffic.is_ring:
            scale = show_scale(done.traffic_scale_as_built)
            lines = [f"The traffic's scale after this {action}: {scale} as built."]
        if not done.applied:
            lines.append(OUTCOMES["refused" if has_error(done.findings) else "planned"])
        elif not has_error(done.findings):
            moved = "traffic has left" if action == "drain" else "routes have settled"
            lines.append(f"{action.title()}ed {listed(routers)}; {moved} after {done.waited_s} s.")
        conclude(done, lines, done.findings, as_json)

    command.__name__, command.__doc__ = action, help_text
    return command


drain = _drain_command(
    "drain",
    """Move traffic off routers, if the model finds that safe in the network's live state.

    Example: superspine drain plane:hub/1 --lab
    """,
)
undrain = _drain_command(
    "undrain",
    """Put drained routers back in service, once their sessions are up.

    Example: superspine undrain plane:hub/1 --inventory routers.yaml --apply
    """,
)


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
    canary: Annotated[str | None, typer.Option(metavar="ROUTER", help="Who goes first.")] = None,
    batch: Annotated[int, typer.Option(min=1, help="The most routers in a batch.")] = 32,
    soak: Annotated[float | None, duration("How long to watch each batch. Default: 5min.")] = None,
    wait: Wait = 60,
    hook: Annotated[
        str | None,
        typer.Option(metavar="COMMAND", help="Run here for each drained $SUPERSPINE_ROUTER."),
    ] = None,
    undo_hook: Annotated[
        str | None, typer.Option(metavar="COMMAND", help="The same, when rolling back.")
    ] = None,
    journal: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: beside the inventory or the lab.")
    ] = None,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Undo the journal's rollout.")
    ] = False,
    force: Force = False,
    name: LabName = "default",
    as_json: AsJson = False,
) -> None:
    """Push a changed design in stages, or run a hook such as a firmware upgrade in them.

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
