"""The public checkpointer. `make test-drill` installs PyTorch and runs these."""

import glob
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter

import psutil
import pytest
from helpers import EXAMPLES, STORED
from surface import assert_kept, name_facts, signature_facts

from superspine import MachineError

pytestmark = pytest.mark.drill


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


@pytest.fixture
def saver():
    from superspine.checkpoints import Checkpointer

    return Checkpointer


def bits(torch, value):
    """So that NaN equals NaN, and -0 is not 0."""
    if isinstance(value, torch.Tensor):
        raw = value.detach().flatten().clone(memory_format=torch.contiguous_format)
        return value.dtype, value.shape, raw.view(torch.uint8).tolist() if raw.numel() else []
    if isinstance(value, dict):
        return {key: bits(torch, own) for key, own in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(bits(torch, own) for own in value)
    return value


def test_any_bits_of_any_type_come_back_through_whole_copies_and_deltas(tmp_path, torch, saver):
    kinds = [torch.bfloat16, torch.float16, torch.float32, torch.float64, torch.complex128]
    kinds += [torch.float8_e4m3fn, torch.uint8, torch.int64]
    raw = {str(kind): torch.randint(256, (4096,), dtype=torch.uint8) for kind in kinds}
    state = {str(kind): raw[str(kind)].view(kind) for kind in kinds}
    state["odd"] = {
        0: [torch.tensor(-0.0), torch.empty(0, 3), torch.rand(3, 5).T, torch.rand(9)[::2] > 0.5],
        "0": [torch.nn.Parameter(torch.rand(2))],
        "plain": {"betas": (0.9, 0.95), "fused": None, "lr": 1e-300, "name": "é", "on": True},
    }
    writer = saver(str(tmp_path / "new/folder"))
    for step in (1, 2, 3):
        writer.save(step, state)
        expected = bits(torch, state)
        # Any byte may change by any amount, and does so while the save is under way.
        for own in raw.values():
            own[torch.randint(4096, (200,))] = torch.randint(256, (200,), dtype=torch.uint8)
        writer.wait()
        restored = {}
        assert saver(tmp_path / "new/folder").load(restored) == step
        assert bits(torch, restored) == expected
    entries = json.loads((tmp_path / "new/folder/latest.json").read_text())["tensors"]
    assert all(entries[str(kind)]["delta"] for kind in kinds)


def test_a_delta_is_kept_only_while_it_pays(tmp_path, torch, saver):
    sizes, weights = [], torch.randn(200_000)
    state = {"frozen": torch.randn(200_000), "weights": weights}
    writer = saver(tmp_path, lambda _step, size: sizes.append(size / weights.nbytes))
    for step, change in enumerate((0, 1e-5, 1e-5, 100, 0), 1):
        weights += change * torch.randn(200_000)
        writer.save(step, state)
    writer.wait()
    assert 1.5 < sizes[0] < 1.8
    assert 0.2 < sizes[1] < sizes[2] < 0.5
    assert (sizes[3], sizes[4]) == (pytest.approx(sizes[0] / 2, rel=0.02), 0)
    assert len(list(tmp_path.glob("step-*/*"))) == 2

    plain = saver(tmp_path, lambda _step, size: sizes.append(size / weights.nbytes), deltas=False)
    for step in (6, 7):
        weights += 1e-5
        plain.save(step, state)
    plain.wait()
    assert sizes[-1] == pytest.approx(sizes[3], rel=0.02)


def test_two_writers_that_take_turns_never_use_a_lost_base(tmp_path, torch, saver):
    writers, weights = [saver(tmp_path), saver(tmp_path)], torch.randn(10_000)
    for step, writer in enumerate((0, 1, 0, 0, 1, 1), 1):
        weights += 1e-5
        writers[writer].save(step, {"weights": weights})
        writers[writer].wait()
        state = {"weights": torch.zeros(10_000)}
        assert saver(tmp_path).load(state) == step
        assert torch.equal(state["weights"], weights)


def test_what_does_not_fit_or_is_damaged_changes_nothing(tmp_path, torch, saver):
    writer, first = saver(tmp_path), torch.zeros(3)
    assert writer.load({"a": first}) == 0
    with pytest.raises(TypeError, match="b/0, which is a set"):
        writer.save(1, {"b": [set()]})
    writer.save(1, {"a": torch.ones(3), "b": torch.rand(999)})
    for other in ({"b": torch.zeros(9)}, {"b": torch.zeros(999).double()}, {"c": torch.zeros(1)}):
        with pytest.raises(ValueError, match="checkpoint"):
            writer.load({"a": first} | other)
    (file,) = tmp_path.glob("step-*/1.zst")
    good = file.read_bytes()
    for damaged in (good[:-9], good[:99] + bytes([good[99] ^ 1]) + good[100:], b""):
        file.write_bytes(damaged)
        with pytest.raises(MachineError, match="damaged"):
            writer.load({"a": first})
    assert not first.any()


def test_tensors_in_lists_are_filled_in_place(tmp_path, torch, saver):
    writer, weights = saver(tmp_path), torch.nn.Parameter(torch.zeros(2))
    writer.save(5, {"all": [(torch.ones(2), 7)], "milestones": Counter([3, 3])})
    state = {"all": [(weights, 0)]}
    assert writer.load(state) == 5
    assert (weights.tolist(), state["all"][0][1]) == ([1, 1], 7)
    assert list(state["milestones"].elements()) == [3, 3]
    with pytest.raises(ValueError, match="another length"):
        writer.load({"all": [weights, weights]})


def test_a_save_mends_damage_and_leaves_other_files(tmp_path, torch, saver):
    state, mine = {"frozen": torch.rand(99)}, tmp_path / "step-1000-20270102/model.pt"
    mine.parent.mkdir()
    mine.touch()
    for step in (1, 2):
        for file in tmp_path.glob("step-*/*.zst"):
            file.write_bytes(file.read_bytes()[:-1])
        writer = saver(tmp_path)
        writer.save(step, state)
        assert writer.load({}) == step
    assert mine.exists()


def test_a_released_checkpoint_loads_whole_and_can_be_saved_over(tmp_path, torch, saver):
    state = {"frozen": torch.zeros(2, 3), "trained": torch.zeros(4, dtype=torch.bfloat16)}
    assert saver(STORED / "v1/checkpoint").load(state) == 2
    assert state["frozen"].tolist() == [[0, 1, 2], [3, 4, 5]]
    assert state["trained"].tolist() == [2] * 4

    writer, restored = saver(shutil.copytree(STORED / "v1/checkpoint", tmp_path / "copy")), {}
    writer.save(3, state)
    assert writer.load(restored) == 3
    assert bits(torch, restored) == bits(torch, state)


def test_a_released_checkpoint_of_version_2_loads_with_its_deltas(torch, saver):
    restored = {}
    assert saver(STORED / "v2/checkpoint").load(restored) == 2
    trained = torch.arange(4096, dtype=torch.float32) * 1.37
    trained[7] = -1
    expected = {"frozen": torch.arange(6).reshape(2, 3), "trained": trained, "lr": [0.5, None]}
    assert bits(torch, restored) == bits(torch, expected)
    assert_kept(
        "checkpointer", [*signature_facts("new", saver), *name_facts("Checkpointer", saver)]
    )


ALONE = """
ip link set lo up
hostname localhost
export TORCHFT_LIGHTHOUSE=http://localhost:29510 TORCHFT_USE_OTEL=false GLOO_SOCKET_IFNAME=lo
"$BIN"/torchft_lighthouse --min_replicas 1 --quorum_tick_ms 10 2>/dev/null &
trap "kill $!" EXIT
"$BIN"/torchrun --standalone "$0"
"""


def example_run(folder):
    """Under torchrun, in a network of its own."""
    settings = {"SUPERSPINE_STEPS": "60", "SUPERSPINE_CHECKPOINT_EVERY": "2", "no_proxy": "*"}
    settings |= {"SUPERSPINE_CHECKPOINTS": str(folder), "BIN": os.path.dirname(sys.executable)}  # noqa: PTH120
    command = ["unshare", "-rnu", "sh", "-ec", ALONE, EXAMPLES / "scripts/train.py"]
    return psutil.Popen(command, env=os.environ | settings, stderr=subprocess.DEVNULL)


def test_the_example_restores_bit_for_bit_after_a_kill_in_mid_write(tmp_path, torch, saver):
    folder, old = tmp_path / "killed", set()

    def saved_step():
        manifest = folder / "latest.json"
        return json.loads(manifest.read_text())["step"] if manifest.exists() else 0

    def half_written():
        # Unlike Path.glob, this outlives a folder that the writer clears away meanwhile.
        files = glob.glob("step-*/*", root_dir=folder)  # noqa: PTH207
        parts = {(folder / name).parent for name in files} - old
        return {part for part in parts if int(part.name.split("-")[1]) > saved_step()}

    for after in (10, 30):
        run = example_run(folder)
        while True:
            assert run.poll() is None
            time.sleep(0.001)
            if saved_step() >= after and half_written():
                family = run.children(recursive=True)
                (worker,) = (own for own in family if "-u" in own.cmdline())
                worker.suspend()
                while worker.status() != psutil.STATUS_STOPPED:
                    time.sleep(0.001)
                if half_written():
                    break
                worker.resume()
        worker.kill()
        assert run.wait(60) != 0
        old |= half_written()
    assert len(old) == 2

    states = {"killed": {}, "whole": {}}
    for name, state in states.items():
        assert example_run(tmp_path / name).wait(300) == 0
        assert saver(tmp_path / name).load(state) == 60
    assert states["whole"]["optimizer"]["state"][0]["exp_avg"].any()
    assert bits(torch, states["killed"]) == bits(torch, states["whole"])
    assert not any(part.exists() for part in old)
