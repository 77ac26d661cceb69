import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from contextvars import copy_context
from functools import cache
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml
from hypothesis import given, strategies
from hypothesis import settings as hypothesis_settings

import superspine
from superspine.cli.main import app
from superspine.routing.tables import Core, CoreLink, forwarding_tables

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
STORED = ROOT / "tests/stored"
SHARED = Path(os.environ.get("SUPERSPINE_SHARED", ROOT.parent / "shared"))
# What is left of `tiny` has no ring, and so no failures to study.
ONE_FABRIC = ["--set", "sites={hub: {fabrics: {a: {type: mini, distance: 9m}}}}", "--set=backbone="]
# Availability is half of a study's time, so tests of other things hardly sample it.
FEW_SAMPLES = "availability.samples=20"
LONG = bool(os.environ.get("LONG"))


def rounds(usual, long):
    """How many seeds or steps to try, or which region; `make test-long` tries more."""
    return long if LONG else usual


def shrinking(examples):
    """Gives the test `rng`, whose draws Hypothesis shrinks to the simplest case that fails."""
    drawn = given(rng=strategies.randoms(use_true_random=False))
    return lambda test: hypothesis_settings(max_examples=examples)(drawn(test))


def example(name):
    return EXAMPLES / f"{name}.yaml"


@cache
def planned(name, *settings):
    return superspine.plan(example(name), set=settings)


def unstudied(path, *settings):
    """A plan whose summary and findings leave out the failures, which take seconds to study."""
    plan = superspine.plan(path, set=settings)
    study_of(plan).resilience = None
    return plan


@cache
def designed(name, *settings):
    return unstudied(example(name), *settings)


def on_platform(system, *settings):
    """`tiny` with that on every switch. SONiC gets no config for a chassis."""
    fixed = ["bag.chassis=minipack3", "backbone.macsec=false"] if system == "sonic" else []
    return designed("tiny", f"bag.os={system}", f"fabric_types.mini.os={system}", *fixed, *settings)


def study_of(plan):
    return plan._study


def named_tables(study, routed):
    network = study.network

    def router(key):
        if isinstance(key, Core):
            return f"{network.fabrics[key.fabric].name}-core"
        return network.devices.name[key]

    def hop(key):
        return f"core:{router(key.top)}" if isinstance(key, CoreLink) else network.cable_id(key)

    return {
        (router(key), prefix): {hop(k): weight for k, weight in hops.items()}
        for key, table in forwarding_tables(routed, study.design.addresses).items()
        for prefix, hops in table.items()
    }


def shares(tables):
    """Each next hop's share of its route, as a platform chooses the unit of its weights."""
    return {
        (router, prefix, hop): weight / sum(hops.values()) if hops else 1
        for (router, prefix), hops in tables.items()
        for hop, weight in (hops or {"discard": 1}).items()
    }


def shared(path):
    need((SHARED / path).exists(), f"the outside data {path} beside the checkout")
    return SHARED / path


def run(*arguments, cwd=".", env=None):
    """A command, in this process, which saves a second of imports. `env` adds variables."""
    words = list(map(str, arguments))
    with (
        # Real files, as a rollout's hook inherits stderr.
        tempfile.TemporaryFile("a+") as stdout,
        tempfile.TemporaryFile("a+") as stderr,
        redirect_stdout(stdout),
        redirect_stderr(stderr),
        chdir(cwd),
        patch.dict(os.environ, env or {}),
    ):
        with pytest.raises(SystemExit) as ended:
            copy_context().run(app, words, prog_name="superspine")
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(words, ended.value.code, stdout.read(), stderr.read())


def command_line(*arguments):
    return [sys.executable, "-m", "superspine", *map(str, arguments)]


@contextmanager
def started(*command, **options):
    with subprocess.Popen(list(map(str, command)), text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def prometheus_in(folder):
    """It runs on the folder's prometheus.yml. Yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    options = [f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"]
    with started("prometheus", *options, f"--web.listen-address={address}", "--log.level=warn"):
        yield f"http://{address}"


def spawn(*arguments, env=None, stdout=subprocess.PIPE):
    """As `run`, in a process of its own, for tests that are about the process."""
    result = subprocess.run(
        command_line(*arguments),
        env=os.environ | (env or {}),
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        timeout=600,
    )
    assert "Traceback" not in result.stderr, result.stderr
    return result


def run_json(*arguments, code=0, **options):
    result = run(*arguments, "--json", **options)
    assert result.returncode == code, result.stdout[-3000:] + result.stderr
    return json.loads(result.stdout)


def diffed(name, *settings):
    """From an example to the same with those settings."""
    return run_json("diff", example(name), example(name), *(f"--set={own}" for own in settings))


def contents(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def documented(page):
    """A page's commands, but for those that need a NetBox."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    ours = [line for line in lines if line.startswith("superspine ")]
    return [line for line in ours if "--url" not in line and "import netbox" not in line]


def run_page(page, folder, tiny=None, **options):
    """`tiny` is a file to use in that example's place."""
    shutil.copytree(EXAMPLES, folder / "examples")
    shutil.copy(tiny or example("tiny"), folder / "examples/tiny.yaml")
    for name, copy in (("starter", "region.yaml"), ("tiny", "other.yaml")):
        (folder / copy).write_text(example(name).read_text() + "availability: {samples: 20}\n")
    printed = ""
    for command in documented(page):
        words, _, output = command.partition(" > ")
        result = run(*shlex.split(words, comments=True)[1:], cwd=folder, **options)
        assert result.returncode == ("# exits 1" in command), (command, result)
        if output:
            (folder / output.split()[0]).write_text(result.stdout)
        printed += result.stdout
    return printed


def write_region(folder, region, name="region.yaml"):
    path = folder / name
    path.write_text(yaml.safe_dump(region, sort_keys=False))
    return path


def edited(folder, name, *changes):
    """An example with each (old, new) pair replaced once."""
    text = example(name).read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new, 1)
    path = folder / "region.yaml"
    path.write_text(text)
    return path


def refused(path, *settings):
    with pytest.raises(superspine.InputError) as caught:
        superspine.plan(path, set=settings)
    return caught.value.findings


def finding(plan, code):
    return next((found for found in plan.findings if found.code == code), None)


def line_of(path, text):
    lines = path.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def need(available, what):
    """Skip for want of a program or of data, except in CI, which must have them all."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def wait_for(condition, most_s=120):
    deadline = time.monotonic() + most_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)
    return result
