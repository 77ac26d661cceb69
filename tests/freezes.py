"""A pytest plugin that runs a test on real routers again if the machine froze under it.

A virtual machine can stop for a second. BFD then ends sessions all over the lab, and the run says
nothing about Superspine. Any other failure stands.
"""

import subprocess
import sys
from pathlib import Path

import pytest

from superspine.platforms.context import BFD_INTERVAL_MS, BFD_MULTIPLIER

# The last hello may be one interval old when the freeze begins.
HARMFUL_S = (BFD_MULTIPLIER - 1) * BFD_INTERVAL_MS / 1000
FAILED = pytest.StashKey[bool]()


class MachineFrozeError(Exception):
    pass


def runs_routers(item):
    return item.get_closest_marker("lab") or item.get_closest_marker("drill")


def pytest_collection_modifyitems(items):
    for item in filter(runs_routers, items):
        item.add_marker(pytest.mark.flaky(reruns=2, only_rerun=[MachineFrozeError.__name__]))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    if not runs_routers(item):
        return (yield)
    item.stash[FAILED] = False
    command = [sys.executable, "-I", Path(__file__).with_name("freeze_watch.py")]
    # In a session of its own it gets the same share of the cores as one of FRR's daemons.
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, start_new_session=True, **pipes) as watcher:
        watcher.stdout.readline()
        try:
            return (yield)
        except (Exception, pytest.fail.Exception) as error:
            item.stash[FAILED] = True
            longest_s = float(watcher.communicate("\n")[0])
            message = f"the machine froze for up to {longest_s:.2f} s during this test"
            if longest_s >= HARMFUL_S:
                raise MachineFrozeError(message) from error
            error.add_note(f"{message}, too briefly for BFD")
            raise
        finally:
            watcher.kill()
