"""How the training, power and simulation reports open, and what their flags do when pasted."""

import json
import re
import subprocess

import pytest
from helpers import EXAMPLES, run
from report_pages import COMMANDS, heading_named, rows_after, words_of

from superspine.report.charts import LEFT, RIGHT

pytestmark = pytest.mark.slow

ERROR_ORANGE = "rgb(184, 74, 0)"
WITH_ERRORS = ["ring-short", "no-layout", "tripped", "ramp", "stuck-sweep", "deadlock"]
WITHOUT_ERRORS = ["training", "layouts", "power", "dropping", "clean-sweep"]


def result_of(written, name):
    (path,) = written(name).glob("*.json")
    return json.loads(path.read_text())


def codes(result, severity):
    return [found["code"] for found in result["findings"] if found["severity"] == severity]


def printed_flags(page, within="main"):
    return list(dict.fromkeys(page.locator(f"{within} .flags").all_inner_texts()))


def pasted(words, flags):
    """The command's result with the flags at its end, as a real shell splits them."""
    split = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {flags}"], text=True)
    result = run(*words, *split.split("\0")[:-1], "--json", cwd=EXAMPLES)
    assert result.returncode in (0, 1), result.stdout + result.stderr
    return json.loads(result.stdout)


def without(words, option, values=0):
    at = words.index(option)
    return words[:at] + words[at + 1 + values :]


@pytest.mark.parametrize("name", WITH_ERRORS + WITHOUT_ERRORS)
def test_a_report_opens_with_its_conclusion_and_what_to_do_next(opened, written, name):
    page, result = opened(name), result_of(written, name)
    banner, headline = page.locator("h1 + .verdict"), page.locator(".verdict b").inner_text()
    assert page.locator(".verdict + .next h2").inner_text() == "What to do next"
    assert page.locator(".next li").first.bounding_box()["y"] < 400

    errors = [found["message"] for found in result["findings"] if found["severity"] == "error"]
    assert bool(errors) == (name in WITH_ERRORS)
    colour = banner.evaluate("own => getComputedStyle(own).borderLeftColor")
    assert (colour == ERROR_ORANGE) == bool(errors)
    assert headline.startswith("Error: ") == bool(errors)
    if errors:
        assert headline.removeprefix("Error: ").removesuffix(".") in errors[0]


def test_the_conclusions_have_the_results(opened, written):
    training, power = result_of(written, "training"), result_of(written, "power")
    assert f"{training['goodput']:.1%} goodput" in opened("training").inner_text(".verdict b")
    throughput = power["policies"][-1]["throughput"]
    assert f"{throughput:.1%} of full throughput" in opened("power").inner_text(".verdict b")
    drops = result_of(written, "dropping")["runs"][1]["drops"]
    assert f"{drops:,} packets dropped" in opened("dropping").inner_text(".verdict b")


@pytest.mark.parametrize("name", COMMANDS)
def test_no_flag_is_printed_but_as_advice(opened, name):
    """So the tests below, which paste what is in each box, leave none out."""
    page = opened(name)
    page.evaluate("document.querySelectorAll('.flags').forEach(own => own.remove())")
    text = page.text_content("main")
    assert "--set" not in text
    assert not re.findall(r"[\w.]+=\S+", text)


def test_the_cause_of_a_fault_is_told_in_words(opened):
    page = opened("stuck-sweep")
    assert "where pfc.headroom is 0.1 rtt" in page.inner_text(".verdict")
    assert printed_flags(page) == ["--set pfc.headroom=planned"]
    assert "where sites.hub.facility.ramp is 10W" in opened("ramp").inner_text("main")


@pytest.mark.parametrize("name", ["training", "ring-short"])
def test_each_flag_of_a_training_report_gains(opened, written, name):
    before, flags = result_of(written, name), printed_flags(opened(name))
    assert len(flags) >= 2
    for own in flags:
        after = pasted(words_of(name), own)
        delivered = [one["tokens_per_s"] * one["goodput"] for one in (before, after)]
        needs_less = after["ring_gbps_needed"] < before["ring_gbps_needed"]
        assert delivered[1] > delivered[0] or needs_less, own
        assert set(codes(after, "error")) <= set(codes(before, "error")), own


def test_a_change_that_loses_is_listed_without_a_flag(opened):
    rows = rows_after(heading_named(opened("training"), "What would gain most"))
    losing = [row for row in rows if float(row["points"]) < 0]
    assert {row["to try it"] for row in losing} == {"no gain, so not advised"}


def test_the_first_flag_for_a_short_ring_mends_it(opened, written):
    assert codes(result_of(written, "ring-short"), "error") == ["ring-short"]
    first = printed_flags(opened("ring-short"), ".next")[0]
    assert codes(pasted(words_of("ring-short"), first), "error") == []


def test_the_flags_of_a_search_give_its_best_layout(opened, written):
    (flags,) = printed_flags(opened("layouts"))
    after = pasted(without(words_of("layouts"), "--search"), flags)
    search = result_of(written, "layouts")
    assert after["step_time_s"] == search["layouts"][0]["step_time_s"]
    assert after["step_time_s"] < search["yours"]["step_time_s"]


@pytest.mark.parametrize(
    ("name", "code"), [("tripped", "breaker-trips"), ("ramp", "ramp"), ("weak-battery", "ramp")]
)
def test_the_flags_of_a_power_report_mend_its_error(opened, written, name, code):
    assert codes(result_of(written, name), "error") == [code]
    (flags,) = printed_flags(opened(name))
    assert codes(pasted(words_of(name), flags), "error") == []


@pytest.mark.parametrize("name", ["stuck-sweep", "stuck", "dropping", "lossy"])
def test_the_flags_of_a_simulation_mend_it(opened, written, name):
    assert result_of(written, name)["findings"]
    (flags,) = printed_flags(opened(name))
    words = words_of(name)
    after = pasted(without(words, "--vary", 1) if "--vary" in words else words, flags)
    assert (after["findings"], after["drops"]) == ([], 0)


def test_a_clean_sweep_advises_its_fastest_run_with_its_space_quoted(opened, written):
    (flags,) = printed_flags(opened("clean-sweep"))
    assert flags == "--set 'pfc.xon=1 rtt'"
    after = pasted(without(words_of("clean-sweep"), "--vary", 1), flags)
    times_us = [own["last_finish_us"] for own in result_of(written, "clean-sweep")["runs"]]
    assert after["last_finish_us"] == min(times_us) < max(times_us)


def test_a_deadlock_gets_words_as_no_flag_cures_it(opened):
    page = opened("deadlock")
    assert printed_flags(page) == []
    assert "Change the links or the routes" in page.inner_text(".next")


def test_the_flags_in_a_design_report_s_hints_remove_their_findings(opened, written, few_pairs):
    page = opened("unsurvived")
    with_flags = page.locator(".finding:has(.flags)")
    found = [own.split(",")[0] for own in with_flags.locator(".place").all_inner_texts()]
    assert found == ["not-survived", "weighted-dlb"]
    for code, flags in zip(found, printed_flags(page), strict=True):
        after = pasted(["check", *words_of("unsurvived")[1:]], flags)
        assert code not in [own["code"] for own in after["findings"]]


def test_the_flags_of_each_design_that_was_found_pass(opened, few_pairs):
    flags = printed_flags(opened("search"))
    assert any("'demand.survive=[" in own for own in flags)
    for own in flags:
        assert codes(pasted(["check", "tiny.yaml"], own), "error") == []


@pytest.mark.parametrize("name", ["stuck-sweep", "dropping"])
def test_a_stuck_or_slow_run_flattens_no_plot(opened, written, name):
    ends_us = [own["timeline"][-1]["time_us"] for own in result_of(written, name)["runs"]]
    assert max(ends_us) > 10 * min(ends_us)
    plots = opened(name).locator("figure", has_text="Delivered, over all flows")
    widths = plots.locator("polyline").evaluate_all("all => all.map(own => own.getBBox().width)")
    assert len(widths) == len(ends_us)
    assert min(widths) > (RIGHT - LEFT) / 2


def test_power_says_which_figures_are_the_job_s_share(opened):
    page = opened("power")
    assert "the job's share of the sites" in page.inner_text(".verdict b")
    sites = rows_after(heading_named(page, "The job's share of each site"))
    # 8 GPUs at 64 active of 72 take 9 places, and each site has 16.
    assert [row["the job's share of the site"] for row in sites] == [f"{9 / 16:.1%}"] * 3
    assert (
        "provisioned for the job's share" in rows_after(heading_named(page, "Ways to provision"))[0]
    )
    breakers = rows_after(heading_named(page, "Breakers"))
    shares = [row["breaker"] for row in breakers if "job's share" in row["load at full power"]]
    assert shares == ["hall hub/one"]
    assert [row["hall"] for row in rows_after(heading_named(page, "Whole halls"))] == ["hub/one"]
