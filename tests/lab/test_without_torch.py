import ast
from importlib.util import find_spec

import pytest
from helpers import ROOT, run

SOURCE = ROOT / "src/superspine"


@pytest.mark.slow
def test_only_checkpoints_and_the_drills_job_import_torch():
    importers = set()
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            names += [node.module] if isinstance(node, ast.ImportFrom) else []
            heavy = ("torch", "superspine.lab.drill.job", "superspine.checkpoints")
            if any(name.startswith(heavy) for name in names):
                importers.add(path.parent)
    assert importers == {SOURCE / "lab/drill/job", SOURCE / "checkpoints"}


@pytest.mark.skipif(find_spec("torchft") is not None, reason="the extra is installed")
@pytest.mark.slow
def test_without_the_extra_the_drill_names_it():
    result = run("lab", "train")
    assert result.returncode == 3
    assert "[drill]" in result.stderr


@pytest.mark.parametrize("event", ["fail site:far", "5:explode site:far", "5:drain", "999:restore"])
@pytest.mark.slow
def test_a_bad_event_exits_2(event):
    result = run("lab", "train", "--event", event)
    assert result.returncode == 2
    assert result.stderr.startswith(f"--event {event}: error")
