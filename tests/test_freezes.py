"""The rule for running a test again must not hide a failure."""

import subprocess
import sys

import pytest
from helpers import ROOT

CASES = """
import time, psutil, pytest

def freeze():
    for watcher in psutil.Process().children():
        time.sleep(0.1)
        watcher.suspend()
        time.sleep(0.7)
        watcher.resume()

@pytest.mark.lab
def test_spoilt_once(request):
    if request.node.execution_count == 1:
        freeze()
        assert False

@pytest.mark.lab
def test_starved_once(request, monkeypatch):
    if request.node.execution_count == 1:
        times = psutil.cpu_times()
        starved = times._replace(steal=times.steal + 3 * psutil.cpu_count())
        monkeypatch.setattr(psutil, "cpu_times", lambda: starved)
        assert False

@pytest.mark.lab
def test_wrong_whenever_it_runs():
    freeze()
    assert False

@pytest.mark.lab
def test_wrong_once_with_no_freeze(request):
    assert request.node.execution_count > 1
"""


@pytest.mark.slow
def test_only_a_failure_in_a_freeze_is_run_again(tmp_path):
    (tmp_path / "test_cases.py").write_text(CASES)
    (tmp_path / "pytest.ini").write_text(f"[pytest]\npythonpath = {ROOT}/tests\nmarkers = lab\n")
    command = [sys.executable, "-m", "pytest", "-p", "freezes", "-v"]
    shown = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    def outcomes(name):
        lines = shown.splitlines()
        return [line.split()[1] for line in lines if line.startswith(f"test_cases.py::{name} ")]

    assert outcomes("test_spoilt_once") == ["RERUN", "PASSED"]
    assert outcomes("test_starved_once") == ["RERUN", "PASSED"]
    assert outcomes("test_wrong_whenever_it_runs") == ["RERUN", "RERUN", "FAILED"]
    assert outcomes("test_wrong_once_with_no_freeze") == ["FAILED"]
    assert "too little to run the test again" in shown
