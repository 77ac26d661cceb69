"""Damaged copies of good files are read or refused with a finding: no traceback, and no hang."""

import faulthandler
import json
import os
import random
import re
import shutil

import pytest
from helpers import EXAMPLES, LONG, ROOT, STORED, example, planned, shared, unstudied
from ops.test_hosts import DCGM, DMESG, ETHTOOL, GOOD, MLXCONFIG, NVLINK, SMI

import superspine
from superspine.base.files import read_text
from superspine.ops.dimmer.cluster import open_cluster
from superspine.ops.hosts.health import judge_peers
from superspine.ops.hosts.hosts import read_hosts
from superspine.ops.rollout.journal import Header, Journal, Record
from superspine.ops.rollout.staging import Batch
from superspine.packets.setup import prepare
from superspine.packets.sweep import simulate_file
from superspine.platforms.lldp import parse_neighbours
from superspine.spec.catalog.accelerators import accelerators
from superspine.spec.catalog.load import built_in
from superspine.spec.document import read_document
from superspine.spec.inventory import read_inventory
from superspine.spec.nccl import read_nccl
from superspine.spec.variants import read_variants
from superspine.workload.goodput.trace import read_trace
from superspine.workload.model.hugging_face import read_config

pytestmark = pytest.mark.slow

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "100"))
HANG_S = 300
NASTY = [
    *[
        "",
        "0",
        "1",
        "3",
        "-1",
        "0.5",
        "1e400",
        "1e-400",
        "nan",
        "inf",
        "9" * 30,
        "9" * 5000,
        "٣",
        "²",
    ],
    *["null", "true", "[]", "{}", "[[1]]", '"x"', "{a: b}", "*x", "&x", "!!binary x", "<<", "? "],
    *["0%", "100%", "0s", "1ns", "0G", "0B", "0m", "1e9km", "1e30Tbps", "::/0", "0.0.0.0/0"],
    *['"', "'", ":", ",", "\n", "\t", "\0", "\x1b", "\u2028", "[" * 2000, "..", "/", "=1+1"],
]
KINDS = ["value"] * 5 + ["borrow", "drop", "repeat", "cut", "byte"]


def damaged(text, rng):
    kind, lines = rng.choice(KINDS), text.splitlines(keepends=True) or [""]
    values = list(re.finditer(r'[\w./%-]+(?![\w./%:-]|":)', text))
    if kind in ("value", "borrow") and values:
        old = rng.choice(values)
        new = rng.choice(NASTY) if kind == "value" else rng.choice(values)[0]
        return text[: old.start()] + new + text[old.end() :]
    if kind in ("drop", "repeat"):
        lines[rng.randrange(len(lines))] *= 2 if kind == "repeat" else 0
        return "".join(lines)
    at = rng.randint(0, len(text))
    if kind == "cut":
        return text[:at]
    return text[:at] + rng.randbytes(1).decode(errors="surrogateescape") + text[at:]


def fuzz(path, good, read):
    """The last file that was tried stays at `path`."""
    path.write_text(good)
    read(path)
    if path.suffix == ".yaml":
        good = re.sub(r"(?m)^# .*\n|  +# .*", "", good)
    for seed in range(ROUNDS):
        rng, text = random.Random(seed), good
        for _ in range(rng.choice([1, 1, 3])):
            text = damaged(text, rng)
        path.write_bytes(text.encode(errors="surrogateescape"))
        faulthandler.dump_traceback_later(HANG_S, exit=True)
        try:
            read(path)
        except superspine.InputError as error:
            assert error.findings
            assert all(found.message for found in error.findings)
        finally:
            faulthandler.cancel_dump_traceback_later()


def route(path, lock=None):
    return superspine.plan(path, lock=lock).ring_gbps


@pytest.fixture
def halls(tmp_path):
    return shutil.copytree(EXAMPLES / "brownfield", tmp_path / "halls")


@pytest.mark.parametrize("name", ["tiny", "campus"])
def test_regions(tmp_path, name):
    fuzz(tmp_path / "region.yaml", example(name).read_text(), route)


@pytest.mark.parametrize("name", ["region.yaml", "halls.csv"])
def test_existing_halls(halls, name):
    fuzz(halls / name, (halls / name).read_text(), lambda _: route(halls / "region.yaml"))


def test_locks(halls):
    good = (ROOT / "tests/stored/brownfield-v1.lock").read_text()
    fuzz(halls / "region.lock", good, lambda lock: route(halls / "region.yaml", lock))


JOB_SECTIONS = """
run: {runs: 2, duration: 2d, seed: 1}
faults: {mtbf: 500h, burstiness: 2, wide: 5%, repair_median: 2h, repair_mean: 4h}
spares: {domain: 8, active: 8, reserve: 30%, quarantine: 1h}
recovery: {mode: paft, stall: 1min, quorum: 50%}
checkpoint: {mode: async, interval: 10min, changed: 50%, near: 1T}
sync: {slack: 2%, in_flight: 8MB}
"""


def test_jobs(tmp_path):
    good = example("jobs/small-job").read_text() + JOB_SECTIONS
    fuzz(tmp_path / "job.yaml", good, superspine.train)


EXTREMES = ["0.000000001", "1e18", *(["0.000000000001", "0.0001", "1e9"] if LONG else [])]


def quantities(value, path=()):
    """The path of each number in a file, and its unit."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from quantities(inner, (*path, str(key)))
    elif number := re.fullmatch(r"[\d.]+ ?([A-Za-z%]*|:1)", value):
        yield ".".join(path), number[1]


def plan_one(path, setting):
    plan = unstudied(path, setting)
    return plan.findings, plan.bom()


def train_one(path, setting):
    return superspine.train(path, set=setting)


def power_one(path, setting):
    return superspine.power(path, planned("tiny"), set=setting)


def simulate_one(path, setting):
    return simulate_file(path, ["vary=", setting], most_hops=1e6)


def crashes(path, use, data):
    for key, unit in quantities(data):
        for number in EXTREMES:
            try:
                use(path, f"{key}={number}{unit}")
            except superspine.InputError as error:
                assert error.findings
            except Exception as error:
                yield f"{key}={number}{unit}: {error!r}"


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("region", plan_one),
        ("job", train_one),
        ("job", power_one),
        ("scenario", simulate_one),
        ("scenario-tree", simulate_one),
    ],
)
def test_each_number_at_its_extremes(name, use):
    path = STORED / f"v1/{name}.yaml"
    written = read_document(path).data
    used = {key: written[key] for key in written if (key == "power") == (use is power_one)}
    assert not list(crashes(path, use, used))


def test_each_figure_of_the_hardware_at_its_extremes():
    used = {"gpus": "gb300", "chips": "jericho3", "switches": "arista-7804r4", "optics": "FR4"}
    catalog = {kind: {name: built_in()[kind][name]} for kind, name in used.items()}
    catalog["fibre"] = built_in()["fibre"]
    assert not list(crashes(example("tiny"), plan_one, {"catalog": catalog}))
    figures = {
        "hardware": accelerators().gpus["gb300"].figures,
        "efficiency": accelerators().generations["blackwell-ultra"].figures,
    }
    assert not list(crashes(STORED / "v1/job.yaml", train_one, figures))


def test_model_configs(tmp_path):
    good = shared("data/models/deepseek-ai--DeepSeek-V3.json").read_text()
    fuzz(tmp_path / "config.json", good, read_config)


@pytest.mark.parametrize("name", ["headroom", "balancing", "shared-buffer"])
def test_scenarios(tmp_path, name):
    good = example(f"packets/{name}").read_text()
    fuzz(
        tmp_path / "scenario.yaml",
        good,
        lambda path: prepare(read_variants(path, ["vary="], ())[0], 1e8),
    )


def test_inventories(tmp_path):
    fuzz(tmp_path / "inventory.yaml", example("operations/inventory").read_text(), read_inventory)


def test_dimmer_files(tmp_path, monkeypatch):
    monkeypatch.setenv("SUPERSPINE_PASSWORD", "x")
    fuzz(tmp_path / "dimmer.yaml", example("operations/dimmer").read_text(), open_cluster)


def test_journals(tmp_path):
    path = tmp_path / "journal"
    journal = Journal.start(
        path, Header(fingerprint="f", batches=[Batch("canary", ("r",), True, 1.0, None)])
    )
    journal.add(Record(event="begun", batch=0, configs={"a": "router bgp 1"}))
    fuzz(path, path.read_text(), Journal.read)


def test_fault_traces(tmp_path):
    events = json.loads(shared("data/faults/infinitehbd_fault_trace.json").read_text())
    fuzz(tmp_path / "trace.json", json.dumps(events[:12], indent=1), read_trace)


@pytest.mark.parametrize("name", ["01_a100x8_allreduce_old", "05_h100x16_efa_tagged"])
def test_nccl_logs(tmp_path, name):
    fuzz(tmp_path / "log.txt", shared(f"data/nccl/{name}.txt").read_text(), read_nccl)


def parsing(parse):
    return lambda path: parse(read_text(path, 10**7), str(path))


def test_lldp_output(tmp_path):
    for sample in sorted(shared("data/samples").glob("lldpctl_*")):
        fuzz(tmp_path / "lldp.txt", sample.read_text(), parsing(parse_neighbours))


@pytest.mark.parametrize(
    "real", [None, "a100.q-x.xml", "h100-590.csv.txt", "h100-590.table.txt", "a100.nvlink-s.txt"]
)
def test_host_dumps(tmp_path, real):
    good = (MLXCONFIG + ETHTOOL + SMI + NVLINK).format(**GOOD) + DMESG + DCGM
    if real:
        good = shared(f"data/hosts/{real}").read_text()
    fuzz(tmp_path / "host.txt", good, lambda path: judge_peers(read_hosts([path])))
