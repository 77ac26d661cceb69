import pytest
from helpers import contents, example, run

from superspine.cli.starting import COMPANIONS, examples
from superspine.workload.demand import load_inputs


@pytest.mark.parametrize("name", ["metro", "brownfield", "two-jobs"])
def test_a_region_comes_with_every_file_that_it_reads(tmp_path, name):
    result = run("init", name, "--out", "new/folder", cwd=tmp_path)
    folder, source = tmp_path / "new/folder", examples()[name]
    assert contents(folder) == contents(source.parent)
    assert all(f"new/folder/{file}" in result.stdout for file in contents(folder))
    assert load_inputs(folder / source.name).region.name == name


def test_a_scenario_comes_with_its_region(tmp_path):
    run("init", "across-bag", "--out", tmp_path)
    assert set(contents(tmp_path)) == {"across-bag.yaml", "dsf-and-nsf.yaml"}


def test_an_edited_file_is_not_replaced_and_nothing_is_written(tmp_path):
    (tmp_path / "h2.csv").write_text("mine")
    result = run("init", "metro", "--out", ".", cwd=tmp_path)
    assert (result.returncode, contents(tmp_path)) == (2, {"h2.csv": b"mine"})
    assert "would replace h2.csv" in result.stderr


def test_a_file_is_not_taken_for_the_folder(tmp_path):
    (tmp_path / "region.yaml").write_text("mine")
    result = run("init", "tiny", "--out", "region.yaml", cwd=tmp_path)
    assert (result.returncode, contents(tmp_path)) == (2, {"region.yaml": b"mine"})


def test_a_printed_example_names_the_files_that_it_lacks():
    result = run("init", "metro")
    assert result.stdout == example("metro/metro").read_text()
    assert all(name in result.stderr for name in (*COMPANIONS["metro"], "--out"))
    assert run("init", "tiny").stderr == ""
