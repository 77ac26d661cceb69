"""The explorer on a running network."""

import pytest
from eos_stand_in.server import Rack
from eos_stand_in.switch import Switch
from explorer.explorer_pages import find, get_json, press, serving, thing
from helpers import designed, example, run, run_json, study_of
from offline import live_state
from ops.test_eos import FIRST, HUB, exported
from playwright.sync_api import expect

from superspine.analysis.whatif import Case
from superspine.explorer.scenario import Scenario
from superspine.explorer.watcher import Start

pytestmark = pytest.mark.slow


@pytest.mark.lab
def test_it_follows_the_lab_and_what_ifs_start_there_and_change_nothing(lab, page):
    named = ["--lab", "--name", lab.folder.name]
    with serving(*named, "--interval", "1s") as url:
        page.goto(f"{url}?view=site:hub")
        ring = page.locator("#tiles b").first
        expect(page.locator("#live")).to_contain_text("every entry gets its need. 48 of 48 routers")
        expect(ring).to_have_text("6.4 Tbps")
        try:
            run_json("drain", "plane:hub/1", *named)
            expect(page.locator("#live")).to_contain_text("drained: device:hub-bag-1-1")
            expect(thing(page, "plane:hub/1")).to_contain_text("drained")
            expect(ring).to_have_text("3.2 Tbps")

            find(page, "hub-bag-2-1")
            press(page, "Fail")
            expect(ring).to_have_text("1.6 Tbps")
            assert run_json("status", *named)["down"] == []
        finally:
            run_json("undrain", "plane:hub/1", *named)
        try:
            lab.fail(["route:hub,far/1"])
            expect(page.locator("#live")).to_contain_text("down: route:hub,far/1")
        finally:
            lab.restore([])
        expect(page.locator("#live")).not_to_contain_text("down:")


def test_an_inventorys_routers_are_only_read_and_silent_ones_are_unknown(tmp_path, page):
    switches = {name: Switch(config) for name, config in exported(tmp_path / "eos").items()}
    with Rack(tmp_path, example("tiny"), switches) as rack:
        options = rack.inventory(timeout="2s")
        with serving(*options, "--interval", "0.2s") as url:
            page.goto(f"{url}?view=plane:hub/1&drain=plane:far/1")
            expect(page.locator("#live .bad b")).to_have_text("Live: the traffic falls short.")
            expect(page.locator("#live")).to_contain_text("have no end that is asked")
            expect(page.locator("#verdict")).to_contain_text("The design: Meets its demand.")
            expect(thing(page, f"device:{FIRST}")).to_contain_text("down")
            expect(page.locator("#command")).to_have_text(
                f"superspine status {options[0]} {options[1]}"
            )

            for switch in switches.values():
                switch.before_request = lambda _: 1 / 0
            expect(page.locator("#live b")).to_have_text("Live: unknown, as no router answers.")
            expect(thing(page, f"device:{FIRST}")).to_contain_text("unknown")
            assert list(get_json(url, "/api/region")["live"]["unknown"]) == HUB
    verbs = {command.split()[0] for switch in switches.values() for command in switch.commands}
    assert "show" in verbs
    assert verbs <= {"enable", "show"}


def scenario_on(plan, live, *fail):
    study = study_of(plan)
    return Scenario(study.design, study.bound, Case(fail), Start(live.states(live.drained)))


def test_with_routers_unknown_the_figures_are_those_without_them():
    plan = designed("tiny")
    silent = scenario_on(plan, live_state(plan, silent=["plane:hub/1"]))
    assert silent.what_if.ring_gbps == 3200


def test_no_repair_is_offered_that_forgets_what_is_really_down():
    plan = designed("tiny")
    first, second = "link:a-stsw-*,hub-bag-1-*", "link:c-stsw-*,far-bag-2-*"
    curable = scenario_on(plan, live_state(plan, failed=[first]), "device:b-rtsw-1-1", second)
    assert curable.what_if.blackholes[0].remedy.restore == (second,)
    incurable = scenario_on(plan, live_state(plan, failed=[first, second]), second)
    assert incurable.what_if.blackholes[0].remedy.restore == ()


def test_it_takes_one_source():
    for words in ([], [example("tiny"), "--lab"], ["--lab", "--set", "name=other"]):
        assert run("serve", *words).returncode == 2
    assert "no lab called 'absent'" in run("serve", "--lab", "--name=absent", "--port=0").stderr
