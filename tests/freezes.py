"""A pytest plugin that runs a test on real routers again if the machine froze under it.

A virtual machine can stop for a second, or get only part of its cores for minutes. BFD and the
drill's time-outs then expire, and the run says nothing about Superspine. Any other failure stands.
"""

import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from superspine.platforms.context import BFD_INTERVAL_MS, BFD_MULTIPLIER

# The last hello may be one interval old when the freeze begins.
HARMFUL_S = (BFD_MULTIPLIER - 1) * BFD_INTERVAL_MS / 1000
HARMFUL_STOLEN_SHARE = 0.25
# Stolen time is counted in ticks, which are too coarse for a share of a shorter time.
LEAST_WINDOW_S = 10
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
        began_at_s, stolen_before_s = time.monotonic(), psutil.cpu_times().steal
        try:
            return (yield)
        except (Exception, pytest.fail.Exception) as error:
            item.stash[FAILED] = True
            longest_s = float(watcher.communicate("\n")[0])
            cpu_s = psutil.cpu_count() * max(time.monotonic() - began_at_s, LEAST_WINDOW_S)
            stolen = (psutil.cpu_times().steal - stolen_before_s) / cpu_s
            message = f"the machine froze for up to {longest_s:.2f} s; its host took {stolen:.0%}"
            if longest_s >= HARMFUL_S or stolen >= HARMFUL_STOLEN_SHARE:
                raise MachineFrozeError(message) from error
            error.add_note(f"{message}: too little to run the test again")
            raise
        finally:
            watcher.kill()
