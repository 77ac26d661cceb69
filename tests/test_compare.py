import pytest
from helpers import example, run, run_json


@pytest.mark.slow
def test_topologies_side_by_side():
    arguments = ["compare", example("tiny"), "--vary", "backbone.topology=hub-spoke,mesh,ring"]
    hub, mesh, ring = run_json(*arguments)["designs"]
    assert [d["sites_touched_by_new_site"] for d in (hub, mesh, ring)] == [1, 3, 2]
    assert (hub["span_links"], mesh["span_links"]) == (24, 40)
    assert mesh["power_w"] > hub["power_w"]
    assert "assumed-spans" in {found["code"] for found in mesh["findings"]}


@pytest.mark.slow
def test_files_and_values_multiply():
    result = run(
        "compare", example("tiny"), example("starter"), "--vary", "routing.weights=equal,bandwidth"
    )
    rows = [line.split() for line in result.stdout.splitlines()]
    assert ["GPUs", "48", "48", "3,072", "3,072"] in rows


@pytest.mark.slow
def test_a_bad_value_is_refused_before_any_work():
    result = run("compare", example("million"), "--vary", "backbone.wiring=planar,sprad")
    assert result.returncode == 2
    assert "Did you mean 'spread'" in result.stderr
