"""Mixed speeds, halls with planes and drained growth, on real routers."""

import pytest
from helpers import edited, planned, run_json
from labs import agree, assert_lossless, running, steady_traffic

import superspine
from superspine.lab import shrink
from superspine.lab.lab import open_lab
from superspine.lab.verify import kernel_tables

pytestmark = pytest.mark.lab


@pytest.mark.parametrize(
    "settings", [(), ("bag.os=frr", "backbone.wiring=spread")], ids=["fixed", "divided"]
)
def test_a_shrunk_metro(settings, monkeypatch):
    # It is small enough to run whole, as its walk-through does.
    monkeypatch.setattr(shrink, "FITS_SWITCHES", 0)
    with running(planned("metro/metro", *settings)) as lab:
        assert len(lab.routers) == 26
        traffic = agree(lab, send=True)
        assert traffic.delivered == traffic.sent
        weights = kernel_tables(lab)["west-ss101"]["10.17.0.0/16"].values()
        assert max(weights) / min(weights) == pytest.approx(2, rel=0.1)

        for selector in ("device:h1-a-sp01", "route:core,west/north", "device:h3-b-*"):
            lab.fail([selector])
            traffic = agree(lab, send=True)
        assert 0 < traffic.delivered < traffic.sent


@pytest.mark.alone
def test_new_bag_switches_join_while_traffic_flows(tmp_path):
    halved = [(f"{key}: 2", f"{key}: 1") for key in ("pods", "leaves_per_pod")]
    path = edited(tmp_path, "tiny", *halved, ("per_rack: 8", "per_rack: 4"), ("3Tbps", "1Tbps"))
    with running(superspine.plan(path, set=["bag.per_plane=1"])) as lab:
        with steady_traffic(lab, 2000) as tally:
            grown = run_json("lab", "grow", path, "--name", lab.folder.name)
            assert grown["findings"] == []
            assert_lossless(tally)
        after = open_lab(lab.folder.name)
        assert (len(after.routers) - len(lab.routers), after.drained) == (6, [])
        traffic = agree(after, send=True)
        assert traffic.delivered == traffic.sent
