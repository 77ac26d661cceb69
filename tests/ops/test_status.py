"""`status`, the history, the lock, and the causes of cables that are down."""

import json
import threading
from dataclasses import replace

import pytest
from helpers import designed, planned, run, run_json, study_of, wait_for
from offline import on_paper
from ops.test_evidence import CABLE, do
from surface import assert_keys_kept

from superspine import InputError
from superspine.cli.targets import Running
from superspine.network.selectors import select
from superspine.network.traffic import Traffic
from superspine.ops.causes import causes
from superspine.ops.history import Change, History
from superspine.ops.lock import alone, asking_for_pause, holder
from superspine.ops.status import read_status
from superspine.platforms.driver import Counters

pytestmark = pytest.mark.usefixtures("no_waiting")


@pytest.mark.parametrize(
    ("name", "selectors"),
    [
        ("tiny", [CABLE]),
        ("tiny", ["route:hub,far/2", "card:east-bag-1-1/2", "cable:a-stsw-1-1~hub-bag-1-1~1"]),
        ("tiny", ["plane:hub/2"]),
        ("tiny", ["site:far"]),
        ("tiny", ["pod:b/1", "device:hub-bag-1-1", "link:hub-bag-2-1,far-bag-2-1"]),
        ("tiny", ["route:hub,east/1 route:hub,east/2"]),
        ("metro/metro", None),
    ],
)
def test_cables_that_are_down_for_one_cause_are_reported_as_that(name, selectors):
    network = study_of(designed(name)).network
    selectors = selectors or [f"duct:{max(network.ducts, key=lambda own: len(network.ducts[own]))}"]
    cables = select(network, " ".join(selectors).split()).cables.tolist()
    found = causes(on_paper(designed(name)).target, cables)
    assert [cause.name for cause in found] == selectors
    assert sorted(cable for cause in found for cable in cause.cables) == cables


def test_a_route_with_a_cable_left_is_no_cause():
    paper = on_paper(planned("tiny"), failed=["route:hub,far/1"])
    assert all(own.name[:5] != "route" for own in causes(paper.target, sorted(paper.down)[1:]))


def shown(monkeypatch, paper, *words):
    monkeypatch.setattr(
        "superspine.cli.inspecting.open_running", lambda *_: Running(paper.target, None)
    )
    return run(*words, "--lab")


def test_status_is_one_screen(monkeypatch):
    paper = on_paper(planned("tiny"), failed=["card:east-bag-1-1/1"], drained=["device:a-stsw-1-1"])
    monkeypatch.setenv("SUDO_USER", "kim")
    assert do(paper, "drain", CABLE, shut=True, reason="new optic\x1b[2J\nfor it").applied
    paper.silent = ["c-ftsw-1-1"]
    result = shown(monkeypatch, paper, "status")
    assert result.returncode == 3
    assert len(result.stdout.splitlines()) <= 24
    assert_keys_kept("status", json.loads(shown(monkeypatch, paper, "status", "--json").stdout))
    for words in (
        "47 of 48 routers answered",
        "Unknown    c-ftsw-1-1",
        "Down       card:east-bag-1-1/1 (2 cables)\n",
        f"Drained    {CABLE}: shut, by kim@",
        ": new optic [2J for it\n",
        "a-stsw-1-1: idle, not in the history",
        "ring gets 3 Tbps of 3 Tbps, margin +",
    ):
        assert words in result.stdout


def test_the_keys_of_verify_are_kept(monkeypatch):
    paper = on_paper(planned("tiny"), silent=["device:c-ftsw-1-1"])
    paper.wrong["hub-bag-1-1", next(iter(paper.table("hub-bag-1-1")))] = {}
    result = json.loads(shown(monkeypatch, paper, "verify", "--wait=0", "--json").stdout)
    assert result["mismatches"]
    assert_keys_kept("verify", result)


def test_a_route_is_not_shut_for_one_of_its_cables():
    paper = on_paper(planned("tiny"))
    assert do(paper, "drain", "route:hub,far/1").applied
    assert do(paper, "drain", CABLE, shut=True).applied
    held = read_status(paper.target).drained
    assert [(own.what, own.shut) for own in held] == [("route:hub,far/1", False), (CABLE, True)]
    paper.target.history_file.unlink()
    held = read_status(paper.target).drained
    assert [(len(own.cables), own.shut) for own in held] == [(7, False), (1, True)]


def test_what_may_be_drained_is_what_drain_allows():
    paper = on_paper(planned("tiny"), drained=["device:hub-bag-1-1"], failed=[CABLE])
    status = read_status(paper.target)
    assert status.may_drain
    assert status.may_not_drain
    for selector in [*status.may_drain, *status.may_not_drain]:
        refused = [own.code for own in do(paper, "drain", selector, apply=False).findings]
        assert ("unsafe" in refused) == (selector in status.may_not_drain)


@pytest.mark.slow
def test_each_entrys_margin_is_what_it_can_grow_by():
    target = on_paper(designed("shared/two-jobs")).target
    margins, entries = read_status(target).traffic, target.design.network.traffic.entries
    assert len({own.margin_ratio for own in margins.values()}) > 1
    for entry in entries:
        grown = replace(entry, gbps=entry.gbps * (1 + margins[entry.name].margin_ratio))
        traffic = Traffic(tuple(grown if own is entry else own for own in entries))
        assert target.healthy.carry(traffic).scale == pytest.approx(1, abs=1e-3)


def test_a_drained_path_that_carries_traffic_is_an_error_and_no_counter_is_no_proof():
    paper = on_paper(planned("tiny"), drained=[CABLE])
    (cable,) = paper.drained.cables
    paper.counters[cable] = None
    assert read_status(paper.target).drained[0].carrying_traffic is None

    class Rising(dict):
        def get(self, key, default):
            self[key] = dict.get(self, key, 0) + 10**6
            return Counters(0, 0, self[key], 0)

    paper.counters = Rising()
    status = read_status(paper.target)
    assert (status.drained[0].carrying_traffic, status.findings[0].code) == (True, "drain-in-use")


def test_the_history_has_each_change_with_its_proof_and_is_only_added_to(tmp_path):
    paper = on_paper(planned("tiny"))
    path = paper.target.history_file
    do(paper, "drain", "plane:hub/1", reason="firmware")
    first = path.read_bytes()
    do(paper, "drain", "plane:hub/2", force=True)
    assert path.read_bytes().startswith(first)

    (tmp_path / "routers.yaml").write_text("version: 1\nregion: none\nrouters: [{select: x}]\n")
    (tmp_path / "routers.yaml.history").write_bytes(path.read_bytes())
    options = ["history", "--inventory", tmp_path / "routers.yaml"]
    listed = run_json(*options)
    assert_keys_kept("history", listed)
    drain, forced = listed["changes"]
    assert (drain["what"], drain["reason"], drain["outcome"]) == ("plane:hub/1", "firmware", "done")
    assert (drain["proof"]["routers_read"], drain["proof"]["routes_compared"]) == (48, 324)
    assert "is not safe" in forced["proof"]["overridden"][0]
    text = run(*options, "--last", "1").stdout
    assert "forced, though" in text
    assert "firmware" not in text


def test_a_torn_or_damaged_history_loses_only_that_line(tmp_path):
    path = tmp_path / "history"
    with History.read(path).recording(Change(action="drain", what="a", routers=["r"])) as change:
        change.outcome = "done"
    whole = path.read_bytes()
    for length in range(whole.index(b"\n") + 2, len(whole) - 1, 23):
        path.write_bytes(whole[:length])
        History.read(path).add(Change(action="undrain", what="b"))
        history = History.read(path)
        assert [(own.what, own.outcome) for own in history.changes] == [
            ("a", "unfinished"),
            ("b", "unfinished"),
        ]
        assert [found.line for found in history.findings] == [2]
        assert [own.routers for own in history.standing()] == [{"r"}]
    path.write_text(json.dumps({"format": "superspine-history", "version": 2}))
    with pytest.raises(InputError, match="format version 2"):
        History.read(path)


def test_a_refused_lock_names_its_holder_and_an_urgent_change_asks_for_it(tmp_path):
    lock, taken = tmp_path / "lock", []

    def urgent():
        with alone(lock, "drain of x", urgent_s=60):
            taken.append(holder(lock))

    waiting = threading.Thread(target=urgent)
    with alone(lock, "rollout of new.yaml"):
        with pytest.raises(InputError, match=r"rollout of new.yaml by \S+@"), alone(lock, "drain"):
            pass
        assert asking_for_pause(lock) is None
        waiting.start()
        wait_for(lambda: (asking_for_pause(lock) or "").startswith("drain of x by"))
    waiting.join()
    assert taken[0].startswith("drain of x by")
    assert (holder(lock), asking_for_pause(lock)) == (None, None)
