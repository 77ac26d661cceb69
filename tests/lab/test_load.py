"""The region's traffic on real routers, with every link's rate limited."""

import pytest
from helpers import planned, run_json
from labs import agree, running
from surface import assert_keys_kept

from superspine.lab.load import measure_load

pytestmark = [pytest.mark.lab, pytest.mark.alone]

# Both rings cross the far span, which is their bottleneck once it has lost a route.
THIN_SPAN = ("backbone.spans.1.capacity=6.4T", "demand.traffic.big.ring=4T")


def test_two_entries_that_share_a_span_get_what_the_model_predicts(monkeypatch):
    plan = planned("tiny-traffic", *THIN_SPAN)
    fates = plan.whatif("route:hub,far/1").traffic
    assert {fates[name].bottleneck.trunk for name in ("big", "small")} == {"span hub,far"}
    with running(plan) as lab:
        lab.fail(["route:hub,far/1"])
        printed = run_json("lab", "load", "--name", lab.folder.name)
        assert_keys_kept("lab-load", printed)
        result = printed["traffic"]
        print(result)
        for name, gbps in {"big": 2560, "small": 640, "saves": 500}.items():
            assert result[name]["predicted_gbps"] == gbps
            assert result[name]["measured_gbps"] == pytest.approx(gbps, rel=0.1)
        agree(lab)
        assert "tbf" not in lab.sandbox.run(["tc", "qdisc"], "hub-bag-1-1")

        # With no limits everything arrives, and the comparison must then fail.
        monkeypatch.setattr("superspine.lab.load.QUEUE_FRAMES", 10_000)
        monkeypatch.setattr("superspine.lab.load.BURST_FRAMES", 10_000)
        assert [found.code for found in measure_load(lab).findings] == ["load-differs"] * 2
