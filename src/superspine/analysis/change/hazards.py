"""What a change costs beyond its steps: diversity that is lost, and states that are not proved."""

from collections.abc import Iterator
from dataclasses import replace

from superspine.analysis.change.difference import Difference
from superspine.analysis.failures.scenarios import PLANE, named_faults
from superspine.base import progress
from superspine.base.findings import Finding, InputError, listed
from superspine.design.build import build_network
from superspine.network.network import Network
from superspine.network.selectors import select
from superspine.routing.engine import Engine
from superspine.routing.forms import make_policy
from superspine.spec.lock import Lock
from superspine.spec.region import FAILURE_KINDS

# Less than this is not worth a warning.
LEAST_LOSS = 0.99


def check_gates(difference: Difference) -> Iterator[Finding]:
    """A gate changes on one top switch at a time, and the model has only all or none."""
    old, new = difference.old.network, difference.new.network
    before = {
        f.name: own.gate for f, own in zip(old.fabrics, make_policy(old).fabrics, strict=True)
    }
    changed = [
        fabric.name
        for fabric, own in zip(new.fabrics, make_policy(new).fabrics, strict=True)
        if own.gate and before.get(fabric.name) not in (None, own.gate)
    ]
    if changed:
        message = (
            f"the gate of {listed(changed)} changes. While only some top switches have the new "
            "one, traffic can crowd onto the others, and those states are not proved"
        )
        hint = "Set `aggregation: always` in a change of its own first, and set it back after."
        yield new.origin.finding(
            ("routing", "aggregation"), "not-checked", message, hint, "warning"
        )


def check_diversity(difference: Difference) -> Iterator[Finding]:
    """Cables that must stay where they are can leave a region weaker than a fresh one."""
    if not len(difference.cables_added) + len(difference.cables_removed):
        return
    grown = difference.new.network
    try:
        fresh = build_network(replace(difference.new.inputs, lock=Lock()))
    except InputError:
        return
    fresh_worst, show = _worst_by_kind(fresh), grown.traffic.show
    for kind, (scale, selector) in _worst_by_kind(grown).items():
        if kind in fresh_worst and scale < fresh_worst[kind][0] * LEAST_LOSS:
            state = f"with {selector} down" if selector else "with nothing down"
            message = (
                f"{state}, the {grown.traffic.noun} gets {show(scale)}, where a fresh design "
                f"keeps {show(fresh_worst[kind][0])}"
            )
            hint = "New cables cannot make up for where the live ones are. Add more, or move some."
            yield grown.origin.finding(("sites",), "diversity-lost", message, hint, "warning")


def _worst_by_kind(network: Network) -> dict[str, tuple[float, str]]:
    """The scale as built when healthy, and its lowest for each kind wider than a switch."""
    healthy = Engine(network).healthy
    worst = {"": (healthy.carried.scale or 0, "")}
    faults = [fault for fault in named_faults(network) if fault.kind >= PLANE]
    for done, fault in enumerate(faults):
        progress.report("Comparing with a fresh design", done, len(faults))
        routed = healthy.after(select(network, [fault.selector]).cables)
        kind, case = FAILURE_KINDS[fault.kind], (routed.carried.scale or 0, fault.selector)
        worst[kind] = min(worst.get(kind, case), case)
    return worst
