"""The Dimmer's own metrics."""

from collections.abc import Mapping

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from superspine.ops.dimmer.control import State


def metrics_text(state: State, polled_at: float) -> str:
    registry = CollectorRegistry()

    def gauge(name: str, text: str, label: str, values: Mapping[str, float | None]) -> None:
        family = Gauge(f"superspine_dimmer_{name}", text, [label], registry=registry)
        for key, value in values.items():
            if value is not None:
                family.labels(key).set(value)

    for name, text, value in (
        ("applying", "1 if limits are really set.", state.applied),
        ("last_poll_timestamp_seconds", "When it last decided on limits.", polled_at),
        ("failed_bmcs", "Hosts whose GPUs are out of control.", len(state.failed_bmcs)),
    ):
        Gauge(f"superspine_dimmer_{name}", text, registry=registry).set(value)
    gauge("bmc_failed", "1 for each of those.", "host", dict.fromkeys(state.failed_bmcs, 1))
    for name, text, field in (
        ("rating_watts", "The breaker's rating.", "rating_w"),
        ("load_watts", "The last reading of its meter.", "load_w"),
        ("reading_fresh", "1 if that reading is in use.", "fresh"),
        ("worst_load_watts", "Its load if every GPU drew its limit.", "worst_w"),
    ):
        gauge(name, text, "breaker", {own.name: getattr(own, field) for own in state.breakers})
    # Prometheus gives the label `job` a meaning of its own.
    for name, text, field in (
        ("limit_watts", "The limit for each GPU of the job.", "limit_w"),
        ("reported_limit_watts", "The highest limit that its GPUs report.", "reported_w"),
    ):
        gauge(name, text, "gpu_job", {own.name: getattr(own, field) for own in state.jobs})
    return generate_latest(registry).decode()
