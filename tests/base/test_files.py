"""No command loses a user's file, and a failure of the machine is one line and exit 3."""

import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import typer
from helpers import (
    EXAMPLES,
    FEW_SAMPLES,
    ONE_FABRIC,
    ROOT,
    STORED,
    command_line,
    contents,
    edited,
    example,
    need,
    planned,
    run,
    run_json,
    spawn,
)
from ops.test_hosts import save

import superspine
from superspine.cli.main import app
from superspine.ops.hosts.quarantine import Terms, update_quarantine

JOB = EXAMPLES / "jobs/small-job.yaml"


@pytest.fixture
def halls(tmp_path):
    """A region whose sheet has the name of one of `plan`'s files."""
    shutil.copy(EXAMPLES / "brownfield/halls.csv", tmp_path / "devices.csv")
    return edited(tmp_path, "brownfield/region", ("halls.csv", "devices.csv"))


def assert_refused_whole(folder, victim, *words):
    before = sorted(folder.rglob("*")), contents(folder)
    (found,) = run_json(*words, cwd=folder, code=2)["findings"]
    assert (found["code"], Path(found["file"]).name) == ("bad-output", victim)
    assert (sorted(folder.rglob("*")), contents(folder)) == before


def test_a_plan_does_not_replace_its_own_sheet(halls, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    for out in (".", tmp_path, "link", "new/.."):
        assert_refused_whole(tmp_path, "devices.csv", "plan", halls, "--out", out, "--lock", "lock")


@pytest.mark.slow
def test_nor_does_it_from_python(halls, tmp_path):
    before, plan = contents(tmp_path), superspine.plan(halls)
    with pytest.raises(superspine.InputError, match=r"devices\.csv"):
        plan.write(tmp_path)
    with pytest.raises(superspine.InputError, match=r"region\.yaml"):
        plan.write_lock(halls)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("source", "name", "words"),
    [
        (example("tiny"), "topology.yaml", "export topology.yaml --to slurm"),
        (example("tiny"), "daemons", "export daemons --to frr"),
        (example("tiny"), "diff.json", "diff diff.json diff.json"),
        (JOB, "training.json", "train training.json --set run.runs=2"),
        (JOB, "power.html", f"power power.html --region {example('tiny')}"),
        (STORED / "v1/scenario-tree.yaml", "simulation.json", "simulate simulation.json"),
    ],
    ids=lambda value: str(value).split()[0].rpartition("/")[2],
)
@pytest.mark.slow
def test_no_command_replaces_what_it_read(tmp_path, source, name, words):
    shutil.copy(source, tmp_path / name)
    assert_refused_whole(tmp_path, name, *words.split(), "--out", ".")


@pytest.mark.parametrize("lock", ["out/summary.json", "out"])
def test_a_new_lock_is_not_one_of_the_plans_files(tmp_path, lock):
    words = ["plan", example("tiny"), "--out", "out", "--lock", lock]
    assert_refused_whole(tmp_path, Path(lock).name, *words)


@pytest.mark.parametrize("exclude", ["hosts/n1/smi.txt", "held.json"])
def test_the_exclude_list_replaces_no_dump_and_no_quarantine(tmp_path, exclude):
    save(tmp_path / "hosts", "n1")
    words = ["audit", "--hosts", "hosts", "--quarantine", "held.json", "--exclude", exclude]
    assert_refused_whole(tmp_path, Path(exclude).name, *words)


def test_an_export_does_not_clear_away_its_input_as_stale(tmp_path):
    planned("tiny", "bag.per_plane=3").export("frr", tmp_path)
    region = shutil.copy(example("tiny"), tmp_path / "hub-bag-1-3.conf")
    run_json("export", region, "--to", "frr", "--out", tmp_path)
    assert region.read_text() == example("tiny").read_text()
    assert not (tmp_path / "hub-bag-2-3.conf").exists()


def adding(fabric):
    return f"sites.hub.fabrics.{fabric}={{type: mini, distance: 9m}}"


@pytest.mark.parametrize("locked_before", [True, False])
def test_a_lock_is_not_written_over_a_change_that_it_did_not_see(tmp_path, locked_before):
    lock = tmp_path / "lock"
    if locked_before:
        planned("tiny").write_lock(lock)
    first, second = (superspine.plan(example("tiny"), set=adding(f), lock=lock) for f in "de")
    first.write_lock(lock)
    before = contents(tmp_path)
    with pytest.raises(superspine.InputError) as caught:
        second.write_lock(lock)
    assert caught.value.findings[0].code == "lock-changed"
    first.write_lock(lock)
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_of_two_plans_at_once_one_is_refused_or_planned_over_the_other(tmp_path):
    lock = tmp_path / "lock"
    planned("tiny").write_lock(lock)

    def plan(fabric):
        options = ["--set", adding(fabric), "--lock", lock, "--out", tmp_path / fabric]
        return spawn("plan", example("tiny"), "--set", FEW_SAMPLES, *options)

    with ThreadPoolExecutor(2) as pool:
        results = dict(zip("de", pool.map(plan, "de"), strict=True))
    numbered = json.loads(lock.read_text())["fabric_numbers"]
    assert numbered.keys() & set("de")
    for fabric, result in results.items():
        assert result.returncode == (0 if fabric in numbered else 2), result.stderr
        assert (tmp_path / fabric).exists() == (fabric in numbered)


def test_audits_at_once_lose_no_host_from_the_quarantine(tmp_path):
    path, hosts = tmp_path / "held.json", [f"n{number}" for number in range(40)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda host: update_quarantine(Terms(path, [host], 3, 0), {}, (), ()), hosts))
    assert set(json.loads(path.read_text())["hosts"]) == set(hosts)


def test_a_file_that_is_replaced_keeps_its_mode(tmp_path):
    words = ["plan", example("tiny"), *ONE_FABRIC, "--out", tmp_path, "--lock", tmp_path / "lock"]
    run_json(*words)
    modes = {"lock": 0o600, "cables.csv": 0o640}
    for name, mode in modes.items():
        (tmp_path / name).chmod(mode)
    run_json(*words)
    assert {name: (tmp_path / name).stat().st_mode & 0o777 for name in modes} == modes


def test_one_user_can_replace_anothers_lock_after_a_kill_and_the_group_keeps_it():
    need(os.geteuid() == 0, "root, to act as other users")
    owner, colleague, group, plan = 61001, 61002, 61003, planned("tiny")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        lock, groups = Path(folder, "lock"), os.getgroups()
        plan.write_lock(lock)
        os.chown(lock, owner, group)
        lock.chmod(0o660)
        subprocess.run([sys.executable, "-c", KILLED_IN_ITS_TURN, lock], check=False)
        assert len(list(Path(folder).iterdir())) == 2
        os.setgroups([group])
        os.seteuid(colleague)
        try:
            plan.write_lock(lock)
        finally:
            os.seteuid(0)
            os.setgroups(groups)
        assert (lock.stat().st_gid, lock.stat().st_mode & 0o777) == (group, 0o660)
        assert list(Path(folder).iterdir()) == [lock]


KILLED_IN_ITS_TURN = """
import os, pathlib, sys
from superspine.base.outputs import taking_turns

with taking_turns(pathlib.Path(sys.argv[1])):
    os._exit(1)
"""

WRITER = """
import sys, superspine
from superspine.platforms.frr import config as frr

def files(_context):
    yield "half.conf", "text"
    print(flush=True)
    sys.stdin.readline()

frr.files = files
superspine.plan(sys.argv[1]).export("frr", sys.argv[2])
"""


@pytest.mark.slow
def test_the_next_run_clears_away_a_killed_runs_scratch_but_not_a_live_ones(tmp_path):
    command = [sys.executable, "-c", WRITER, example("tiny"), tmp_path / "out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        planned("tiny").export("dot", tmp_path / "out")
        assert list(tmp_path.rglob("half.conf"))
        writer.kill()
    planned("tiny").export("dot", tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (["plan", *ONE_FABRIC], "out/summary.json"),
        (["plan", *ONE_FABRIC, "--lock", "lock"], "lock"),
        (["export", "--to", "frr"], "out/hub-bag-1-1.conf"),
        (["export", "--to", "xlsx"], tempfile.gettempdir()),
    ],
    ids=["plan", "lock", "export", "workbook"],
)
def test_a_write_that_fails_names_its_file_and_leaves_nothing(tmp_path, words, name):
    """A limit on a file's size stands in for a full disk, as both fail in the middle of a write."""
    run(*words, example("tiny"), "--out", "out", cwd=tmp_path)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (400, limits[1]))
    try:
        result = run(*words, example("tiny"), "--out", "out", cwd=tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (result.returncode, result.stderr) == (3, f"{name}: error: File too large\n")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("words", [["init"], ["--help"], ["whatif", example("tiny")]], ids=str)
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.slow
def test_output_to_a_full_disk_is_one_line_and_exit_3(words, unbuffered):
    with Path("/dev/full").open("w") as full:
        result = spawn(*words, stdout=full, env={"PYTHONUNBUFFERED": unbuffered})
    assert (result.returncode, result.stderr) == (3, "error: No space left on device\n")


def test_it_exits_3_even_if_that_line_cannot_be_written():
    with Path("/dev/full").open("w") as full:
        assert subprocess.call(command_line("init"), stdout=full, stderr=full) == 3


EVERY_KERNEL = """
import superspine.api, superspine.packets.core.loop
from superspine.routing.kernels import components
import numpy as np
print(superspine.__file__, *components(3, *np.array([[0], [1], [1]])))
"""


@pytest.mark.slow
def test_a_read_only_install_with_no_home_runs(tmp_path):
    """Root may write anywhere, so a file stands where each folder for a cache would go."""
    ignored = shutil.ignore_patterns("__pycache__", "examples")
    package = shutil.copytree(ROOT / "src/superspine", tmp_path / "superspine", ignore=ignored)
    for module in package.rglob("__init__.py"):
        module.with_name("__pycache__").touch()
    nowhere = {"HOME": os.devnull, "PYTHONPATH": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", EVERY_KERNEL], env=nowhere, text=True)
    module, *groups = printed.split()
    assert Path(module).parent == package
    assert groups[0] == groups[1] != groups[2]


def test_a_second_job_is_refused_and_not_ignored():
    other = EXAMPLES / "jobs/llama-405b.yaml"
    (found,) = run_json("whatif", example("tiny"), "--job", other, "--job", JOB, code=2)["findings"]
    assert found["message"] == f"--job takes one value, and was given {other}, {JOB}"
    assert run_json("whatif", example("tiny"), "--job", JOB, f"--job={JOB}")["job"]


def test_so_is_a_second_value_of_any_flag_that_takes_one(tmp_path):
    commands, tried = [([], typer.main.get_command(app))], 0
    for words, command in commands:
        commands += [([*words, n], own) for n, own in getattr(command, "commands", {}).items()]
        for own in command.params:
            if own.param_type_name == "option" and not own.multiple and not own.is_flag:
                flag = own.opts[0]
                result = run(*words, flag, "3", flag, "4", cwd=tmp_path)
                assert (result.returncode, f"{flag} takes one" in result.stderr) == (2, True), flag
                tried += 1
    assert tried > 60
