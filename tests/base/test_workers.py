import json
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import psutil
import pytest
from distributed import Client
from helpers import FEW_SAMPLES, example, rounds, run, run_json

pytestmark = pytest.mark.slow
CHECK = ["check", example(rounds("tiny", "nsf-pair")), "--set", "availability.samples=500"]
# A study this small would not start local workers by itself.
WITH_WORKERS = """
from superspine.cli.main import run
from superspine.analysis.failures import runner

runner.WORTH_WORKERS = 0
run()
"""


@pytest.fixture(scope="module")
def undisturbed():
    return run_json(*CHECK)


def start(*arguments):
    command = [sys.executable, "-c", WITH_WORKERS, *map(str, arguments), "--json"]
    return psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_for(condition, process):
    while not (found := condition()):
        assert process.poll() is None, "the run ended first"
        time.sleep(0.05)
    return found


def holds_a_task(child):
    """A worker loads the routing kernels' compiler when it opens its first task."""
    with suppress(psutil.NoSuchProcess):
        if "--process-name" in child.cmdline():
            return any("llvmlite" in loaded.path for loaded in child.memory_maps())
    return False


def test_a_killed_local_worker_loses_nothing(undisturbed):
    process = start(*CHECK)
    busy = wait_for(lambda: list(filter(holds_a_task, process.children())), process)
    busy[0].kill()
    assert json.loads(process.communicate(timeout=300)[0]) == undisturbed


def test_dask_gives_the_same_results_and_survives_a_killed_worker(undisturbed, tmp_path):
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", str(tmp_path / "scheduler.json")]
    quiet = {"stderr": subprocess.DEVNULL, "cwd": tmp_path}
    with ExitStack() as stack:

        def launch(*arguments):
            process = stack.enter_context(subprocess.Popen([*dask, *arguments, *local], **quiet))
            stack.callback(process.kill)
            return process

        def task_names(dask_scheduler):
            return list(dask_scheduler.task_prefixes)

        launch("scheduler", "--port", "0")
        workers = [launch("worker", "--no-nanny", "--nthreads", "1", "--name", n) for n in "ab"]
        client = stack.enter_context(Client(scheduler_file=local[-1], timeout=60))
        client.wait_for_workers(2, timeout=60)

        def busy_on_a():
            known = client.scheduler_info()["workers"].items()
            return client.processing()[next(address for address, w in known if w["name"] == "a")]

        process = start(*CHECK, "--scheduler", client.scheduler.address)
        wait_for(busy_on_a, process)
        workers[0].kill()
        assert json.loads(process.communicate(timeout=300)[0]) == undisturbed

        search = ["optimise", example("tiny"), "--top=1", "--set", FEW_SAMPLES]
        remote = run_json(*search, "--scheduler", client.scheduler.address)
        assert any("screen" in name for name in client.run_on_scheduler(task_names))
        assert remote == run_json(*search)


def test_a_scheduler_that_does_not_answer_exits_3(monkeypatch):
    monkeypatch.setattr("superspine.base.workers.CONNECT_TIMEOUT_S", 1)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        result = run("check", example("tiny"), "--scheduler", address)
    assert result.returncode == 3
    assert "no Dask scheduler answers" in result.stderr
