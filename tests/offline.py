"""A live state written down, for the decisions that follow from one."""

from pathlib import Path

from helpers import study_of

from superspine.network.selectors import select
from superspine.ops.live import Live
from superspine.ops.target import Target
from superspine.platforms.driver import Counters, Reading
from superspine.platforms.frr.driver import FRR
from superspine.platforms.routers import routed_devices


def live_state(plan, failed=(), drained=(), silent=()):
    design = study_of(plan).design
    names = zip(design.network.devices.name, routed_devices(design), strict=True)
    target = Target(design, None, {name: FRR for name, routed in names if routed}, Path())
    down = set(select(design.network, failed).cables.tolist())
    drained, silent = target.select(drained), target.select(silent)
    readings = {
        name: Reading(
            frozenset(
                s.peer_address for p in router.ports if p.cable not in down for s in p.sessions
            ),
            1,
            "",
            name in drained,
            {FRR.interface(router, port): Counters(0, 0, 0, 0) for port in router.ports},
        )
        for name, router in target.routers.items()
        if name not in silent
    }
    return Live(target, readings, dict.fromkeys(silent, "no answer"))
