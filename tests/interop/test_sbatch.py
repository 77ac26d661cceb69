"""The batch script: under a real slurmctld, and run with stand-ins for srun and torchrun."""

import os
import re
import subprocess
from collections import defaultdict

import pytest
from helpers import example, planned, run, run_json
from test_other_exports import in_slurm

from superspine.interop.hostlist import expand

SCREENED = "hall-a-p1-n[0001-0003],Colo-p1-n0001.example.com,login9\n"
JOB = """version: 1
model: {layers: 8, hidden: 1024, ffn: 4096, heads: 16, vocab: 32000}
gpus: 256
parallel: {tp: 8, pp: 2}
sequence: 1024
global_batch: 256
run: {runs: 2, duration: 1d}
"""


def written(folder, *options, screened=SCREENED, code=0):
    (folder / "my job.yaml").write_text(JOB)
    (folder / "bad.txt").write_text(screened)
    options = [
        "--region",
        example("campus"),
        "--sbatch",
        "job.sh",
        "--exclude",
        "bad.txt",
        *options,
    ]
    return run_json("train", "my job.yaml", *options, cwd=folder, code=code)


def allocation(folder):
    """The nodes that slurmctld gives each part of the job."""
    planned("campus").export("slurm", folder)
    # With no slurmd, nodes that Slurm believes it can power up are the ones that it allocates.
    more = "SuspendProgram=/bin/true\nResumeProgram=/bin/true\nSuspendTime=600\n"
    more += "SchedulerParameters=bf_interval=1\n"
    script = """cd "$(dirname "$SLURM_CONF")"; sbatch job.sh train.py >&2 || exit 1
    for _ in $(seq 200); do
        sleep 0.2; squeue -h -t PENDING | grep -q . || break
    done
    squeue -h -S i -o 'nodes %N'"""
    result = in_slurm(folder, script, more, "State=CLOUD")
    assert result.returncode == 0, result.stderr[-2000:]
    return re.findall(r"nodes (\S+)", result.stdout)


def launched(folder, node_lists):
    """What torchrun is told on each host."""
    stand_ins = {
        "torchft_lighthouse": "exec sleep 60",
        "torchrun": 'echo "$SLURMD_NODENAME $REPLICA_GROUP_ID $NUM_REPLICA_GROUPS $*"',
        "srun": """while [ "${1#--}" != "$1" ]; do shift; done
            for host in $(scontrol show hostnames "$5"); do SLURMD_NODENAME=$host "$@"; done""",
    }
    for name, text in stand_ins.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}\n")
        (folder / name).chmod(0o755)
    variables = {f"SLURM_JOB_NODELIST_HET_GROUP_{n}": own for n, own in enumerate(node_lists)}
    variables |= {"SLURM_JOB_NODELIST": node_lists[0], "SLURMD_NODENAME": "first"}
    (folder / "client.conf").write_text("ClusterName=c\nSlurmctldHost=localhost\n")
    variables |= {"PATH": f"{folder}:{os.environ['PATH']}", "SLURM_CONF": f"{folder}/client.conf"}
    command = ["bash", folder / "job.sh", "train.py", "a $b"]
    return subprocess.run(command, env=variables, capture_output=True, text=True, timeout=50)


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--set=fabrics=[hall-a]"]])
def test_slurm_gives_each_replica_hosts_of_one_fabric_and_none_that_was_screened(tmp_path, options):
    result = written(tmp_path, *options)
    assert [own["message"][-6:] for own in result["findings"] if own["code"] == "unknown-name"] == [
        "login9"
    ]
    node_lists = allocation(tmp_path)
    hosts = [expand(own) for own in node_lists]
    fabrics = [{name.rsplit("-", 2)[0] for name in own} for own in hosts]
    assert fabrics == [{share["fabric"]} for share in result["placement"]]
    assert [8 * len(own) for own in hosts] == [share["gpus"] for share in result["placement"]]
    assert not {name for own in hosts for name in own} & {
        name.partition(".")[0] for name in expand(SCREENED.lower())
    }

    ended, replicas = launched(tmp_path, node_lists), defaultdict(list)
    assert ended.returncode == 0, ended.stderr
    for line in ended.stdout.splitlines():
        host, replica, count, arguments = line.split(maxsplit=3)
        own = replicas[int(replica)]
        own.append(host)
        assert (int(count), arguments) == (
            result["replicas"],
            f"--nnodes 2 --nproc-per-node 8 --node-rank {len(own) - 1} --master-addr {own[0]} "
            "--master-port 29500 train.py a $b",
        )
    assert sorted(replicas) == list(range(result["replicas"]))
    assert all(
        len(own) == 2 and any(set(own) <= set(h) for h in hosts) for own in replicas.values()
    )

    stray = launched(tmp_path, [f"{node_lists[0]},login9", *node_lists[1:]])
    assert (stray.returncode, stray.stdout) == (1, "")
    assert "login9" in stray.stderr


@pytest.mark.slow
def test_no_script_is_written_for_a_job_that_cannot_have_one(tmp_path):
    for options, screened, cause in [
        (["--set=fabrics=[hall-a]"], "hall-a-p[1-9]-n[0001-0999]", "needs 32 hosts in hall-a"),
        (["--set=across=pipeline"], "", "pipeline"),
        (["--search"], "", "--sbatch"),
    ]:
        result = written(tmp_path, *options, screened=screened, code=2)
        assert cause in result["findings"][0]["message"]
    assert not (tmp_path / "job.sh").exists()
    assert "--region" in run("train", "my job.yaml", "--sbatch", "x", cwd=tmp_path).stderr
