"""One poll of the network as Prometheus metrics. What is unknown has no sample."""

from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from superspine.ops.live import Live
from superspine.routing.engine import Routed
from superspine.routing.sharing import share_out

ROUTER_LABELS = ["router", "site", "tier"]
PORT_LABELS = [*ROUTER_LABELS, "port", "peer"]


def _gauge(name: str, text: str, labels: list[str]) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"superspine_{name}", text, labels=labels)


def _counter(name: str, text: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"superspine_{name}", text, labels=PORT_LABELS)


def single(name: str, text: str, value: float | None) -> Metric:
    metric = _gauge(name, text, [])
    if value is not None:
        metric.add_metric([], value)
    return metric


def router_metrics(live: Live) -> list[Metric]:
    answered = _gauge(
        "router_answered", "1 if it answered; 0 means unknown, not down", ROUTER_LABELS
    )
    drained = _gauge("router_drained", "1 in graceful shutdown", ROUTER_LABELS)
    up = _gauge("session_up", "1 if the port's BGP sessions are established", PORT_LABELS)
    speed = _gauge("port_gbps", "The port's planned speed", PORT_LABELS)
    sent = _counter("port_sent_bytes", "Bytes sent")
    drops = _counter("port_drops", "Packets dropped, in either direction")
    pauses = _counter("port_pfc_pauses", "PFC frames received, where the router counts them")
    network = live.target.design.network
    for name, router in live.target.routers.items():
        assert router.device is not None
        site = network.sites[network.devices.site[router.device]].name
        place = [name, site, network.devices.role[router.device]]
        answered.add_metric(place, name in live.readings)
        if (reading := live.readings.get(name)) is None:
            continue
        drained.add_metric(place, reading.drained)
        for port in router.ports:
            labels = [*place, port.name, port.peer]
            up.add_metric(labels, reading.is_up(port))
            speed.add_metric(labels, port.trunk.gbps)
            if counted := reading.counters.get(live.target.drivers[name].interface(router, port)):
                sent.add_metric(labels, counted.sent_bytes)
                drops.add_metric(labels, counted.drops)
                if counted.pfc_pauses is not None:
                    pauses.add_metric(labels, counted.pfc_pauses)
    return [answered, drained, up, speed, sent, drops, pauses]


def blackholes(routed: Routed) -> int:
    return len(list(routed.carried.drops()))


def _agreed(values: list[float | None]) -> float | None:
    return values[0] if len(set(values)) == 1 else None


def _assumed(name: str, text: str, values: list[float]) -> Metric:
    metric = _gauge(name, text, ["unknown"])
    metric.add_metric(["in service"], values[0])
    metric.add_metric(["out of service"], values[-1])
    return metric


def _traffic_metrics(outcomes: list[Routed]) -> Iterator[Metric]:
    exact = _agreed([routed.exact.carried.scale for routed in outcomes])
    scales = [routed.carried.scale for routed in outcomes]
    yield single("traffic_scale", "How far all the traffic can grow; 0 if any has no way", exact)
    yield single("traffic_scale_as_built", "The same, with the switches' rounding", _agreed(scales))
    known = [scale or 0.0 for scale in scales]
    if scales[0] is not None:
        yield _assumed("traffic_assumed_scale", "As built, if all that is unknown is so", known)
    needed = _gauge("entry_needed_gbps", "The rate of an entry of the traffic", ["entry"])
    delivered = _gauge("entry_delivered_gbps", "What the model says it gets, as built", ["entry"])
    shares = [share_out(routed.carried) for routed in outcomes]
    for entry in shares[0]:
        needed.add_metric([entry.name], entry.gbps)
        if (level := _agreed([own[entry].level for own in shares])) is not None:
            delivered.add_metric([entry.name], entry.gbps * level)
    yield from (needed, delivered)


def model_metrics(live: Live, outcomes: list[Routed]) -> Iterator[Metric]:
    yield from _traffic_metrics(outcomes)
    demand_gbps = live.target.design.network.traffic.ring_gbps
    rings = [routed.exact.ring_gbps or 0.0 for routed in outcomes]
    ring_gbps = _agreed(list(rings))
    built_gbps = _agreed([routed.ring_gbps or 0.0 for routed in outcomes])
    margin = built_gbps / demand_gbps - 1 if built_gbps is not None and demand_gbps else None
    yield single("demand_gbps", "The ring rate that the job needs", demand_gbps)
    yield single("ring_gbps", "The model's ring; absent if silent routers leave it open", ring_gbps)
    yield single("ring_as_built_gbps", "The same, with the switches' own rounding", built_gbps)
    yield single("ring_margin_ratio", "The ring as built over the demand, less one", margin)
    yield _assumed("ring_assumed_gbps", "The ring if all that is unknown is so", rings)
    holes = _agreed([blackholes(routed) for routed in outcomes])
    # Unknown cables can make a blackhole by being partly down, which neither outcome covers.
    if not holes and len(live.unknown):
        holes = None
    yield single("blackholes", "Places where the model finds traffic dropped", holes)
    cut_off = _agreed([len(routed.cut_off) for routed in outcomes])
    yield single("fabrics_cut_off", "Fabrics that the rest cannot reach", cut_off)
    yield single("cables_down", "Cables with a session down", len(live.down))
    yield single("cables_unknown", "Cables of which no end answered", len(live.unknown))
