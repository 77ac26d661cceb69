"""What the design report must give a review."""

import csv
import json
import math

import pytest
from helpers import example, run_json
from report_pages import heading_named, rows_after, section

pytestmark = pytest.mark.slow


def summary_of(written, name):
    return json.loads((written(name) / "summary.json").read_text())


def test_parts_and_optics_are_listed_by_site(opened, written):
    page = opened("metro")
    with (written("metro") / "bom.csv").open() as file:
        bom = list(csv.DictReader(file))
    places = {"core": "At core", "west": "At west", "core,west": "Between core and west"}
    assert {row["site"] for row in bom} == set(places)
    for site, title in places.items():
        rows = rows_after(page.locator("summary", has_text=title))
        listed = {row["Part"]: row["Quantity"] for row in rows[:-1]}
        assert listed == {row["part"]: row["quantity"] for row in bom if row["site"] == site}

    overview = {row["Place"]: row for row in rows_after(page.locator("#parts"))}
    optics = [
        int(row["quantity"]) for row in bom if (row["site"], row["kind"]) == ("west", "optic")
    ]
    assert overview["At west"]["Optics"] == str(sum(optics))
    cost = summary_of(written, "metro")["cost"]
    assert overview["In all"]["Cost of parts"] == f"{cost:,.0f} (partial)"


@pytest.mark.parametrize("name", ["metro", "tiny"])
def test_each_assumption_has_its_value(opened, written, name):
    page = opened(name)
    rows = rows_after(heading_named(page, "Assumed in the catalogue"))
    values = {(row["Item"], row["Figure"]): row["Value"] for row in rows}
    assumed = summary_of(written, name)["assumed"]
    assert list(values) == [(own["item"], own["figure"]) for own in assumed]
    assert not {"", "not given"} & set(values.values())
    assert values["fibre", "loss_db_per_km"] == "0.4 dB/km"
    assert values["ZR+", "power"] == "30 W"
    assert values["ZR+", "needs_osnr_db"].startswith("800 Gbps: 25 dB; ")
    model = rows_after(heading_named(page, "Assumed in the model"))
    assert model[0]["Value"] == "0.5 µs"
    rates = {row["Kind"]: row for row in rows_after(page.locator("#rates"))}
    assert rates["cage"]["Between failures of one"] == "500,000 h"


def test_the_tightest_span_and_its_margins_are_on_the_first_screen(opened, written):
    page, summary = opened("metro"), summary_of(written, "metro")
    block = page.locator(".tightest")
    box = block.bounding_box()
    assert box["y"] + box["height"] < 800
    assert block.locator("h3").inner_text() == "The tightest span is core to west"
    # Here the span is what limits the traffic, so its margins are the region's.
    failure = "route:core,west/north"
    failed = run_json("whatif", example("metro/metro"), "--fail", failure)
    scales = summary["traffic_scale_as_built"], failed["traffic_scale_as_built"]
    light_db = min(route["osnr_margin_db"] for route in summary["spans"][0]["routes"].values())
    margins = [f"+{math.floor(100 * (scale - 1))}%" for scale in scales]
    assert block.locator("b").all_inner_texts() == [*margins, f"{light_db:.1f} dB"]
    assert failure in block.inner_text()


def test_a_span_that_a_required_failure_cuts_is_the_tightest(opened):
    page = opened("one-route")
    assert page.locator(".tightest h3").inner_text() == "The tightest span is hub to far"
    assert page.locator(".tightest b.short").all_inner_texts() == ["cut"]
    assert "The thinnest optical margin is elsewhere" in page.locator(".tightest").inner_text()
    rows = rows_after(page.locator("#margins"))
    assert [row["Span"] for row in rows] == ["hub to far", "hub to east"]


def test_traffic_routes_racks_and_cost_are_there(opened, written):
    page, summary = opened("metro"), summary_of(written, "metro")
    assert [row["Entry"] for row in rows_after(page.locator("#traffic"))] == [*summary["traffic"]]
    routes = rows_after(heading_named(page, "Fibre routes"))
    assert [(row["Route"], row["Length"]) for row in routes] == [
        ("north", "38 km"),
        ("south", "61 km"),
    ]
    assert [row["Racks"] for row in rows_after(page.locator("#racks"))] == ["2", "2"]
    assert page.locator(".racks svg").count() == len(summary["racks"])
    assert f"{summary['total_cost']:,.0f} (partial)" in section(page, "Cost")
    assert "0.09 a kWh" in section(page, "Cost")


def test_racks_and_cost_that_were_not_planned_are_said_to_be_missing(opened):
    page = opened("tiny")
    assert "No racks were planned" in section(page, "Racks")
    assert "No cost is given" in section(page, "Cost")


def test_figures_for_one_chassis_say_so(opened):
    page = opened("metro")
    core = rows_after(page.locator("#sites"))[0]
    parts = {row["Part"]: row for row in rows_after(page.locator("summary", has_text="At core"))}
    chassis, cards = parts["arista-7804r4"], parts["7800r4k line card"]
    assert int(core["Cards in one chassis"]) * int(chassis["Quantity"]) == int(cards["Quantity"])
    assert core["Ports used on one chassis, the fullest"].endswith(" of 144")
    assert (chassis["Power of one"], chassis["Power of all"]) == ("2 kW", "8 kW")
    assert "2 kW for one chassis" in section(page, "Assumptions and sources")
