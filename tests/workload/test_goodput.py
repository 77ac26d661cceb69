"""The goodput simulation against published figures and closed forms."""

import math

import numpy as np
import pytest
from helpers import EXAMPLES, planned, shared

import superspine
from superspine.spec.job_file import read_job
from superspine.workload.goodput.estimate import load_trace, simulate_goodput
from superspine.workload.goodput.faults import NetworkFault, draw_faults
from superspine.workload.goodput.trace import read_trace
from superspine.workload.step.workload import make_workload

LARGE = EXAMPLES / "jobs/llama-405b.yaml"
PLAIN = ["faults.burstiness=1", "spares.reserve=100%", "spares.swap=0s"]


def workload(*settings):
    return make_workload(read_job(LARGE, settings))


def goodput(*settings, **options):
    own = workload(*settings)
    result = simulate_goodput(own, 5, load_trace(own), **options)
    assert result.share + sum(result.lost.values()) == pytest.approx(1, abs=1e-9)
    return result


def test_racks():
    result = superspine.train(LARGE)
    assert (result.racks, result.gpus_provisioned) == (523, 37_656)
    runs = result.to_json()["simulation"]
    assert runs["low"] < result.goodput < runs["high"]
    assert runs["mtbi_gpu_hours"] == pytest.approx(47_000, rel=0.05)
    best = result.to_json()["changes"][0]
    assert superspine.train(LARGE, set=best["set"]).goodput == best["goodput"] > result.goodput


@pytest.mark.parametrize(("mode", "published"), [("restart", 0.44), ("paft", 0.80)])
def test_the_ft_hsdp_paper(mode, published):
    result = superspine.train(EXAMPLES / "jobs/ft-hsdp.yaml", set={"recovery.mode": mode})
    assert result.goodput == pytest.approx(published, abs=0.005)


def daly(interval_s, block_s, restart_s, mean_s):
    """His exact model for Poisson faults, which may also strike during a restart."""
    return (
        interval_s
        / mean_s
        / math.exp(restart_s / mean_s)
        / math.expm1((interval_s + block_s) / mean_s)
    )


@pytest.mark.parametrize("interval", ["best", "2min", "1h"])
def test_it_agrees_with_young_and_daly(interval):
    settings = [
        "recovery={mode: restart, restart: 10min}",
        "checkpoint.mode=blocking",
        "run.runs=200",
    ]
    result = goodput(*PLAIN, *settings, f"checkpoint.interval={interval}")
    own, mean_s = result.checkpoints, 47_000 * 3600 / 32_768
    assert result.share == pytest.approx(daly(own.interval_s, own.block_s, 600, mean_s), abs=0.003)
    assert own.best_interval_s == pytest.approx(math.sqrt(2 * own.block_s * mean_s), rel=0.06)
    searched = max(range(60, 7200), key=lambda length_s: daly(length_s, own.block_s, 600, mean_s))
    assert own.best_interval_s == pytest.approx(searched, rel=0.01)


def test_the_interval_covers_the_truth_19_times_in_20():
    settings = [*PLAIN, "recovery={mode: restart, restart: 10min}", "checkpoint.interval=0s"]
    truth = math.exp(-600 / (47_000 * 3600 / 32_768))
    results = [goodput(*settings, f"run={{seed: {seed}, runs: 8}}") for seed in range(100)]
    assert 88 <= sum(result.low <= truth <= result.high for result in results) < 100


def test_drawn_faults_have_the_asked_rate_bursts_and_repairs():
    faults = draw_faults(workload("run.duration=3000d", "faults.burst=1min"), 0, None, ())
    daily = np.bincount((faults["time_s"] // 86_400).astype(int))
    assert daily.mean() == pytest.approx(24 * 32_768 / 47_000, rel=0.03)
    assert daily.var() / daily.mean() == pytest.approx(3.4, rel=0.1)
    assert np.median(faults["repair_s"]) == pytest.approx(20 * 3600, rel=0.05)
    assert faults["repair_s"].mean() == pytest.approx(133 * 3600, rel=0.15)


def test_sparing():
    in_rack, none = goodput(), goodput("spares.active=72")
    hosts = goodput("spares={domain: 8, reserve: 1%}")
    assert in_rack.lost["no_spare"] < 0.001 < 0.1 < none.lost["no_spare"]
    assert in_rack.reserve_domains_needed < none.reserve_domains_needed
    assert hosts.share < in_rack.share
    enough = hosts.reserve_domains_needed / 4096
    assert goodput(f"spares={{domain: 8, reserve: {1.3 * enough:.2%}}}").lost["no_spare"] == 0


@pytest.mark.parametrize(
    ("cure", "spared"),
    [
        ("spares.quarantine=12h", 0.1 * (1 - 1 / math.e) * 373 / 436),
        ("spares.screening=100%", 0.15 * 373 / 436),
        ("spares.retirement=50%", 0.5 * 89 / 436),
        ("spares.nvlink_mended=100%", 17 / 436),
    ],
)
def test_each_cure_spares_its_share_of_interruptions(cure, spared):
    before, after = goodput(*PLAIN), goodput(*PLAIN, cure)
    assert 1 - after.interruptions / before.interruptions == pytest.approx(spared, abs=0.008)


def test_checkpoints():
    restart = "recovery.mode=restart"
    blocking = goodput(restart, "checkpoint.mode=blocking")
    delta = goodput(restart, "checkpoint={mode: blocking, changed: 10%}")
    assert delta.checkpoints.size_bytes == pytest.approx(blocking.checkpoints.size_bytes / 10)
    packed = goodput(restart, "checkpoint={mode: blocking, packing: delta}")
    assert packed.checkpoints.size_bytes == pytest.approx(0.73 * blocking.checkpoints.size_bytes)
    assert blocking.share < packed.share < delta.share
    assert blocking.share < delta.share
    assert blocking.share < goodput(restart).share < goodput().share


def test_network_faults_slow_or_stop_the_job():
    calm = ["faults.mtbf=1e9y", "checkpoint.interval=0s", "run.runs=400"]
    halving = NetworkFault(1 / 86_400, 1800, 0.5, False)
    assert goodput(*calm, network=[halving]).lost["network"] == pytest.approx(0.5 / 48, rel=0.05)
    cut = goodput(*calm, network=[NetworkFault(1 / 86_400, 1800, 0, True)])
    assert cut.lost["network"] + cut.lost["restarts"] == pytest.approx(1 / 48, rel=0.05)
    assert cut.interruptions == pytest.approx(30, rel=0.05)

    fragile = planned("tiny", "availability.rates.power={mtbf: 30d, repair: 1d}")
    small = EXAMPLES / "jobs/small-job.yaml"
    lost = [
        superspine.train(small, plan).to_json()["simulation"]["lost"]
        for plan in (planned("tiny"), fragile)
    ]
    assert lost[0]["network"] < 0.002 < 0.02 < lost[1]["network"]


def test_the_infinitehbd_trace_replays():
    path = shared("data/faults/infinitehbd_fault_trace.json")
    settings = [f"faults.trace={path}", "gpu=h100", "gpus=3200", "global_batch=3200"]
    settings += ["parallel={tp: 8, pp: 8}", "run.duration=349d", "spares.reserve=20%"]
    with pytest.raises(superspine.InputError, match="at least the 231"):
        goodput(*settings)
    settings.append("faults.trace_hosts=400")
    result = goodput(*settings)
    assert result.interruptions == pytest.approx(584, abs=1)
    # At worst, 8.75% of its 400 servers were down.
    assert result.reserve_domains_needed == pytest.approx(35, abs=2)
    assert goodput(*settings, "gpus=12800", "global_batch=12800").interruptions == pytest.approx(
        4 * 584, abs=4
    )


def test_a_trace_from_a_sheet(tmp_path):
    (tmp_path / "t.csv").write_text("Host;Start;Repair\nn1;1h;2h\nn2;9h;1h\n")
    settings = [f"faults={{trace: {tmp_path}/t.csv, trace_hosts: 4096}}", "run.duration=10h"]
    assert goodput(*settings).interruptions == 2


def test_a_sheet_of_faults_may_have_dates(tmp_path):
    path = tmp_path / "faults.csv"
    path.write_text("host,start,repair\na,2026-01-02 10:00,4h\nb,2026-01-01T10:00Z,1h\n")
    assert read_trace(path).time_s.tolist() == [86_400, 0]
    path.write_text("host,start,repair\na,01/02/2026,4h\n")
    with pytest.raises(superspine.InputError, match=r"faults.csv:2.*year first"):
        read_trace(path)
