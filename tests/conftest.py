import gc
import math
import os
import shutil
import signal
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers

pytest_plugins = ["freezes"]
pytest.register_assert_rewrite("helpers", "labs", "surface")

# A shell ignores Ctrl-C in what it starts in the background, and children would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
# Commands run in this process, so it needs what their entry point sets, and a fixed screen.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(200_000)
os.environ["COLUMNS"] = "80"

# The same examples in every run, except in `make test-long`. Each example overwrites its files.
settings.register_profile(
    "superspine",
    derandomize=not os.environ.get("LONG"),
    database=None,
    deadline=None,
    print_blob=True,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("superspine")
# Hypothesis also draws the literals of whatever source is loaded, which depends on the tests'
# order. It has no setting for that.
pytest.MonkeyPatch().setattr(providers, "_get_local_constants", providers.Constants)


@pytest.fixture(autouse=True)
def few_workers(monkeypatch):
    """Other tests keep the cores busy, so workers for a small study would only cost their start.

    Large regions, and commands in a process of their own, still use them.
    """
    monkeypatch.setattr("superspine.analysis.failures.runner.WORTH_WORKERS", math.inf)


@pytest.fixture
def few_pairs(monkeypatch):
    """Pairs of failures are half of a study's time, so tests of other things route few.

    Do not use it with `planned`, which would hand such a study on to other tests.
    """
    from superspine.analysis.failures.resilience import _effort

    def effort(cables, exhaustive):
        return replace(_effort(cables, exhaustive), doubles=100)

    monkeypatch.setattr("superspine.analysis.failures.resilience._effort", effort)


@pytest.fixture
def no_waiting(monkeypatch):
    """Routers on paper converge at once."""
    for module in ("drains.settling", "evidence.relied", "status"):
        monkeypatch.setattr(f"superspine.ops.{module}.POLL_S", 0.001)
    monkeypatch.setattr("superspine.ops.evidence.relied.CONVERGE_S", 0)


@pytest.fixture
def lab(request):
    """`tiny` on real routers, shared with the next test. Leave it as it was found."""
    from freezes import FAILED
    from labs import agree, end_shared_lab, shared_lab

    yield shared_lab()
    if request.node.stash.get(FAILED, False) or request.node.get_closest_marker("spoils_lab"):
        end_shared_lab()
    else:
        assert not shared_lab().drained
        assert not any(shared_lab().held_cables())
        agree(shared_lab())


# Playwright runs an event loop, which must have ended before another module's tests start theirs.
@pytest.fixture(scope="module")
def browser():
    from helpers import need
    from playwright.sync_api import sync_playwright

    need(shutil.which("chromium"), "Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


def pytest_collection_modifyitems(items):
    """Tests that share the lab run back to back, with those that spoil it last."""

    def turn(item):
        return "lab" not in item.fixturenames, bool(item.get_closest_marker("spoils_lab"))

    items.sort(key=turn)


def pytest_sessionfinish():
    from labs import end_shared_lab

    end_shared_lab()
