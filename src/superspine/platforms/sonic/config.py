"""SONiC's config_db.json for a router, with the frr.conf that holds its BGP."""

import hashlib
import json
from collections.abc import Iterator

from superspine.design import profiles
from superspine.network.cages import ELECTRICAL_LANES, first_electrical
from superspine.platforms import context as shared
from superspine.platforms.context import Context, File
from superspine.platforms.frr import config as frr
from superspine.platforms.macsec import REKEY_S, type_7
from superspine.platforms.references import names_of, require
from superspine.platforms.routers import Port, Router, name_on
from superspine.platforms.sonic.buffers import Tables, buffer_tables

MAPS = "ROCE"
# SONiC takes its hash seed from the type alone: 0 for a ToR, 10 for a leaf and 25 for any spine.
DEVICE_TYPES = {"rtsw": "BackEndToRRouter", "stsw": "BackEndSpineRouter"}
# Their seeds are 60, 70 and 80.
BAG_TYPES = ("LowerRegionalHub", "FabricRegionalHub", "UpperRegionalHub")


def files(context: Context) -> Iterator[File]:
    for router in context.routers():
        if router.peering.add_on:
            yield from _add_on(context, router)
            continue
        if router.switch.has_several_chips and _left_out(context, router):
            continue
        tables = config_db(context, router)
        check_sonic(tables)
        yield f"{router.name}/config_db.json", json.dumps(tables, indent=2) + "\n"
        yield f"{router.name}/frr.conf", frr.config(context, router, "sonic")
    message = "SONiC's hwsku, lanes and port names are assumed: eight lanes a cage, in order"
    hint = "Take them from the switch's platform.json. Each port's alias is its planned name."
    context.tell("note", (), "assumed-ports", message, hint)


def _left_out(context: Context, router: Router) -> bool:
    """If the region runs SONiC on it, the design's own check has an error that says why."""
    assert router.device is not None
    devices = context.design.network.devices
    if devices.os[router.device] == "sonic":
        return True
    model = devices.model[router.device]
    message = f"{model} has several ASICs, and these files load only on a switch with one"
    hint = "SONiC runs a database and a BGP for each ASIC. Plan with a fixed switch."
    context.tell("warning", (), "not-expressible", message, hint)
    return False


def _add_on(context: Context, router: Router) -> Iterator[File]:
    """For `config load`, which merges. The ports and their queues are the switch's own already."""
    rows = []
    for port in router.ports:
        rows += [port.name, *(f"{port.name}|{session.address}" for session in port.sessions)]
    tables: Tables = {"INTERFACE": {row: {} for row in rows}}
    yield f"{router.name}/config_db.add-on.json", json.dumps(tables, indent=2) + "\n"
    yield f"{router.name}/frr.add-on.conf", frr.config(context, router, "sonic")


def _device_type(context: Context, device: int) -> str:
    """Switches that hash alike, one behind the other, leave some of the second's links idle."""
    network = context.design.network
    if network.devices.role[device] != "bag":
        return DEVICE_TYPES.get(network.devices.role[device], "BackEndLeafRouter")
    message = "BAG switches get SONiC's RegionalHub types, for their hash seeds"
    hint = "An image whose switch.json.j2 lacks these types gives them all the seed 0."
    context.tell("note", (), "assumed", message, hint)
    pairs = [sorted(span.sites) for span in network.spans]
    types: list[str] = []
    for site in range(network.devices.site[device] + 1):
        taken = {types[earlier] for earlier, later in pairs if later == site}
        free = [name for name in BAG_TYPES if name not in taken]
        if not free:
            message = "SONiC has three hash seeds for BAG switches, so some span's ends share one"
            hint = "Flows that cross that span may use only some of the links beyond it."
            context.tell("warning", ("backbone",), "not-expressible", message, hint)
        types.append((free or BAG_TYPES)[0])
    return types[-1]


def config_db(context: Context, router: Router) -> Tables:
    devices = context.design.network.devices
    assert router.device is not None
    metadata = {
        "hostname": router.name,
        "hwsku": devices.model[router.device],
        "type": _device_type(context, router.device),
        "bgp_asn": str(router.asn),
        "buffer_model": "traditional",
        # SONiC's own BGP tables can weight only by counting paths.
        "docker_routing_config_mode": "split-unified",
        # So that FRR hears of a route only once the chip holds it.
        "suppress-fib-pending": "enabled",
        "synchronous_mode": "enable",
    }
    tables: Tables = {
        "DEVICE_METADATA": {"localhost": metadata},
        "LOOPBACK_INTERFACE": {"Loopback0": {}, f"Loopback0|{router.loopback_prefix}": {}},
        # With this, bgpcfgd starts bfdd.
        "SYSTEM_DEFAULTS": {"software_bfd": {"status": "enabled"}},
        **_queues(context, router),
        **buffer_tables(context, router),
        "PFC_WD": {"GLOBAL": {"POLL_INTERVAL": str(profiles.WATCHDOG_POLL_MS)}},
        "CABLE_LENGTH": {MAPS: {}},
    }
    for port in router.ports:
        _add_port(context, router, port, tables)
    if any(port.trunk.macsec for port in router.ports):
        tables["MACSEC_PROFILE"] = {"span": _macsec(context, router)}
        # SONiC starts its MACsec service for some types of router only, and without the service
        # a port ignores its profile.
        tables["FEATURE"] = {"macsec": {"state": "enabled"}}
    return tables


def _queues(context: Context, router: Router) -> Tables:
    low_bytes, high_bytes = context.ecn_bytes(router)
    classes = sorted({0, *context.dscp_priorities.values()})
    return {
        "DSCP_TO_TC_MAP": {
            MAPS: {str(dscp): str(context.dscp_priorities.get(dscp, 0)) for dscp in range(64)}
        },
        "TC_TO_QUEUE_MAP": {MAPS: {str(tc): str(tc) for tc in classes}},
        "TC_TO_PRIORITY_GROUP_MAP": {
            MAPS: {str(tc): str(tc if tc in context.lossless else 0) for tc in classes}
        },
        "MAP_PFC_PRIORITY_TO_QUEUE": {MAPS: {str(tc): str(tc) for tc in context.lossless}},
        "WRED_PROFILE": {
            MAPS: {
                "ecn": "ecn_all",
                "wred_green_enable": "true",
                "green_min_threshold": str(low_bytes),
                "green_max_threshold": str(high_bytes),
                "green_drop_probability": str(profiles.ECN_PERCENT),
            }
        },
    }


def _add_port(context: Context, router: Router, port: Port, tables: Tables) -> None:
    switch, gbps, profile = router.switch, port.trunk.gbps, context.profile(port)
    lane = first_electrical(switch, gbps, port.lane)
    name = name_on("sonic", router, port)
    first = port.cage * ELECTRICAL_LANES + lane - 1
    lanes = range(first, first + int(ELECTRICAL_LANES * gbps // switch.cage_gbps))
    priorities = ",".join(map(str, sorted(context.lossless)))

    def add(table: str, key: str, **fields: object) -> None:
        tables.setdefault(table, {})[key] = {field: str(value) for field, value in fields.items()}

    add(
        "PORT",
        name,
        alias=port.name,
        description=f"{port.peer} {port.peer_port}",
        index=port.cage + 1,
        lanes=",".join(map(str, lanes)),
        speed=gbps * 1000,
        mtu=shared.PORT_MTU_BYTES,
        fec="rs",
        admin_status="down" if context.lacks_key(port) else "up",
        **({"macsec": "span"} if port.trunk.macsec else {}),
        **({"laser_freq": port.channel_ghz} if port.channel_ghz else {}),
    )
    add("INTERFACE", name)
    for session in port.sessions:
        add("INTERFACE", f"{name}|{session.address}")
    for priority in context.lossless:
        add("QUEUE", f"{name}|{priority}", wred_profile=MAPS)
    maps = dict.fromkeys(
        ("dscp_to_tc_map", "tc_to_queue_map", "tc_to_pg_map", "pfc_to_queue_map"), MAPS
    )
    if profile is None:
        add("PORT_QOS_MAP", name, **maps)
        return
    tables["CABLE_LENGTH"][MAPS][name] = f"{profile.length_m}m"
    add("PORT_QOS_MAP", name, **maps, pfc_enable=priorities, pfcwd_sw_enable=priorities)
    detect_ms, restore_ms = profiles.WATCHDOG_DETECT_MS, profiles.WATCHDOG_RESTORE_MS
    add("PFC_WD", name, action="drop", detection_time=detect_ms, restoration_time=restore_ms)


def _macsec(context: Context, router: Router) -> dict[str, str]:
    context.need_keys()
    cause = "unless its image and platform have MACsec, which was not checked"
    where = "in platform_env.conf, and for each span port in `show macsec`"
    message, hint = f"SONiC sends in clear {cause}", f"Look for macsec_enabled=1 {where}."
    context.tell("warning", ("backbone", "macsec"), "not-checked", message, hint)
    # The model demands a key, so without one each switch gets a dummy that no peer shares.
    keys = context.keys
    return {
        "cipher_suite": "GCM-AES-XPN-256",
        "primary_ckn": keys.ckn if keys else hashlib.sha256(router.name.encode()).hexdigest(),
        "primary_cak": type_7(keys.cak) if keys else "0" * 130,
        "policy": "security",
        "send_sci": "true",
        "rekey_period": str(REKEY_S),
    }


def check_sonic(tables: Tables) -> None:
    for table in ("INTERFACE", "BUFFER_PG", "BUFFER_QUEUE", "QUEUE", "PORT_QOS_MAP"):
        ports = [key.partition("|")[0] for key in tables.get(table, {})]
        require("port", ports, tables.get("PORT", {}))
    for table, key, target in (
        ("PORT", "macsec", "MACSEC_PROFILE"),
        ("BUFFER_PG", "profile", "BUFFER_PROFILE"),
        ("BUFFER_QUEUE", "profile", "BUFFER_PROFILE"),
        ("BUFFER_PROFILE", "pool", "BUFFER_POOL"),
        ("QUEUE", "wred_profile", "WRED_PROFILE"),
        ("PORT_QOS_MAP", "dscp_to_tc_map", "DSCP_TO_TC_MAP"),
        ("PORT_QOS_MAP", "tc_to_queue_map", "TC_TO_QUEUE_MAP"),
        ("PORT_QOS_MAP", "tc_to_pg_map", "TC_TO_PRIORITY_GROUP_MAP"),
        ("PORT_QOS_MAP", "pfc_to_queue_map", "MAP_PFC_PRIORITY_TO_QUEUE"),
    ):
        require(target, names_of(tables.get(table, {}).values(), key), tables.get(target, {}))
    if "MACSEC_PROFILE" in tables:
        require("feature", ["macsec"], tables.get("FEATURE", {}))
