"""A real job across real routers. `make test-drill` installs PyTorch and runs these.

Goodput is measured by the clock, so its targets are in `benchmarks/drill.py`.
"""

import shlex
import subprocess

import psutil
import pytest
from helpers import EXAMPLES, command_line, documented, run_json, wait_for
from surface import assert_keys_kept

pytestmark = pytest.mark.drill

CUT = shlex.split(documented("drill.md")[1])[3:]


def drill(lab, *options, code=0):
    result = run_json("lab", "train", "--name", lab.folder.name, *options, code=code)
    print({key: value for key, value in result.items() if key not in ("losses", "timeline")})
    return result


def members(result):
    counts = [row["members"] for row in result["timeline"] if row["kind"] == "steps"]
    return [count for at, count in enumerate(counts) if counts[at - 1 : at] != [count]]


def test_gradients_cross_bag_and_a_drain_repeats_no_step(lab):
    script = ["5:drain plane:hub/1", "6:fail plane:hub/1", "7:restore", "8:undrain plane:hub/1"]
    result = drill(lab, "--steps", 220, *(word for text in script for word in ("--event", text)))
    assert (result["steps"], result["steps_repeated"], result["findings"]) == (220, 0, [])
    assert [row["text"] for row in result["timeline"] if row["kind"] == "event"] == [
        t[2:] for t in script
    ]
    assert result["weights_equal"]
    assert result["losses"][-1] < result["losses"][0] / 4
    # Each of three ring edges carries 4/3 of the gradients, out of 2, 3 and 2 BAG switches.
    assert result["bag_bytes"] == pytest.approx(220 * result["gradient_bytes"] * 4 / 3 * 7, rel=0.1)
    assert (result["stalls_s"], result["predicted_goodput"]) == ([], pytest.approx(1))


def test_paft_loses_less_work_than_a_restart(lab):
    example = ["--script", EXAMPLES / "scripts/train.py"]
    paft, restart = (drill(lab, *CUT, *example, "--recovery", own) for own in ("paft", "restart"))
    assert (len(paft["stalls_s"]), members(paft)) == (1, [3, 2, 3])
    assert paft["steps_repeated"] <= 1
    assert (len(restart["stalls_s"]), members(restart)) == (1, [3])
    assert restart["steps_repeated"] > 10
    assert paft["stalls_s"] < restart["stalls_s"]
    assert_keys_kept("lab-train", paft, restart)
    for result in (paft, restart):
        assert result["weights_equal"]
        assert result["steps"] == 120
        assert result["goodput"] < 1
        assert result["predicted_goodput"] < 1


def test_losing_the_quorum_falls_back_to_the_checkpoint(lab):
    result = drill(lab, "--steps", 50, "--event", "25:fail site:east site:far")
    assert any("quorum was lost" in row["text"] for row in result["timeline"])
    assert [row["step"] for row in result["timeline"] if row["kind"] == "steps"][-1] == 21
    assert (result["steps"], result["weights_equal"]) == (50, True)
    assert not run_json("lab", "restore", "--name", lab.folder.name)["failed"]


@pytest.mark.spoils_lab
def test_nothing_listens_outside_the_lab_or_outlives_the_drill(lab):
    def replicas():
        everything = psutil.process_iter(["cmdline"])
        own = [p for p in everything if lab.folder.name in " ".join(p.info["cmdline"] or ())]
        return [
            p
            for p in own
            if p.info["cmdline"][1:4] == ["-P", "-m", "superspine.lab.drill.job.replica"]
        ]

    command = command_line("lab", "train", "--name", lab.folder.name)
    with subprocess.Popen(command) as director:
        wait_for(lambda: "29510" in lab.sandbox.run(["ss", "-Hltn"], "a-rtsw-2-2-host"))
        wait_for(lambda: lab.sandbox.run(["ss", "-Hltn"], "c-rtsw-1-1-host"))
        family = {p.pid for p in psutil.Process(director.pid).children(recursive=True)}
        assert len(replicas()) == 3
        assert not [c for c in psutil.net_connections() if c.pid in family | {director.pid}]
        director.kill()
    wait_for(lambda: not replicas(), 30)


SCRIPT = """
import os, sys, torch
from torchft import Manager, Optimizer, ProcessGroupGloo
from helper import WIDTH

model = torch.nn.Linear(WIDTH, WIDTH)
manager = Manager(ProcessGroupGloo(), model.load_state_dict, model.state_dict, min_replica_size=1)
optimizer = Optimizer(manager, torch.optim.SGD(model.parameters(), lr=0.1))
while manager.current_step() < int(sys.argv[1]):
    print('{"event": "of my own"}')
    assert manager.current_step() < 3 or not sys.argv[3:], "my own fault"
    optimizer.zero_grad()
    model(torch.randn(4, WIDTH)).square().mean().backward()
    for weights in list(model.parameters())[: int(sys.argv[2])]:
        manager.allreduce(weights.grad).wait()
    optimizer.step()
"""


def own_script(folder, *arguments):
    """With torchft's defaults, and no word of Superspine."""
    (folder / "helper.py").write_text("WIDTH = 8\n")
    (folder / "my job.py").write_text(SCRIPT)
    return ["--script", folder / "my job.py", *(f"--arg={own}" for own in arguments)]


def test_an_unchanged_script_goes_through_a_drain_and_the_loss_of_a_site(lab, tmp_path):
    events = ["5:fail site:far", "15:restore", "50:drain plane:hub/1"]
    options = [*own_script(tmp_path, 10**6, 2), "--steps", 80]
    result = drill(lab, *options, *(f"--event={text}" for text in events))
    assert (result["steps"], result["weights_equal"]) == (80, True)
    assert members(result) == [3, 2, 3]
    assert (result["gradient_bytes"], result["checkpoints"]) == (4 * (8 * 8 + 8), [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((10, 1), "different weights"),
        ((4, 2), "ended after 4 of 10 steps"),
        ((10, 2, "crash"), "AssertionError: my own fault"),
    ],
)
def test_a_script_that_is_wrong_fails_the_drill(lab, tmp_path, arguments, cause):
    result = drill(lab, *own_script(tmp_path, *arguments), "--steps", 10, code=1)
    assert not result["weights_equal"]
    assert cause in result["findings"][0]["message"]
