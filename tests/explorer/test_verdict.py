"""The explorer says first whether the design is good, and never of a design that has gone."""

import re
from urllib.parse import urlsplit

import pytest
from explorer.explorer_pages import get_json, serving, settle, thing
from helpers import FEW_SAMPLES, edited, example, run, run_json
from playwright.sync_api import expect

pytestmark = pytest.mark.slow


def test_it_opens_on_the_verdict_of_check_and_lists_the_worst_first(page):
    region = [example("shared/two-jobs"), "--set", "demand.survive=[cable,hall,power]"]
    region += ["--set", FEW_SAMPLES, "--set", "demand.traffic.checkpoints.rate=4Tbps"]
    with serving(*region) as url:
        page.goto(url)
        expect(page.locator("#verdict .bad b")).to_have_text("Not ready: 2 errors.")
        assert run("check", *region).stdout.endswith("Not ready: 2 errors.\n")
        expect(page.locator("#verdict li").first).to_contain_text("are not survived")
        assert page.locator("#verdict").bounding_box()["y"] < 100

        outcomes = page.locator("#worst .tag").all_text_contents()
        assert list(dict.fromkeys(outcomes)) == ["cuts off", "short", "holds"]
        assert outcomes == sorted(outcomes, key=["cuts off", "short", "holds"].index)
        hall = page.locator("#worst button", has_text="one hall")
        expect(hall.locator(".tag.error")).to_have_text("cuts off")
        expect(hall).to_contain_text("one hall required hall:main/1")
        expect(hall).to_contain_text("2,048 GPUs lost")
        expect(hall).to_contain_text("2 jobs lost: pretrain, tuning")
        expect(page.locator("#worst button", has_text="one plane")).to_contain_text("not required")

        for case in get_json(url, "/api/region")["check"]["worst"]:
            words = [f"--{key}={own}" for key in ("fail", "drain") for own in case[key]]
            told = run_json("whatif", *region, *words, code=int(case["outcome"] != "holds"))
            assert case["gpus_cut_off"] == told["gpus_cut_off"]
            assert case["traffic_scale_as_built"] == told["traffic_scale_as_built"]


def test_a_design_that_passes_says_so_but_not_before_its_check_has_ended(url, page):
    def still_checking(route):
        route.fulfill(json=route.fetch().json() | {"check": None})

    page.route("**/api/region", still_checking)
    page.goto(url)
    expect(page.locator("#verdict b")).to_have_text("Not checked yet.")
    page.unroute_all(behavior="wait")
    expect(page.locator("#verdict b")).to_have_text("Meets its demand.")
    expect(page.locator("#verdict .bad")).to_have_count(0)
    site_lost = page.locator("#worst button", has_text="one hall")
    expect(site_lost).to_contain_text(re.compile(r"cuts off.*not required.*\d+ GPUs lost"))


def test_a_server_that_fails_on_a_scenario_leaves_no_figures_up(url, page):
    page.goto(url)
    settle(page)
    page.route("**/api/view*", lambda route: route.fulfill(status=500, body="Server Error"))
    page.get_by_role("button", name="ECMP").click()
    expect(page.locator("#errors")).to_contain_text("status 500")
    expect(page.locator("#tiles")).to_be_hidden()


def test_a_stopped_server_is_shown_and_a_restart_replaces_every_figure(page):
    with serving(example("tiny")) as url:
        page.goto(f"{url}?view=site:far&trace=a,c")
        expect(page.locator("#tiles")).to_contain_text("for 3 Tbps")
        expect(page.locator("#stopped")).to_be_hidden()
    expect(page.locator("#stopped")).to_be_visible()
    with serving(example("starter"), port=urlsplit(url).port):
        expect(page.locator("#tiles")).to_contain_text("for 60 Tbps")
        expect(page.locator("#name")).to_have_text("starter")
        expect(thing(page, "site:annex")).to_be_visible()
        expect(page.locator("#errors")).to_contain_text("site:far is not in this design")
        expect(page.locator("#stopped")).to_be_hidden()


def test_the_page_follows_a_file_that_renames_what_it_shows(tmp_path, page):
    with serving(edited(tmp_path, "tiny")) as url:
        page.goto(f"{url}?view=fabric:c&trace=a,c")
        settle(page)
        renamed = ("      c: {", "      d: {")
        edited(tmp_path, "tiny", renamed, ("3Tbps", "2Tbps"))
        expect(page.locator("#tiles")).to_contain_text("for 2 Tbps")
        expect(page.locator("#errors")).to_contain_text("The trace from a to c is not in this")
        expect(page.locator("#target option")).to_have_text(["fabric…", "a", "b", "d"])
        assert urlsplit(page.url).query == ""

        # To drop a failure would flatter the figures, so none are shown until the user does.
        page.goto(f"{url}?fail=fabric:d")
        settle(page)
        edited(tmp_path, "tiny")
        expect(page.locator("#errors")).to_contain_text("there is no fabric 'd'")
        expect(page.locator("#tiles")).to_be_hidden()
        page.locator("#errors .chip").click()
        expect(page.locator("#tiles")).to_contain_text("for 3 Tbps")
        expect(page.locator("#tiles")).to_be_visible()
