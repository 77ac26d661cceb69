"""What docs/architecture.md promises, beyond the layers that import-linter holds."""

import pickle
import re
import subprocess
import sys

import pytest
from helpers import ROOT, designed, example, study_of

SOURCE = ROOT / "src/superspine"
PAGE = (ROOT / "docs/architecture.md").read_text()


@pytest.mark.slow
def test_designing_a_network_loads_no_step_time_model():
    script = "import sys, superspine; superspine.plan(sys.argv[1]).cables(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, example("tiny")], text=True)
    assert "superspine.design.build" in loaded
    assert "superspine.workload.step" not in loaded


def test_a_network_holds_no_document():
    design = study_of(designed("tiny")).design
    assert b"superspine.spec.document" in pickle.dumps(design.inputs)
    assert b"superspine.spec.document" not in pickle.dumps(design.network)


def test_the_page_names_every_package_and_only_files_that_exist():
    packages = {path.parent.name for path in SOURCE.glob("*/__init__.py")}
    assert packages == set(re.findall(r"^\| `(\w+)/` \|", PAGE, re.MULTILINE))
    for name in re.findall(r"`([a-z_/]+/[a-z_]*(?:\.py|\.yaml)?)`", PAGE):
        assert (SOURCE / name).exists() or (ROOT / name).exists(), name
