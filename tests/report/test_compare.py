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
