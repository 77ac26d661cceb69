import pytest
from helpers import FEW_SAMPLES, example, run, run_json

pytestmark = pytest.mark.usefixtures("few_pairs")


@pytest.mark.slow
def test_topologies_side_by_side():
    arguments = ["compare", example("tiny"), "--vary", "backbone.topology=hub-spoke,mesh,ring"]
    hub, mesh, ring = run_json(*arguments, "--set", FEW_SAMPLES)["designs"]
    assert [d["sites_touched_by_new_site"] for d in (hub, mesh, ring)] == [1, 3, 2]
    assert (hub["span_links"], mesh["span_links"]) == (24, 40)
    assert mesh["power_w"] > hub["power_w"]
    assert "assumed-spans" in {found["code"] for found in mesh["findings"]}


@pytest.mark.slow
def test_files_and_values_multiply():
    files = example("tiny"), example("starter")
    result = run(
        "compare", *files, "--vary", "routing.weights=equal,bandwidth", "--set", FEW_SAMPLES
    )
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["GPUs", "48", "48", "3,072", "3,072"] in rows


@pytest.mark.slow
def test_a_bad_value_is_refused_before_any_work():
    result = run("compare", example("million"), "--vary", "backbone.wiring=planar,sprad")
    assert result.returncode == 2
    assert "Did you mean 'spread'" in result.stderr


@pytest.mark.slow
def test_a_variant_that_cannot_be_built_has_a_column_that_says_why():
    arguments = ["compare", example("metro/metro"), "--set", FEW_SAMPLES, "--vary"]
    chassis = "bag.chassis=minipack2,7800r4,sn6600"
    slow, built, unknown = run_json(*arguments, chassis, code=1)["designs"]
    assert [own["built"] for own in (slow, built, unknown)] == [False, True, False]
    assert [own["findings"][0]["code"] for own in (slow, unknown)] == [
        "port-too-slow",
        "missing-figure",
    ]
    assert built["total_cost"] > built["cost"]
    assert "cannot be built" in run(*arguments, "bag.chassis=minipack2,7800r4").stdout
    assert run(*arguments, "bag.chassis=minipack2").returncode == 2


@pytest.mark.slow
def test_lists_can_be_varied_and_any_topology_compared():
    flags = ["--set", FEW_SAMPLES, "--set=backbone.topology=custom"]
    vary = "demand.survive=[cable,route],[device]"
    designs = run_json("compare", example("tiny"), *flags, "--vary", vary)["designs"]
    assert [own["set"] for own in designs] == [
        ["demand.survive=[cable,route]"],
        ["demand.survive=[device]"],
    ]
