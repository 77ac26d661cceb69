import json
import os
import re
import subprocess
import sys
import time
from functools import cache
from pathlib import Path

import pytest
import yaml

import superspine

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
SHARED = Path(os.environ.get("SUPERSPINE_SHARED", ROOT.parent / "shared"))


def example(name):
    return EXAMPLES / f"{name}.yaml"


@cache
def planned(name, *settings):
    return superspine.plan(example(name), set=settings)


def study_of(plan):
    return plan._study


def shared(path):
    if not (SHARED / path).exists():
        pytest.skip(f"the outside data {path} is not beside the checkout")
    return SHARED / path


def run(*arguments, **options):
    command = [sys.executable, "-m", "superspine", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def run_json(*arguments, code=0, **options):
    result = run(*arguments, "--json", **options)
    assert result.returncode == code, result.stdout[-3000:] + result.stderr
    return json.loads(result.stdout)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def documented(page):
    """A page's commands, but for those that need a NetBox."""
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    ours = [line for line in lines if line.startswith("superspine ")]
    return [line for line in ours if "--url" not in line and "import netbox" not in line]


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
    """Skip for want of a program, except in CI, where `make test` must have installed it."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def wait_for(condition, most_s=120):
    deadline = time.monotonic() + most_s
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.05)
    return result
