"""The agent's buffers, queues and markings."""

from typing import Any

from superspine.base.arrays import ceil_div
from superspine.design import profiles
from superspine.design.profiles import Profile
from superspine.platforms.context import Context
from superspine.platforms.fboss.chips import UNICAST, Asic
from superspine.platforms.fboss.cpu import INTERNAL, TWO_STAGE_VOQS
from superspine.platforms.routers import Router

Config = dict[str, Any]

MOST_I32 = 2**31 - 1
ROUND_ROBIN, MARK_ECN = 0, 1


def buffer_config(context: Context, router: Router, asic: Asic) -> Config:
    """The agent adds a pool's two sizes and multiplies them, all in 32 bits."""
    shared_bytes, headroom_bytes = context.pool_bytes(router)
    total_bytes = min(shared_bytes + headroom_bytes, MOST_I32) // asic.pool_copies
    most_bytes = MOST_I32 // asic.pool_copies
    headroom_bytes = ceil_div(headroom_bytes, asic.pool_copies)
    if headroom_bytes > most_bytes:
        message = "FBOSS holds at most 2.15 GB of headroom in a pool, and a chip needs more"
        hint = "The pool is capped there. Use more cards, so that each chip has fewer long links."
        context.tell("error", ("bag",), "not-expressible", message, hint)
        headroom_bytes = most_bytes
    pool = {"sharedBytes": max(total_bytes - headroom_bytes, 0), "headroomBytes": headroom_bytes}
    groups = {
        profile.name: [_group(asic, profile, priority) for priority in context.lossless]
        for profile in context.profiles(router)
    }
    return {"bufferPoolConfigs": {"lossless": pool}, "portPgConfigs": groups}


def _group(asic: Asic, profile: Profile, priority: int) -> Config:
    group = {
        "id": priority,
        "bufferPoolName": "lossless",
        "minLimitBytes": 0,
        "headroomLimitBytes": min(profile.headroom_bytes, MOST_I32),
    }
    if asic.voq:
        # Only a Jericho's build reads these.
        group["minSharedXoffThresholdBytes"] = profile.xoff_bytes
        group["maxSharedXoffThresholdBytes"] = profile.xoff_bytes
    else:
        group["staticLimitBytes"] = profile.xoff_bytes
    if asic.resume_offset:
        group["resumeOffsetBytes"] = profile.xoff_bytes - profile.xon_bytes
    else:
        group["resumeBytes"] = min(profile.xon_bytes, MOST_I32)
    return group


def queue_config(context: Context, router: Router, asic: Asic, two_stage: bool) -> Config:
    marks = context.dscp_priorities
    classes = sorted({0, *marks.values()})
    # A Jericho's ACLs send packets to the CPU by their class.
    queued = sorted({*classes, *asic.cpu_queues}) if asic.voq else classes
    qos_map: Config = {
        "dscpMaps": [
            {
                "internalTrafficClass": tc,
                "fromDscpToTrafficClass": [dscp for dscp in range(64) if marks.get(dscp, 0) == tc],
            }
            for tc in classes
        ],
        "trafficClassToQueueId": {str(tc): tc for tc in queued},
    }
    if asic.pfc:
        for key in ("trafficClassToPgId", "pfcPriorityToQueueId", "pfcPriorityToPgId"):
            qos_map[key] = {str(priority): priority for priority in context.lossless}

    ecn = {"aqms": [_ecn(context, router, asic)]}
    queues = []
    for tc in classes:
        queue: Config = {"id": tc, "streamType": UNICAST, "scheduling": ROUND_ROBIN, "weight": 5}
        if tc in context.lossless:
            queue["weight"] = 95 // len(context.lossless)
            queue |= {} if asic.voq else ecn
        queues.append(queue)
    config: Config = {
        "qosPolicies": [{"name": "roce", "qosMap": qos_map}],
        "portQueueConfigs": {"roce": queues},
    }
    if asic.voq:
        voqs = {tc: _two_stage_voq(context, tc) if two_stage else tc for tc in queued}
        qos_map["trafficClassToVoqId"] = {str(tc): voq for tc, voq in voqs.items()}
        # The agent ignores ECN on a VOQ switch's egress queues.
        marking = {voqs[tc] for tc in context.lossless}
        config["defaultVoqConfig"] = [
            {"id": voq, "streamType": UNICAST, "scheduling": INTERNAL}
            | (ecn if voq in marking else {})
            for voq in sorted(set(voqs.values()))
        ]
    return config


def _two_stage_voq(context: Context, traffic_class: int) -> int:
    lossy, lossless, control = TWO_STAGE_VOQS
    if traffic_class not in context.lossless:
        return control if traffic_class else lossy
    if len(context.lossless) > 1:
        message = "an EDSW has three VOQs a port, so its lossless priorities share one"
        hint = "A pause of one holds up the others there."
        context.tell("warning", ("lossless", "priorities"), "not-expressible", message, hint)
    return lossless


def _ecn(context: Context, router: Router, asic: Asic) -> Config:
    low_bytes, high_bytes = context.ecn_bytes(router)
    percent = profiles.ECN_PERCENT
    if not asic.ecn_probability:
        message = (
            f"on {router.switch.chip}, FBOSS takes an ECN probability of 100% only, not {percent}%"
        )
        hint = "Senders will slow down sooner than in the packet simulator."
        context.tell("warning", (), "not-expressible", message, hint)
        percent = 100
    linear = {"minimumLength": low_bytes, "maximumLength": high_bytes, "probability": percent}
    return {"detection": {"linear": linear}, "behavior": MARK_ECN}
