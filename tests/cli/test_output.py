import json
import shutil
import signal
import subprocess
import sys
import time

import polars as pl
import pytest
from helpers import (
    FEW_SAMPLES,
    ONE_FABRIC,
    command_line,
    contents,
    designed,
    example,
    need,
    planned,
    rounds,
    run,
    spawn,
)
from playwright.sync_api import sync_playwright

COLUMNS = {
    "devices.csv": "name role site fabric pod plane hall power model asn loopback",
    "cables.csv": "id a_device a_port b_device b_port gbps length_m optic route macsec "
    "a_address b_address",
    "buffers.csv": "device port chip profile gbps length_m headroom_bytes xon_bytes",
    "bom.csv": "site part quantity power_w",
    "prefixes.csv": "prefix kind",
}


@pytest.mark.slow
def test_the_same_bytes_on_every_run(tmp_path):
    for seed in "12":
        words = ["plan", example(rounds("starter", "campus")), "--out", tmp_path / seed, "--json"]
        summary = json.loads(spawn(*words, env={"PYTHONHASHSEED": seed}).stdout)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    assert json.loads((tmp_path / "1/summary.json").read_text()) == summary
    for name, columns in COLUMNS.items():
        assert set(columns.split()) <= set(pl.read_csv(tmp_path / "1" / name).columns)


@pytest.mark.slow
def test_scope(tmp_path):
    for scope, rows in (("bag", 8), ("all", 40)):
        run("plan", example("tiny"), *ONE_FABRIC, "--out", tmp_path, "--scope", scope)
        assert len(pl.read_csv(tmp_path / "cables.csv")) == rows
        assert len(pl.read_csv(tmp_path / "buffers.csv")) == 2 * rows


@pytest.mark.slow
def test_check_writes_nothing_and_exits_1_on_an_error(tmp_path, few_pairs):
    result = run(
        "check", example("tiny"), "--set", "demand.ring=7T", "--set", FEW_SAMPLES, cwd=tmp_path
    )
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "below the demand" in result.stdout


@pytest.mark.slow
def test_bad_input_leaves_the_folder_whole_and_a_good_run_keeps_other_files(tmp_path):
    planned("tiny").write(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    assert run("plan", example("tiny"), "--out", tmp_path, "--set", "bag=x").returncode == 2
    assert contents(tmp_path) == before
    designed("starter").write(tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"
    assert run("plan", example("tiny"), "--out", tmp_path / "notes.txt").returncode == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.slow
def test_an_interrupted_run_leaves_the_folder_whole(tmp_path, number):
    out = tmp_path / "out"
    planned("tiny").write(out)
    before = contents(out)
    # Half of nsf-pair has no failures to study, and enough cables to be caught writing.
    half = ["--set=sites={west: {fabrics: {a: {type: nsf-21k, distance: 9m}}}}", "--set=backbone="]
    command = command_line("plan", example("nsf-pair"), *half, "--out", out, "--scope", "all")
    with subprocess.Popen(command) as process:
        while not list(tmp_path.glob(".superspine-*/summary.json")):
            assert process.poll() is None
            time.sleep(0.002)
        process.send_signal(number)
    assert process.returncode not in (0, 1)
    assert contents(out) == before
    assert number == signal.SIGKILL or list(tmp_path.iterdir()) == [out]


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "superspine", "--help"],
        capture_output=True,
        text=True,
    )
    assert "whatif" in result.stdout
    assert not any(name in result.stderr for name in ("numpy", "pydantic", "polars"))


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.slow
def test_the_report_in_a_browser(tmp_path, width):
    need(shutil.which("chromium"), "Chromium")
    planned("campus").write(tmp_path)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": width, "height": 800})
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "report.html").as_uri())
        assert requests == [page.url]
        assert page.locator(".verdict").bounding_box()["y"] < 200
        assert page.locator("h2").first.inner_text() == "Findings"
        assert page.locator("svg .site").count() == 2
        assert page.evaluate("document.documentElement.scrollWidth") <= width
