import json

import pytest
from helpers import EXAMPLES, designed, diffed, example, finding, run, unstudied

METRO = EXAMPLES / "metro/metro.yaml"
PRICES = (
    "prices={minipack3: 30, arista-7804r4: 100, 7800r4 line card: 150, 800G FR4 LITE optic: 1,"
    " 800G ZR+ optic: 9, fibre pair km: 2, C band mux: 5}"
)
COSTS = "costs={years: 2, kwh: 0.001, fibre_km_month: 0.5}"


def remarks(plan):
    return [found.message for found in plan.findings if found.code == "waste"]


def test_the_whole_cost_by_hand():
    summary = unstudied(METRO).summary()
    parts = 8 * 120_000 + 16 * 150_000 + 400 * 900 + 64 * 9000 + 96 * 4000
    power_kw = (8 * 2000 + 16 * 921 + 400 * 14 + 160 * 30 + 12 * 25) / 1000
    energy, leases = power_kw * 8760 * 5 * 0.09, (38 + 61) * 600 * 60
    assert summary["cost"] == parts
    assert summary["total_cost"] == pytest.approx(parts + energy + leases, abs=0.01)
    assert summary["costs"]["leases"] == leases
    assert summary["costs"]["partial"]
    assert "C band mux" in summary["costs"]["left_out"]
    assert "fibre pair 38000 m" not in summary["costs"]["left_out"]


def test_fibre_by_the_km_is_bought_unless_it_is_leased():
    bought = unstudied(METRO, "prices={fibre pair km: 100}", "costs=")
    inside_km = (128 * (180 + 420 + 150) + 16 * 90) / 1000
    assert bought.summary()["cost"] == pytest.approx(100 * (inside_km + 38 + 61))
    assert bought.bom()["cost"].sum() == pytest.approx(bought.summary()["total_cost"])
    leased = unstudied(METRO, "prices={fibre pair km: 100, fibre pair 90 m: 0}")
    assert leased.summary()["cost"] == pytest.approx(100 * (inside_km - 16 * 0.09))


def test_a_whole_price_book_gives_no_finding():
    names = [*designed("tiny").bom()["part"], "of another region"]
    plan = designed("tiny", f"prices={dict.fromkeys(names, 1)}")
    assert not plan.summary()["costs"]["partial"]
    assert plan.summary()["total_cost"] == plan.bom()["quantity"].sum()
    assert not [found for found in plan.findings if "price" in found.code]


def test_what_has_no_price_is_named():
    assert designed("tiny").summary()["total_cost"] is None
    assert not finding(designed("tiny"), "unpriced")
    misspelt = finding(designed("tiny", "prices.minipak3=1"), "unpriced")
    assert "minipack3" in misspelt.message
    assert "'minipak3' is priced" in misspelt.hint
    timeless = unstudied(METRO, "costs.years=")
    assert timeless.summary()["total_cost"] == timeless.summary()["cost"]
    assert {"energy", "leases"} <= set(timeless.summary()["costs"]["left_out"])
    assert "costs.years" in finding(timeless, "unpriced").message
    assert "energy" in unstudied(METRO, "costs.kwh=").summary()["costs"]["left_out"]


@pytest.mark.slow
@pytest.mark.parametrize(
    "change",
    [
        ["bag.per_plane=3"],
        ["demand.ring=150Tbps", "fabric_types.small.uplinks_per_spine=32"],
        ["demand.ring=20Tbps", "bag.planes=3"],
        ["backbone.spans.0.wiring=planar"],
    ],
)
def test_the_steps_of_a_change_add_up(change):
    result = run(
        "diff",
        *[example("campus")] * 2,
        *(f"--set={s}" for s in (PRICES, COSTS, *change)),
        "--json",
    )
    found = json.loads(result.stdout)
    costs, steps = found["costs"], found["procedure"]
    assert costs["before"]["total"] == designed("campus", PRICES, COSTS).summary()["total_cost"]
    assert steps[-1]["total_cost"] == pytest.approx(costs["after"]["total"])
    to_buy = sum(row["quantity"] * (row["unit_price"] or 0) for row in found["parts_to_buy"])
    assert sum(step["cost"] or 0 for step in steps) == pytest.approx(to_buy)
    assert not any(step["cost"] for step in steps if step["action"] in ("drain", "check"))


def test_each_plane_pays_for_its_own_optics():
    steps = diffed("tiny", PRICES, "fabric_types.mini.uplinks_per_spine=4")["procedure"]
    # Each plane of each site gets four more uplinks, with an optic at each end.
    assert [step["cost"] for step in steps if step["action"] == "change"][1:] == [8] * 5


def test_waste_is_remarked_on():
    assert not remarks(designed("starter"))
    (span,) = remarks(designed("starter", "backbone.spans.0.capacity=320T"))
    assert "160 Tbps even with a route cut" in span
    assert "only 102 Tbps" in span
    (chassis,) = remarks(designed("starter", "bag.chassis=arista-7816r4"))
    assert "60 of 576 at main" in chassis
    assert not remarks(designed("starter", "bag.chassis=arista-7816r4", "bag.reserve.backbone=200"))


def test_a_hub_site_with_few_uplinks_does_not_make_its_spans_waste():
    sites = "sites.hub.fabrics={}", "sites.east.fabrics.b2={type: mini, distance: 9m}"
    assert not [text for text in remarks(designed("tiny", *sites)) if "hub,east" in text]
