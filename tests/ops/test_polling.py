"""Polls that end on time, tables read in turn, and sick links."""

import asyncio
import gzip
import time
from functools import partial
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from helpers import planned
from offline import on_paper
from ops.test_evidence import CABLE, TO_C
from prometheus_client.parser import text_string_to_metric_families

from superspine.ops.asking import Limits, ask_each
from superspine.ops.live import read_live
from superspine.ops.metrics_server import serve_metrics
from superspine.ops.monitor.autodrain import AutoDrain
from superspine.ops.monitor.poll import Monitor
from superspine.ops.monitor.sick import WINDOW_S, SickLinks
from superspine.platforms.driver import Counters, Optics
from superspine.platforms.frr import kernel

pytestmark = pytest.mark.usefixtures("no_waiting")


@pytest.mark.slow
def test_silent_routers_keep_no_other_from_answering_by_the_deadline():
    async def answer(name):
        await asyncio.sleep(3600 if name < 20 else 0)
        return name

    questions = {name: partial(answer, name) for name in range(30)}
    answers = ask_each(questions, Limits(4, 3600, patience_s=0.001, deadline_s=1))
    assert list(answers.given) == list(range(20, 30))
    assert set(answers.failed.values()) == {"no answer by the deadline of 1 s"}


def test_no_more_are_changed_at_once_than_the_limit():
    busy, most = set(), []

    async def change(name):
        busy.add(name)
        await asyncio.sleep(0.01)
        most.append(len(busy))
        busy.remove(name)

    ask_each({name: partial(change, name) for name in range(9)}, Limits(3, 60))
    assert (len(most), max(most)) == (9, 3)


def samples(monitor, name):
    families = text_string_to_metric_families("".join(monitor.text()))
    found = [own for family in families for own in family.samples]
    return [own for own in found if own.name == f"superspine_{name}"]


def test_tables_are_read_in_turn_and_an_unread_one_is_not_called_right(monkeypatch):
    # Every poll is over its time once it has taken a turn.
    late = SimpleNamespace(monotonic=lambda: 10**12, time=time.time)
    monkeypatch.setattr("superspine.ops.monitor.rounds.time", late)
    paper = on_paper(planned("tiny"))
    paper.wrong["c-stsw-2-2", "fd00:0:301::/48"] = paper.wrong["hub-bag-1-1", TO_C] = {}
    monitor = Monitor(paper.target, None, False)
    monitor.poll()
    assert len(samples(monitor, "routes_differing")) == 8
    assert [own.labels["router"] for own in samples(monitor, "route_differs")] == ["hub-bag-1-1"]
    del paper.wrong["hub-bag-1-1", TO_C]
    for _ in range(6):
        monitor.poll()
    assert len(samples(monitor, "routes_differing")) == 48
    assert [own.labels["router"] for own in samples(monitor, "route_differs")] == ["c-stsw-2-2"]


def test_one_cause_and_a_shut_cable_stand_for_their_sessions():
    paper = on_paper(planned("tiny"), failed=["route:hub,far/2", "cable:a-stsw-1-1~hub-bag-1-1~1"])
    paper.shut |= paper.target.scope([CABLE]).cables
    monitor = Monitor(paper.target, None, False)
    monitor.poll()
    (cause,) = samples(monitor, "cause_cables_down")
    assert (cause.labels, cause.value) == ({"cause": "route:hub,far/2"}, 8)
    excused = [
        own.labels
        for key in ("shut", "down_with_others")
        for own in samples(monitor, f"port_{key}")
    ]
    down = [own.labels for own in samples(monitor, "session_up") if not own.value]
    assert [own["router"] for own in down if own not in excused] == ["hub-bag-1-1", "a-stsw-1-1"]

    url, opener = (
        f"http://127.0.0.1:{serve_metrics(monitor.text, '127.0.0.1', 0)}/metrics",
        build_opener(ProxyHandler({})),
    )
    packed = opener.open(Request(url, headers={"Accept-Encoding": "gzip"})).read()
    assert opener.open(url).read() == gzip.decompress(packed) == "".join(monitor.text()).encode()


def test_a_scrape_gives_the_last_poll():
    paper = on_paper(planned("tiny"))
    monitor = Monitor(paper.target, None, False)
    monitor.poll()
    url = f"http://127.0.0.1:{serve_metrics(monitor.text, '127.0.0.1', 0)}/metrics"
    opener = build_opener(ProxyHandler({}))
    assert b"\nsuperspine_cables_shut 0.0\n" in opener.open(url).read()

    paper.shut |= paper.target.scope([CABLE]).cables
    monitor.poll()
    assert b"\nsuperspine_cables_shut 1.0\n" in opener.open(url).read()


@pytest.mark.parametrize(
    ("counts", "light", "words"),
    [
        ([(900, 50), (900, 50)], [], None),
        ([(0, 0), (0, 2)], [], None),
        ([(0, 0), (0, 2), (0, 3)], [], "3 flaps"),
        ([(900, 0), (1001, 0)], [], "101 CRC errors"),
        ([(900, 50), (0, 0), (20, 1)], [], None),
        ([], [Optics(0, 500, -9.0), Optics(10**9, 500, -11.0)], None),
        ([], [Optics(0, 500, -2.0), Optics(0, 601, -2.0)], "101 uncorrected FEC"),
        ([], [Optics(0, 0, -2.0), Optics(0, 0, -5.5)], "faded by 3.5 dB"),
        ([], [Optics(0, 0, -2.0), Optics(0, 0, -5.5), Optics(0, 0, -2.5)], None),
    ],
)
def test_a_link_is_sick_by_what_its_counters_gain(counts, light, words):
    paper, sick = on_paper(planned("tiny")), SickLinks()
    (cable,) = paper.target.scope([CABLE]).cables
    for crc_errors, flaps in counts:
        paper.counters[cable] = Counters(0, 0, 0, 0, crc_errors, flaps)
        sick.see_ports(read_live(paper.target), 0)
    for optics in light:
        sick.see_optics(read_live(paper.target), "hub-bag-1-1", {"Ethernet3/2/1": optics}, 0)
    assert words in sick.diagnose(1)[cable] if words else not sick.diagnose(1)
    assert bool(sick.diagnose(WINDOW_S + 1)) == ("faded" in (words or ""))


def test_ethtools_fec_and_light():
    answer = f"""{kernel.SEPARATOR} swp1
        Statistics:
          corrected_blocks: 256
            Lane 0: 255
          uncorrectable_blocks: 145
        Transmit avg optical power (Channel 1)    : 0.1000 mW / -10.00 dBm
        Rcvr signal avg optical power(Channel 1)  : 0.9720 mW / -0.12 dBm
        Rcvr signal avg optical power(Channel 2)  : 0.5012 mW / -3.00 dBm
        Rcvr signal avg optical power(Channel 3)  : 0.0000 mW / -inf dBm
        {kernel.SEPARATOR} swp2
    """
    assert kernel.read_optics(answer) == {"swp1": Optics(256, 145, -3.0), "swp2": Optics()}


@pytest.mark.parametrize(
    ("sick", "state", "held"),
    [
        (CABLE, {}, None),
        ("route:hub,far/1", {}, "8 cables would be drained, and the limit is 4"),
        (CABLE, {"drained": ["link:hub-bag-2-1,far-bag-2-1"]}, "5 cables would be drained"),
        ("cable:east-bag-1-1~hub-bag-1-1~1", {"drained": ["plane:hub/2"]}, "below the demand"),
    ],
)
def test_auto_drain_takes_out_a_sick_link_within_its_limits(sick, state, held):
    paper = on_paper(planned("tiny"), **state)
    before, cables = paper.drained, paper.target.scope([sick]).cables
    monitor = Monitor(paper.target, AutoDrain(1), apply=True)
    monitor.poll()
    paper.counters = dict.fromkeys(cables, Counters(0, 0, 0, 0, 5000, 0))
    monitor.poll()
    if held is None:
        assert paper.drained.cables == cables
        paper.drained, held = before, "within the hour"
        monitor.poll()
    assert held in monitor.held_because["sick link"]
    assert paper.drained == before
    assert samples(monitor, "auto_link_drain_held")[0].value == 1


def test_an_auto_drain_whose_traffic_is_not_seen_to_leave_is_no_success(monkeypatch):
    monkeypatch.setattr("superspine.ops.monitor.poll.AUTO_DRAIN_WAIT_S", 0)
    paper = on_paper(planned("tiny"))
    (cable,) = paper.target.scope([CABLE]).cables
    monitor = Monitor(paper.target, AutoDrain(1), apply=True)
    monitor.poll()
    paper.counters[cable] = Counters(0, 0, 0, 0, 5000, 0, counted_at_s=1)
    monitor.poll()
    assert "its traffic is unknown" in monitor.held_because["sick link"]
    assert monitor.auto_link_drains == 0
