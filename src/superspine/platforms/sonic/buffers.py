"""SONiC's buffer pools, and the profile of each priority group and queue."""

from typing import Any

from superspine.design.profiles import Profile
from superspine.platforms.context import Context
from superspine.platforms.routers import Router, name_on

Tables = dict[str, dict[str, Any]]

INGRESS_POOL, EGRESS_POOL = "ingress_lossless_pool", "egress_lossless_pool"
INGRESS_LOSSY = "ingress_lossy_profile"
EGRESS_LOSSY, EGRESS_LOSSLESS = "egress_lossy_profile", "egress_lossless_profile"
NVIDIA_CHIPS = ("spectrum4", "spectrum6")


def buffer_tables(context: Context, router: Router) -> Tables:
    pools, profiles = _pools(context, router)
    groups, queues = {}, {}
    for port in router.ports:
        name, profile = name_on("sonic", router, port), context.profile(port)
        ingress, lossless = INGRESS_LOSSY, context.lossless if profile else []
        if profile:
            ingress = f"pg_lossless_{profile.gbps * 1000}_{profile.length_m}m_profile"
            profiles[ingress] = _lossless(profile)
        groups[f"{name}|0"] = {"profile": INGRESS_LOSSY}
        for priority in context.lossless:
            groups[f"{name}|{priority}"] = {"profile": ingress}
        for queue in sorted({0, *context.dscp_priorities.values()}):
            egress = EGRESS_LOSSLESS if queue in lossless else EGRESS_LOSSY
            queues[f"{name}|{queue}"] = {"profile": egress}
    message = "SONiC's egress and lossy buffers are assumed, from those of like switches"
    hint = "Compare them with the switch's buffers_defaults files, which also size its pools."
    context.tell("note", (), "assumed", message, hint)
    return {
        "BUFFER_POOL": pools,
        "BUFFER_PROFILE": profiles,
        "BUFFER_PG": groups,
        "BUFFER_QUEUE": queues,
    }


def _pools(context: Context, router: Router) -> tuple[Tables, Tables]:
    """With the profiles that all ports share. Only PFC should hold back a lossless queue."""
    chip = context.design.network.catalog.chips[router.switch.chip]
    shared_bytes, headroom_bytes = context.pool_bytes(router)
    ingress = {"mode": "dynamic", "xoff": str(headroom_bytes)}
    if chip.deep_buffer:
        # As on the Arista 7280R4 and the Nokia 7250 X4: one pool, with the headroom inside it.
        pools = {INGRESS_POOL: ingress | {"type": "both", "size": str(chip.buffer_bytes)}}
        egress, lossless, lossy = INGRESS_POOL, {"dynamic_th": "-1"}, {"dynamic_th": "-4"}
    else:
        pools = {
            INGRESS_POOL: ingress | {"type": "ingress", "size": str(shared_bytes)},
            EGRESS_POOL: {"mode": "dynamic", "type": "egress", "size": str(chip.buffer_bytes)},
        }
        # As on the Arista 7060X6, but NVIDIA's switches take their largest dynamic share.
        egress, lossless, lossy = (
            EGRESS_POOL,
            {"static_th": str(chip.buffer_bytes)},
            {"dynamic_th": "0"},
        )
        if router.switch.chip in NVIDIA_CHIPS:
            lossless = {"dynamic_th": "7"}
    profiles = {
        INGRESS_LOSSY: {"pool": INGRESS_POOL, "size": "0", "dynamic_th": "0"},
        EGRESS_LOSSLESS: {"pool": egress, "size": "0", **lossless},
        EGRESS_LOSSY: {"pool": egress, "size": "0", **lossy},
    }
    return pools, profiles


def _lossless(profile: Profile) -> dict[str, str]:
    return {
        "pool": INGRESS_POOL,
        "size": "0",
        "xoff": str(profile.headroom_bytes),
        "xon": str(profile.xon_bytes),
        "xon_offset": str(profile.xoff_bytes - profile.xon_bytes),
        "dynamic_th": "0",
    }
