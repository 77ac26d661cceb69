"""A real job across real routers. `make test-drill` installs PyTorch and runs these.

Goodput is measured by the clock, so its targets are in `benchmarks/drill.py`.
"""

import shlex
import subprocess
import sys
import time

import psutil
import pytest
from helpers import STORED, command_line, documented, run_json, wait_for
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
    paft, restart = (drill(lab, *CUT, "--recovery", mode) for mode in ("paft", "restart"))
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


def tensors(count=8):
    import torch

    return {
        f"layer{n}": torch.randn(256, 1024, generator=torch.Generator().manual_seed(n))
        for n in range(count)
    }


def test_a_delta_is_smaller_in_proportion_and_restores_bit_for_bit(tmp_path):
    from superspine.lab.drill.job.checkpoints import Checkpointer

    sizes, live = [], tensors()
    saver = Checkpointer(tmp_path, lambda _step, size: sizes.append(size))
    saver.save(1, live)
    for step in (2, 3):
        live["layer0"] += 0.1
        live["layer5"] *= -1
        saver.save(step, live)
    expected = {name: tensor.numpy().tobytes() for name, tensor in live.items()}
    live["layer0"] += 1
    saver.wait()
    assert [size / sizes[0] for size in sizes[1:]] == pytest.approx([2 / 8] * 2, rel=0.01)
    assert len(list(tmp_path.glob("step-*"))) == 2

    restored = {name: tensor.zero_() for name, tensor in tensors().items()}
    assert Checkpointer(tmp_path).load(restored) == 3
    assert {name: tensor.numpy().tobytes() for name, tensor in restored.items()} == expected


def test_a_released_checkpoint_loads_whole():
    import torch

    from superspine.lab.drill.job.checkpoints import Checkpointer

    state = {"frozen": torch.zeros(2, 3), "trained": torch.zeros(4, dtype=torch.bfloat16)}
    assert Checkpointer(STORED / "v1/checkpoint").load(state) == 2
    assert state["frozen"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert state["trained"].tolist() == [2] * 4


WRITER = """
import itertools, pathlib, sys, torch
from superspine.lab.drill.job.checkpoints import Checkpointer
saver = Checkpointer(pathlib.Path(sys.argv[1]))
state = {name: torch.zeros(8_000_000) for name in "ab"}
for step in itertools.count(saver.load(state) + 1):
    saver.save(step, {name: tensor.fill_(step) for name, tensor in state.items()})
"""


def test_a_kill_in_mid_write_leaves_the_last_good_checkpoint(tmp_path):
    import torch

    from superspine.lab.drill.job.checkpoints import Checkpointer

    def half_written():
        parts = {path.parent for path in tmp_path.glob("step-*/*.distcp")} - torn
        return {part for part in parts if not (part / ".metadata").exists()}

    torn = set()
    for _ in range(10):
        with subprocess.Popen([sys.executable, "-c", WRITER, tmp_path]) as writer:
            wait_for((tmp_path / "latest.json").exists)
            while not half_written():
                assert writer.poll() is None
                time.sleep(0.001)
            writer.kill()
        torn |= half_written()
        state = {name: torch.zeros(8_000_000) for name in "ab"}
        step = Checkpointer(tmp_path).load(state)
        assert step > 0
        assert all((tensor == step).all() for tensor in state.values())
        if len(torn) >= 2:
            break
    assert len(torn) >= 2
