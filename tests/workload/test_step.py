"""Models, step times, placement and demand."""

import json
import math
import random
import re
import runpy
import shutil
from dataclasses import astuple
from statistics import median

import pytest
from helpers import (
    EXAMPLES,
    ROOT,
    edited,
    example,
    finding,
    planned,
    run,
    run_json,
    shared,
    study_of,
)

import superspine
from superspine.lab.shrink import shrink
from superspine.spec.job_file import read_job
from superspine.workload.step.layers import Layers
from superspine.workload.step.timing import estimate_step
from superspine.workload.step.workload import make_workload

SMALL, LARGE = (EXAMPLES / f"jobs/{name}.yaml" for name in ("small-job", "llama-405b"))
QUICK = ["run={duration: 2d, runs: 2}"]


def step(path, *settings):
    return estimate_step(make_workload(read_job(path, settings)))


@pytest.mark.slow
def test_step_times_against_published_runs():
    script = runpy.run_path(str(ROOT / "benchmarks/step_time.py"))
    runs, more, unseen = script["read_all"](shared("data/step_time.csv"))
    errors = list(zip(runs, map(abs, script["left_out_errors"](runs, more)), strict=True))
    assert median(error for run, error in errors if not run.has_experts) <= 0.08
    # With the four DeepSeek runs that their source calls untuned, it is 35%: see docs/training.md.
    assert median(error for run, error in errors if run.has_experts and run.sound) <= 0.25
    assert median(abs(script["error"](run)) for run in unseen) <= 0.10
    refitted = script["fit"](runs + more)
    for own in runs:
        assert script["error"](own) == pytest.approx(script["error"](own, refitted), abs=0.01)


def test_each_part_of_a_step_answers_to_its_cause():
    base = step(LARGE)
    assert step(LARGE, "parallel.vp=2").bubble_s == pytest.approx(2 * base.bubble_s, rel=0.02)
    assert step(LARGE, "recompute=full").compute_s == pytest.approx(
        base.compute_s * 4 / 3, rel=0.02
    )
    assert step(LARGE, "hardware.nvlink=0.9T").tensor_s > 4 * base.tensor_s
    assert step(LARGE, "hardware.link=10G").gradient_s > 10 * base.gradient_s
    alone = step(SMALL, "gpus=1", "parallel.tp=1")
    assert alone.total_s == alone.compute_s + alone.optimizer_s
    # No GPU beats its peak: 6 FLOP for each parameter and token.
    assert alone.total_s > 6 * 7.5e9 * 96 * 8192 / 2450e12


def test_one_micro_batch_keeps_one_stage_in_eight_busy():
    layout = ["gpus=64", "parallel={tp: 8, pp: 8, vp: 16}", "global_batch=1"]
    result = superspine.train(LARGE, set=[*layout, *QUICK]).to_json()
    assert 0.1 < result["step"]["compute_s"] / result["step_time_s"] <= 1 / 8
    # There is nothing to interleave it with.
    plain = step(LARGE, *layout, "parallel.vp=1")
    assert result["step_time_s"] == pytest.approx(plain.total_s, rel=0.03)


def random_layout(rng):
    stages, chunks = rng.choice([1, 2, 3, 4, 8, 16]), rng.choice([1, 1, 2, 4, 7])
    tp, dp = rng.choice([1, 2, 8]), rng.choice([1, 3])
    model = {
        "layers": max(stages * chunks + rng.choice([-2, 0, 0, 1, rng.randint(2, 40)]), 1),
        "hidden": rng.choice([1024, 8192]),
        "ffn": rng.choice([4096, 28672]),
        "heads": 16,
        "vocab": rng.choice([1000, 256_000]),
        "experts": rng.choice([0, 0, 8]),
    }
    micro_batches = rng.choice([1, 2, rng.randint(1, 2 * stages), stages, 8 * stages])
    return [
        f"model={json.dumps(model)}",
        f"parallel={{tp: {tp}, pp: {stages}, vp: {chunks}}}",
        f"gpus={tp * stages * dp}",
        f"global_batch={dp * micro_batches}",
        f"recompute={rng.choice(['none', 'selective', 'full'])}",
    ]


def test_no_step_beats_its_critical_path_or_what_its_schedule_allows():
    for seed in range(400):
        layout = random_layout(random.Random(seed))
        workload = make_workload(read_job(SMALL, layout))
        parts, layers = estimate_step(workload), Layers(workload)
        stages, chunks = workload.job.parallel.pp, workload.job.parallel.vp
        micro_batches = workload.job.global_batch // workload.job.dp
        layer_s = layers.mean.total_s
        path_s = workload.model.layers * layer_s + layers.output_s
        pipeline_s = parts.total_s - parts.gradient_s - parts.optimizer_s
        busy_share = 1 - parts.bubble_s / pipeline_s

        assert min(astuple(parts)) >= 0, layout
        assert pipeline_s >= path_s * (1 - 1e-9), layout
        assert pipeline_s >= micro_batches * path_s / stages * (1 - 1e-9), layout
        assert busy_share <= micro_batches / stages + 1e-9, layout
        # The last stage waits for the first micro-batch to cross one chunk of each other stage.
        waiting_s = (stages - 1) * (workload.model.layers // stages) * layer_s / chunks
        assert parts.bubble_s >= waiting_s * (1 - 1e-9), layout
        # Nor is it slower than plain stages, each as slow as the slowest can be.
        slowest_s = math.ceil(workload.model.layers / stages) * layer_s + layers.output_s
        slowest_s += parts.pipeline_s / micro_batches
        assert pipeline_s <= (micro_batches + stages - 1) * slowest_s * (1 + 1e-9), layout


def test_calibration(tmp_path):
    assert superspine.train(LARGE, set=["calibrate.step=9s", *QUICK]).step_time_s == pytest.approx(
        9
    )
    for log, gpu, told in [
        ("06_h100x8_allreduce", "h100", "nvlink is 100%"),
        ("04_a100x16_efa_info_noise", "a100", "network is 22%"),
    ]:
        settings = [f"calibrate.nccl={shared(f'data/nccl/{log}.txt')}", f"gpu={gpu}", *QUICK]
        fitted, plain = (superspine.train(SMALL, set=own) for own in (settings, settings[1:]))
        assert told in finding(fitted, "calibrated").message
        assert (fitted.step_time_s < plain.step_time_s) == (gpu == "h100")


def calibrated_on(tmp_path, text, *settings):
    (tmp_path / "log").write_text(text)
    return superspine.train(SMALL, set=[f"calibrate.nccl={tmp_path / 'log'}", *settings, *QUICK])


def test_only_a_log_of_a_known_collective_and_size_calibrates(tmp_path):
    def log(name):
        return shared(name).read_text()

    whole = log("data/nccl/04_a100x16_efa_info_noise.txt")
    halved = "\n".join(line for line in whole.split("\n") if not re.search(r"Rank +1\d ", line))
    # A wrong bus bandwidth, in a large row that is not the largest.
    odd_row = re.sub(r"( 134217728 .*? sum +(?:-1 +)?\S+ +\S+ +)\S+", r"\g<1>1.00", whole)
    gathered = log("data/nccl/02_a100x8_allgather_old.txt")
    for text, cause in [
        (log("faults/nccl-unnamed/logs/alltoall.log"), "does not name its collective"),
        (gathered, "does not name its collective"),
        (f"# Collective test starting: broadcast_perf\n{gathered}", "is of broadcast"),
        (log("data/nccl/05_h100x16_efa_tagged.txt"), "lists 0 ranks"),
        (halved, "lists 10 ranks"),
        (odd_row, "lists 16 ranks"),
        (whole.replace("values : 0 OK", "values : 3 FAILED"), "failed"),
    ]:
        with pytest.raises(superspine.InputError, match=f"log:\\d+: error: .*{cause}"):
            calibrated_on(tmp_path, text)
    stated = calibrated_on(tmp_path, gathered, "gpu=a100", "calibrate.collective=all_gather")
    assert "nvlink is 74%" in finding(stated, "calibrated").message
    assert not finding(stated, "other-gpu")
    assert finding(calibrated_on(tmp_path, whole), "other-gpu").severity == "warning"
    many = calibrated_on(tmp_path, log("data/nccl/09_h100x80_many_collectives.txt"), "gpu=h100")
    assert "80 x" in finding(many, "calibrated").message


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("gpus=25", "tp x cp x pp = 2 does not divide the 25 GPUs"),
        ("parallel.tp=3", "tp = 3 does not divide the 32 heads"),
        ("global_batch=100", "dp x micro_batch = 12 does not divide"),
        ("parallel.ep=2", "the model has no experts"),
        ("parallel={pp: 12, vp: 4}", "48 stages are more than 32 layers"),
        ("parallel.replica=5", "a replica of 5 does not divide"),
        ("gpu=h300", "no figures are known for the GPU 'h300'"),
        ("across=pipeline", "with pp = 1 there are no stages"),
        ("sync.overlap=2", "sync.overlap is above sync.every"),
        ("sync.compression=50%", "Write 2 to halve"),
        ("tokens=15", "fewer than the 786,432 of one step"),
        ("model=meta-llama/Llama-3.1-8B", "Nothing is fetched"),
        ("sync.compression=0.5", "sync.compression"),
        ("tokens=15TB", "'TB' is not a unit of tokens"),
        ("stragglers.speed=0%", "stragglers.speed"),
        ("calibrate={step: 1s, compute: 2}", "both set the scale of compute"),
        ("precision=fp4", "Did you mean"),
        ("efficiency.matmul=50%", "unknown key 'efficiency.matmul'"),
        ("faults.mtbf=1s", "too many to simulate"),
        ("calibrate.step=1h", "too far from the model's"),
    ],
)
def test_impossible_jobs_are_refused(setting, cause):
    with pytest.raises(superspine.InputError) as caught:
        superspine.train(SMALL, set=setting)
    assert cause in str(caught.value)


@pytest.mark.slow
def test_a_job_that_does_not_fit_in_memory_gets_a_step_and_no_promise(tmp_path):
    words = ["train", LARGE, "--set=gpu=h100", "--set=tokens=15T", "--set", QUICK[0]]
    result = run_json(*words, "--out", tmp_path)
    assert result["step_time_s"] > 0
    assert (result["fits"], result["days"]) == (False, None)
    assert [found["code"] for found in result["findings"]] == ["memory"]
    for text in (run(*words).stdout, (tmp_path / "training.html").read_text()):
        assert f"{result['goodput']:.1%}" not in text
        assert "is given" in text


def test_replicas_too_small_for_their_state_are_told():
    settings = ["parallel={sharding: fsdp}", "recompute=full", "gpus=16384", *QUICK]
    assert (
        "replicas of 1 GPU"
        in finding(superspine.train(LARGE, set=settings), "small-replica").message
    )
    result = superspine.train(LARGE, set=[*settings, "parallel.replica=512"])
    assert [own.code for own in result.findings] == ["uncertain"]
    assert "hide behind 100% of the step" in result.findings[0].message


def test_an_h200_is_an_h100_with_more_and_faster_memory():
    old, new = (superspine.train(SMALL, set=[f"gpu={gpu}", *QUICK]) for gpu in ("h100", "h200"))
    assert 0.85 * old.step_time_s < new.step_time_s < old.step_time_s
    assert new.to_json()["memory"]["hbm_bytes"] == 141e9


@pytest.mark.parametrize("tokens", ["15T", "15 trillion", "15e12", "15000B", "15,000,000,000,000"])
def test_days_to_finish(tokens):
    result = superspine.train(SMALL, set=[f"tokens={tokens}", *QUICK])
    steps = 15e12 / (96 * 8192)
    assert result.days == pytest.approx(steps * result.step_time_s / result.goodput / 86_400)


def test_replicas_stay_whole_inside_fabrics():
    def placed(*settings):
        result = superspine.train(SMALL, planned("tiny"), set=[*settings, *QUICK]).to_json()
        return [row["gpus"] for row in result["placement"]], result["ring_gbps_needed"]

    assert placed()[0] == [8, 8, 8]
    assert placed("placement=pack")[0] == [14, 10]
    assert placed("placement=pack", "gpus=8") == ([8], 0)
    with pytest.raises(superspine.InputError, match="a replica of 24 GPUs fits in no fabric"):
        placed("parallel={tp: 8, pp: 3}")
    with pytest.raises(superspine.InputError, match="hold 3 whole replicas of 12 GPUs, not 4"):
        placed("parallel={tp: 4, pp: 3}", "gpus=48")


@pytest.mark.slow
def test_a_region_is_sized_by_its_job(tmp_path, few_pairs):
    shutil.copy(SMALL, tmp_path / "job.yaml")
    plan = superspine.plan(edited(tmp_path, "tiny", ("ring: 3Tbps", "job: job.yaml")))
    trained = superspine.train(SMALL, plan, set=QUICK)
    needed_gbps = plan.whatif().demand_gbps
    assert needed_gbps == pytest.approx(trained.ring_gbps_needed, rel=1e-5)
    assert finding(plan, "job-demand")
    roomy = superspine.train(SMALL, plan, set=[*QUICK, "sync.in_flight=1GB"])
    assert finding(trained, "in-flight")
    assert not finding(roomy, "in-flight")

    points = [p for p in trained.to_json()["step_by_ring"] if p["length_m"] == 1000]
    at_need = min(points, key=lambda point: abs(point["ring_gbps"] - needed_gbps))
    alone_s = step(SMALL).total_s
    assert at_need["step_time_s"] == pytest.approx(1.01 * alone_s, rel=1e-4)
    assert at_need["in_flight_bytes"] == pytest.approx(needed_gbps * 1e9 / 8 * 10e-6, rel=1e-4)
    # Far below the need, the step is the time to send 2 (n - 1) / n of the gradients.
    sending_s = 2 * 2 / 3 * 2 * trained.parameters * 8 / points[0]["ring_gbps"] / 1e9
    assert sending_s < points[0]["step_time_s"] < sending_s + alone_s


def test_a_better_ring_order_is_suggested(tmp_path):
    sites = {name: f"{{fabrics: {{f{name}: {{type: mini, distance: 9m}}}}}}" for name in "prqs"}
    spans = ", ".join(
        f"{{between: [{a}, {b}], distance: 1km}}" for a, b in ("pq", "qr", "rs", "sp")
    )
    written = ", ".join(f"{name}: {site}" for name, site in sites.items())
    region = edited(tmp_path, "tiny", ("hub-spoke", "ring"))
    plan = superspine.plan(
        region, set=[f"sites={{{written}}}", f"backbone={{topology: ring, spans: [{spans}]}}"]
    )
    found = finding(superspine.train(SMALL, plan, set=QUICK), "ring-order")
    assert found.message == "the ring crosses 6 spans as written, and 4 would do"
    assert "p, q, r, s" in found.hint


@pytest.mark.slow
def test_whatif_gives_a_failures_cost(tmp_path):
    hungry = tmp_path / "job.yaml"
    hungry.write_text(
        SMALL.read_text().replace("sequence: 8192", "sequence: 512\nsync: {in_flight: 1GB}")
    )
    slower = run_json("whatif", example("tiny"), "--job", hungry, "--fail", "plane:hub/1")["job"]
    assert slower["step_time_s"] > 1.1 * slower["healthy_step_time_s"]
    lost = planned("tiny").whatif(["site:far"], job=SMALL).job
    assert (lost.replicas_lost, lost.throughput) == (4, pytest.approx(2 / 3, abs=0.01))
    hole = [f"link:b-ftsw-1-{n},b-stsw-{n}-1" for n in (1, 2)]
    stalled = planned("tiny", "routing.aggregation=always").whatif(hole, job=SMALL).job
    assert (stalled.step_time_s, stalled.throughput) == (None, 0)


@pytest.mark.parametrize("command", ["train", "power"])
@pytest.mark.slow
def test_every_listed_constant_can_be_overridden(tmp_path, command):
    result = run_json(command, SMALL, "--region", example("tiny"), "--out", tmp_path)
    page = next(tmp_path.glob("*.html")).read_text()
    settings = [f"{row['key']}={row['value']}" for row in result["constants"] if row["value"]]
    assert len(settings) > 30
    assert all(row["key"] in page for row in result["constants"])
    again = getattr(superspine, command)(SMALL, planned("tiny"), set=settings).to_json()
    assert all(row["yours"] for row in again["constants"] if row["value"])
    assert again["step_time_s"] == result["step_time_s"]
    assert "<polyline" in page


def test_a_region_that_a_job_sizes_can_be_shrunk_for_the_lab():
    job = f"demand={{job: {EXAMPLES / 'jobs/llama-405b.yaml'}}}"
    design = study_of(superspine.plan(example("nsf-pair"), set=[job])).design
    assert 0 < shrink(design)[0].region.demand.ring_gbps < design.network.traffic.ring_gbps
