"""Alert rules and a Grafana dashboard for the exporter's metrics."""

import json
from pathlib import Path
from typing import NamedTuple

import yaml

from superspine.base.arrays import ceil_div
from superspine.base.outputs import write_files
from superspine.design.design import Design
from superspine.platforms.routers import routed_devices

NEEDS_HARDWARE = "Needs hardware counters"
PANELS_ACROSS = 3
SOURCE = {"type": "prometheus", "uid": "${source}"}

# Name, condition, how long it must hold, severity, summary.
ALERTS = [
    ("Blackhole", "superspine_blackholes > 0", "0m", "critical", "Traffic is being dropped"),
    ("FabricCutOff", "superspine_fabrics_cut_off > 0", "1m", "critical", "A fabric is cut off"),
    # Alerts are routed by name, so these two keep theirs for traffic of any kind.
    (
        "RingShort",
        "superspine_entry_delivered_gbps < superspine_entry_needed_gbps",
        "1m",
        "critical",
        "{entry} gets less than it needs",
    ),
    (
        "RingInDoubt",
        "superspine_traffic_assumed_scale < 1"
        " unless ignoring(unknown) superspine_traffic_scale_as_built",
        "5m",
        "warning",
        "Routers that do not answer may have taken the traffic below its need",
    ),
    (
        "RouterUnknown",
        "superspine_router_answered == 0",
        "5m",
        "warning",
        "{router} does not answer",
    ),
    ("SessionDown", "superspine_session_up == 0", "5m", "warning", "{router} {port} is down"),
    ("LeftDrained", "superspine_router_drained == 1", "1d", "warning", "{router} is still drained"),
    (
        "Drops",
        "rate(superspine_port_drops_total[5m]) > 1",
        "5m",
        "warning",
        "{router} {port} drops packets",
    ),
    (
        "PauseStorm",
        "rate(superspine_port_pfc_pauses_total[5m]) > 1000",
        "5m",
        "warning",
        "{router} {port} is paused often (the threshold is assumed)",
    ),
    (
        "AutoDrained",
        "increase(superspine_auto_drains_total[10m]) > 0",
        "0m",
        "warning",
        "A plane was drained automatically",
    ),
    (
        "AutoDrainHeld",
        "superspine_auto_drain_held == 1",
        "1m",
        "critical",
        "Auto-drain cannot end a blackhole",
    ),
    (
        "MonitorStale",
        "time() - superspine_polled_timestamp_seconds > 600"
        " or absent(superspine_polled_timestamp_seconds)",
        "5m",
        "critical",
        "The routers are not being read",
    ),
]


class Panel(NamedTuple):
    title: str
    unit: str
    queries: dict[str, str]
    """Each with its legend."""
    needs_hardware: bool = False


_RING = {
    "superspine_ring_assumed_gbps": "ring, with the unknown {{unknown}}",
    "superspine_demand_gbps": "demand",
}
_SHARE = "superspine_entry_delivered_gbps / superspine_entry_needed_gbps"
_TROUBLE = ("blackholes", "fabrics_cut_off", "cables_down", "cables_unknown")
REGION_PANELS = [
    Panel("Traffic scale", "short", {"superspine_traffic_assumed_scale": "unknown {{unknown}}"}),
    Panel("Share of each entry's need", "percentunit", {_SHARE: "{{entry}}"}),
    Panel("One ring of all fabrics", "Gbits", _RING),
    Panel("Trouble", "short", {f"superspine_{name}": name.replace("_", " ") for name in _TROUBLE}),
]


def _tier_panels(tier: str) -> list[Panel]:
    def by_site(operation: str, expression: str) -> dict[str, str]:
        expression = expression.replace("{}", f'{{tier="{tier}"}}')
        return {f"{operation} by (site) ({expression})": "{{site}}"}

    load = "rate(superspine_port_sent_bytes_total{}[2m]) * 8 / (superspine_port_gbps{} * 1e9)"
    pauses = "rate(superspine_port_pfc_pauses_total{}[2m])"
    return [
        Panel("Sessions down", "short", by_site("sum", "1 - superspine_session_up{}")),
        Panel("Routers drained", "short", by_site("sum", "superspine_router_drained{}")),
        Panel("Routers unknown", "short", by_site("sum", "1 - superspine_router_answered{}")),
        Panel("Fullest link", "percentunit", by_site("max", load)),
        Panel("Drops", "pps", by_site("sum", "rate(superspine_port_drops_total{}[2m])")),
        Panel("PFC pauses", "pps", by_site("sum", pauses), needs_hardware=True),
    ]


def alert_rules() -> dict[str, object]:
    labels = {label: f"{{{{ $labels.{label} }}}}" for label in ("router", "port", "entry")}
    rules = [
        {
            "alert": f"Superspine{name}",
            "expr": condition,
            "for": duration,
            "labels": {"severity": severity},
            "annotations": {"summary": summary.format(**labels)},
        }
        for name, condition, duration, severity, summary in ALERTS
    ]
    return {"groups": [{"name": "superspine", "rules": rules}]}


def _chart(panel: Panel) -> dict[str, object]:
    return {
        "type": "timeseries",
        "title": panel.title,
        "description": NEEDS_HARDWARE if panel.needs_hardware else "",
        "datasource": SOURCE,
        "fieldConfig": {"defaults": {"unit": panel.unit}, "overrides": []},
        "targets": [
            {"refId": chr(ord("A") + at), "expr": query, "legendFormat": legend}
            for at, (query, legend) in enumerate(panel.queries.items())
        ],
    }


def dashboard(design: Design) -> dict[str, object]:
    rows = {"Region": [_chart(panel) for panel in REGION_PANELS]}
    roles = dict(zip(design.network.devices.role, routed_devices(design), strict=True))
    for role, routed in roles.items():
        note = f"{NEEDS_HARDWARE}: these switches run no BGP, and are not polled."
        unseen: dict[str, object] = {
            "type": "text",
            "title": "Not visible",
            "options": {"content": note},
        }
        rows[role.upper()] = [_chart(panel) for panel in _tier_panels(role)] if routed else [unseen]

    panels: list[dict[str, object]] = []
    top, width, height = 0, 24 // PANELS_ACROSS, 7
    for title, charts in rows.items():
        panels.append(
            {"type": "row", "title": title, "gridPos": {"x": 0, "y": top, "w": 24, "h": 1}}
        )
        for at, chart in enumerate(charts):
            down, across = divmod(at, PANELS_ACROSS)
            place = {"x": across * width, "y": top + 1 + down * height, "w": width, "h": height}
            panels.append(chart | {"gridPos": place})
        top += 1 + height * ceil_div(len(charts), PANELS_ACROSS)
    return {
        "title": f"Superspine: {design.network.region.name}",
        "schemaVersion": 39,
        "refresh": "30s",
        "time": {"from": "now-6h", "to": "now"},
        "templating": {"list": [{"name": "source", "type": "datasource", "query": "prometheus"}]},
        "panels": [panel | {"id": number} for number, panel in enumerate(panels, 1)],
    }


def write_monitoring(design: Design, folder: Path, address: str, interval_s: float) -> None:
    scrape = {"job_name": "superspine", "static_configs": [{"targets": [address]}]}
    period = f"{max(round(interval_s), 1)}s"
    prometheus = {
        "global": {"scrape_interval": period, "evaluation_interval": period},
        "rule_files": ["alerts.yml"],
        "scrape_configs": [scrape],
    }
    files = {
        "alerts.yml": yaml.safe_dump(alert_rules(), sort_keys=False),
        "prometheus.yml": yaml.safe_dump(prometheus, sort_keys=False),
        "dashboard.json": json.dumps(dashboard(design), indent=2),
    }
    write_files(folder, files.items())
