"""The exporter under a real Prometheus, its alerts under promtool, and auto-drain."""

import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import pytest
import yaml
from helpers import need, planned, prometheus_in, run_json, started, study_of, wait_for
from labs import running, steady_traffic
from offline import live_state
from routing.test_cases import pod_cut

from superspine.ops.monitor.alerts import ALERTS
from superspine.ops.monitor.autodrain import CONFIRMATIONS, HOLD_S, AutoDrain
from superspine.ops.monitor.dashboard import NEEDS_HARDWARE, dashboard, write_monitoring

PORT = '{router="r1",port="p1"}'
ENTRY = '{entry="big"}'
# Series that set each alert off, and series that do not.
ALERT_CASES = {
    "Blackhole": ({"blackholes": "1"}, {"blackholes": "0"}),
    "FabricCutOff": ({"fabrics_cut_off": "1"}, {"fabrics_cut_off": "0"}),
    "RingShort": (
        {f"entry_delivered_gbps{ENTRY}": "5", f"entry_needed_gbps{ENTRY}": "9"},
        {f"entry_delivered_gbps{ENTRY}": "9", f"entry_needed_gbps{ENTRY}": "9"},
    ),
    "RingInDoubt": (
        {"traffic_assumed_scale": "0.5"},
        {"traffic_assumed_scale": "0.5", "traffic_scale_as_built": "0.5"},
    ),
    "RouterUnknown": ({f"router_answered{PORT}": "0"}, {f"router_answered{PORT}": "1"}),
    "SessionDown": (
        {f"session_up{PORT}": "0"},
        {f"session_up{PORT}": "0", f"port_shut{PORT}": "1"},
        {f"session_up{PORT}": "0", f"port_down_with_others{PORT}": "1"},
    ),
    "CablesDown": ({'cause_cables_down{cause="duct:x"}': "8"}, {"cables_down": "1"}),
    "RouteDiffers": ({'route_differs{router="r1",prefix="::/8"}': "1"}, {"routes_differing": "0"}),
    "TableNotCompared": (
        {f"table_compared_timestamp_seconds{PORT}": "0"},
        {f"table_compared_timestamp_seconds{PORT}": "0+60"},
    ),
    "LinkFlaps": ({f"port_flaps_total{PORT}": "0+1"}, {f"port_flaps_total{PORT}": "6"}),
    "LinkErrors": (
        {f"port_fec_uncorrected_total{PORT}": "0+60"},
        {f"port_crc_errors_total{PORT}": "0+1", f"port_fec_corrected_total{PORT}": "0+9000"},
    ),
    "LightFaded": ({f"port_received_dbm{PORT}": "0-0.5"}, {f"port_received_dbm{PORT}": "-9"}),
    "LeftDrained": ({f"router_drained{PORT}": "1"}, {f"router_drained{PORT}": "0"}),
    "PortLeftDrained": ({f"port_drained{PORT}": "1"}, {f"session_up{PORT}": "1"}),
    "Drops": ({f"port_drops_total{PORT}": "0+600"}, {f"port_drops_total{PORT}": "600"}),
    "PauseStorm": (
        {f"port_pfc_pauses_total{PORT}": "0+90000"},
        {f"port_pfc_pauses_total{PORT}": "0+600"},
    ),
    "AutoDrained": ({"auto_drains_total": "0+1"}, {"auto_drains_total": "1"}),
    "AutoDrainHeld": ({"auto_drain_held": "1"}, {"auto_drain_held": "0"}),
    "LinkAutoDrained": ({"auto_link_drains_total": "0+1"}, {"auto_link_drains_total": "1"}),
    "LinkAutoDrainHeld": ({"auto_link_drain_held": "1"}, {"auto_link_drain_held": "0"}),
    "MonitorStale": ({"polled_timestamp_seconds": "0"}, {"polled_timestamp_seconds": "0+60"}),
}


@pytest.mark.slow
def test_promtool_tests_every_alert(tmp_path):
    need(shutil.which("promtool"), "Debian's prometheus")
    write_monitoring(study_of(planned("tiny")).design, tmp_path, "127.0.0.1:9791", 60)
    assert list(ALERT_CASES) == [alert[0] for alert in ALERTS]
    tests = []
    for name, _, duration, severity, summary in ALERTS:
        minutes = {"1d": 1450, "2h": 250}.get(duration, 20)
        for at, series in enumerate(ALERT_CASES[name]):
            firing, labels = at == 0, dict(re.findall(r'(\w+)="(.*?)"', str(list(series))))
            alert = {
                "exp_labels": labels | {"severity": severity},
                "exp_annotations": {"summary": summary.format_map(defaultdict(str, labels))},
            }
            check = {"eval_time": f"{minutes}m", "alertname": f"Superspine{name}"}
            inputs = [
                {"series": f"superspine_{k}", "values": f"{v}x{minutes}"} for k, v in series.items()
            ]
            tests.append(
                {
                    "input_series": inputs,
                    "interval": "1m",
                    "alert_rule_test": [check | {"exp_alerts": [alert] * firing}],
                }
            )
    (tmp_path / "test.yml").write_text(
        yaml.safe_dump({"rule_files": ["alerts.yml"], "tests": tests})
    )
    for command in (["test", "rules", "test.yml"], ["check", "config", "prometheus.yml"]):
        done = subprocess.run(["promtool", *command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_dashboard_has_a_row_for_every_tier():
    plan = planned("prometheus")
    rows = [p["title"] for p in dashboard(study_of(plan).design)["panels"] if p["type"] == "row"]
    assert {row.lower() for row in rows} == {"region", *plan.devices()["role"]}


def decisions(auto_drain, live, now_s=0):
    return [auto_drain.decide(live, now_s) for _ in range(CONFIRMATIONS)]


def test_auto_drain_waits_keeps_its_limit_and_does_not_flap():
    plan, hole = planned("tiny", "routing.aggregation=always"), pod_cut(1, 1)
    *early, last = decisions(AutoDrain(1), live_state(plan, hole))
    assert not any(decision.selectors for decision in early)
    assert (last.selectors, last.held_because) == (("plane:east/1",), None)

    busy = live_state(plan, hole, drained=["plane:far/1"])
    assert "the limit is 1" in decisions(AutoDrain(1), busy)[-1].held_because
    assert decisions(AutoDrain(2), busy)[-1].held_because is None
    for kept in (["plane:east/2"], ["device:east-bag-2-1"]):
        assert decisions(AutoDrain(9), live_state(plan, hole, drained=kept))[-1].held_because
    silent = live_state(plan, hole, silent=["plane:east/2"])
    assert "silent" in decisions(AutoDrain(1), silent)[-1].held_because

    again = AutoDrain(1, drained_at={"plane:east/1": 0})
    assert "within the hour" in decisions(again, live_state(plan, hole), 60)[-1].held_because
    assert decisions(again, live_state(plan, hole), HOLD_S + 1)[-1].held_because is None


@pytest.mark.lab
@pytest.mark.alone
def test_prometheus_scrapes_the_lab_and_auto_drain_ends_a_blackhole(tmp_path):
    need(shutil.which("prometheus"), "Debian's prometheus")

    def query(expression):
        with suppress(OSError):
            url = f"{prometheus}/api/v1/query?{urlencode({'query': expression})}"
            found = json.load(build_opener(ProxyHandler({})).open(url, timeout=10))
            return [float(row["value"][1]) for row in found["data"]["result"]]

    with (
        running(planned("tiny", "routing.aggregation=always")) as lab,
        steady_traffic(lab) as tally,
    ):
        name = ["--name", lab.folder.name]
        options = ["--lab", *name, "--port", 0, "--interval", 2, "--out", tmp_path, "--auto-drain"]
        with started(
            sys.executable, "-m", "superspine", "monitor", *options, stdout=subprocess.PIPE
        ) as monitor:
            assert monitor.stdout.readline().startswith("Serving http://127.0.0.1:")
            with prometheus_in(tmp_path) as prometheus:
                assert wait_for(lambda: query("superspine_ring_gbps")) == [6400]
                wait_for(lambda: query("rate(superspine_port_sent_bytes_total[1m]) > 1500"))
                panels = json.loads((tmp_path / "dashboard.json").read_text())["panels"]
                for panel in panels:
                    for target in panel.get("targets", ()):
                        assert bool(query(target["expr"])) != (
                            panel["description"] == NEEDS_HARDWARE
                        )
                assert tally()[1] == 0

                run_json("lab", "fail", *pod_cut(1, 1), *name)
                wait_for(lambda: query("superspine_auto_drains_total == 1"))
                wait_for(lambda: query("superspine_blackholes == 0"))
                assert query("max_over_time(superspine_blackholes[5m])")[0] > 0
                assert query("superspine_ring_gbps") == [3200]
                sent_before, lost_before = tally()
                wait_for(lambda: tally()[0] > sent_before + 5000)
                print(f"{lost_before} packets lost before the drain")
                assert tally()[1] == lost_before > 0
                assert sorted(lab.drained) == ["east-bag-1-1", "east-bag-1-2"]
                assert query("superspine_auto_drains_total") == [1]
