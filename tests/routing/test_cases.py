"""The acceptance cases: designs and scenarios whose figures were worked out independently."""

import json

import polars as pl
import pytest
from helpers import EXAMPLES, LONG, designed, example, planned, run, run_json, shared


def per_pair(plan, site):
    cables = plan.cables().filter(
        pl.col("route").is_not_null(),
        pl.col("id").str.contains(f"(^|~){site}-bag"),
    )
    return set(cables.group_by("a_device", "b_device").len()["len"])


def uplinks(plan, fabric):
    return plan.cables().filter(pl.col("a_device").str.contains(f"^{fabric}-(stsw|ctsw|edsw)"))


def test_examples_are_the_cases_as_written():
    for case in shared("cases").glob("*.yaml"):
        assert example(case.stem).read_text() == case.read_text()


# The test of its figures plans prometheus.
LEFT_OUT = {"prometheus"}
if not LONG:
    # The largest take a minute, and the test of growth plans both campuses.
    LEFT_OUT |= {"meta-100k", "million", "campus", "campus-grown"}
REGIONS = sorted({path.stem for path in EXAMPLES.glob("*.yaml")} - LEFT_OUT)


def sound(summary, out):
    assert summary["ring_gbps"] <= summary["bound_gbps"]
    assert (out / "report.html").stat().st_size < 10_000_000
    return summary


@pytest.mark.parametrize("name", REGIONS)
@pytest.mark.slow
def test_plan_exits_0(name, tmp_path):
    summary = run_json("plan", example(name), "--out", tmp_path)
    assert sound(summary, tmp_path)["gpus"] > 0


@pytest.mark.parametrize(
    ("name", "gpus", "low", "high"),
    [
        ("tiny", 48, 6400, 6400),
        ("nsf-pair", 41_472, 3_328_000, 3_328_000),
        ("prometheus", 241_920, 1_550_000, 1_638_400),
        ("million", 995_328, 3_328_000, 3_328_000),
        ("campus", 6400, 97_000, 102_400),
        ("campus-grown", 9472, 89_600, 89_600),
    ],
)
@pytest.mark.slow
def test_healthy_ring(name, gpus, low, high):
    assert planned(name).gpus == gpus
    assert low <= planned(name).ring_gbps <= high


@pytest.mark.slow
def test_tiny():
    plan = designed("tiny")
    assert (plan.switches, len(plan.cables("all"))) == (48, 144)
    assert plan.summary()["fabrics"]["a"]["oversubscription"] == 2
    assert (per_pair(plan, "east"), per_pair(plan, "far")) == ({2}, {4})
    far = plan.cables().filter(optic="ZR+").group_by("a_device", "route").len()
    assert far["len"].to_list() == [2] * 8


@pytest.mark.slow
def test_nsf_pair():
    plan = designed("nsf-pair")
    roles = dict(plan.devices().filter(fabric="a").group_by("role").len().rows())
    assert roles == {"rtsw": 864, "ftsw": 768, "stsw": 432}
    assert len(uplinks(plan, "a")) == 4160
    assert uplinks(plan, "a")["a_device"].n_unique() == 432 - 2 * 8
    assert plan.summary()["fabrics"]["b"]["oversubscription"] == pytest.approx(4.98, abs=0.005)
    assert per_pair(plan, "east") == {8}
    assert plan.summary()["spans"][0]["optic"] == "LR4"


@pytest.mark.slow
def test_prometheus_by_the_command_of_the_demo(tmp_path):
    plan, out = planned("prometheus"), tmp_path / "plan"
    result = run("plan", example("prometheus"), "--out", "plan", cwd=tmp_path)
    assert result.returncode == 0
    screen = result.stdout
    assert sum(len(line) // 80 + 1 for line in screen.splitlines()) <= 24
    summary = sound(json.loads((out / "summary.json").read_text()), out)
    assert summary["availability"]["downtime_high_s_per_year"] < 300
    dsf = summary["fabrics"]["dsf1"]
    assert (dsf["gpus"], dsf["uplinks"], dsf["oversubscription"]) == (18_432, 2048, 4.5)
    assert [per_pair(plan, site) for site in ("sr2", "sr3", "sr4")] == [{116}, {40}, {8}]
    assert [span["optic"] for span in summary["spans"]] == ["FR4", "LR4", "ZR+"]
    ports = {name: site["ports"] for name, site in summary["sites"].items()}
    assert ports["sr1"] > max(ports["sr3"], ports["sr4"])


@pytest.mark.slow
def test_million():
    plan = planned("million")
    assert plan.switches == 103_232
    assert per_pair(plan, "s1") == {40}
    cables = plan.cables()
    ends = pl.concat(cables.select(device=f"{e}_device", port=f"{e}_port") for e in "ab")
    hub = ends.filter(pl.col("device").str.starts_with("s1-bag"))
    assert set(hub.group_by("device").n_unique()["port"]) == {328}
    assert set(plan.devices().filter(site="s1", role="bag")["model"]) == {"arista-7812r4"}


@pytest.mark.slow
def test_campus():
    plan = designed("campus")
    for fabric, each in (("hall-a", 32), ("hall-b", 36), ("hall-c", 40)):
        cables = uplinks(plan, fabric)
        assert cables.group_by("b_device").len()["len"].to_list() == [each] * 8
        assert set(cables.select("gbps", "a_mode", "b_mode").rows()) == {(400, "2x400G", "2x400G")}
    assert plan.summary()["spans"][0]["links"] == 224
    assert plan.bound_gbps == 102_400


@pytest.mark.slow
def test_earlier_meta_clusters():
    small, large = designed("meta-24k").summary(), designed("meta-100k").summary()
    assert (small["gpus"], len(small["fabrics"])) == (24_576, 8)
    assert small["fabrics"]["zone1"]["oversubscription"] == pytest.approx(7, abs=0.2)
    assert (large["gpus"], len(large["fabrics"]), len(large["sites"])) == (102_144, 38, 5)
    assert large["demand_gbps"] <= large["ring_gbps"] <= large["bound_gbps"]
    assert max(span["length_m"] for span in large["spans"]) <= 3000


FOUR_CABLES = [f"cable:east-bag-7-3~west-bag-7-3~{n}" for n in (1, 2, 3, 4)]
FAR_CABLE = "cable:far-bag-1-1~hub-bag-1-1~1"
FAILURES = [
    ("tiny", ["device:hub-bag-1-1"], [], 4800, 3200, (4800, 4800)),
    ("tiny", ["device:east-bag-2-2"], [], 4800, 3200, (4800, 4800)),
    ("tiny", ["cable:b-stsw-1-1~east-bag-1-2~1"], [], 5600, 3200, (5600, 5600)),
    ("tiny", ["cable:east-bag-1-1~hub-bag-1-1~1"], [], 5600, 3200, (5600, 5600)),
    ("tiny", [FAR_CABLE], [], 6400, 6400, (6000, 6400)),
    ("tiny", ["route:hub,far/2"], [], 6400, 6400, (6400, 6400)),
    ("tiny", ["device:a-stsw-2-1"], [], 4800, 3200, (4800, 4800)),
    ("tiny", ["plane:hub/1"], [], 3200, 3200, (3200, 3200)),
    ("tiny", [], ["plane:hub/1"], 3200, 3200, (3200, 3200)),
    ("nsf-pair", ["device:west-bag-9-4"], [], 3_321_600, 2_995_200, (3_321_600,) * 2),
    ("nsf-pair", ["device:b-stsw-3-17"], [], 3_320_000, 2_912_000, (3_320_000,) * 2),
    ("nsf-pair", FOUR_CABLES, [], 3_324_800, 1_664_000, (3_324_800,) * 2),
    ("nsf-pair", ["plane:east/52"], [], 3_264_000, 3_264_000, (3_264_000,) * 2),
]


@pytest.mark.parametrize(("name", "fail", "drain", "bound", "equal", "weighted"), FAILURES)
def test_failures(name, fail, drain, bound, equal, weighted):
    result = planned(name).whatif(fail, drain)
    assert result.bound_gbps == bound
    assert weighted[0] <= result.ring_gbps <= weighted[1]
    assert planned(name, "routing.weights=equal").whatif(fail, drain).ring_gbps == equal


@pytest.mark.slow
def test_bag_only_is_pessimistic_and_says_so():
    plan = designed("tiny", "routing.weights=bag-only")
    assert plan.whatif("device:hub-bag-1-1").ring_gbps == 3200
    assert "static-splits" in {finding.code for finding in plan.findings}


@pytest.mark.slow
def test_bottleneck_rule_keeps_load_on_a_span_with_room_to_spare():
    plan = designed("tiny", "routing.across_spans=bottleneck", "bag.os=frr")
    assert plan.whatif(FAR_CABLE).ring_gbps == 6400
    assert plan.whatif("device:hub-bag-1-1").ring_gbps == 4800


def pod_cut(pod, plane):
    return [f"link:b-ftsw-{pod}-{n},b-stsw-{n}-{plane}" for n in (1, 2)]


def test_an_unconditional_aggregate_blackholes_and_a_drain_cures_it():
    plan = planned("tiny", "routing.aggregation=always")
    result = plan.whatif(pod_cut(1, 1))
    assert result.ring_gbps == 0
    (hole,) = result.blackholes
    pod = plan.prefixes().filter(kind="pod", fabric="b", pod=1)["prefix"].item()
    assert (hole.devices, hole.prefixes, hole.share) == (("b-stsw-1-1", "b-stsw-2-1"), (pod,), 0.25)
    assert hole.remedy.drain == ("plane:east/1",)
    assert plan.whatif(pod_cut(1, 1), hole.remedy.drain).ring_gbps == hole.remedy.ring_gbps == 3200


@pytest.mark.parametrize(("mode", "ring"), [("conditional", 3200), ("none", 4267)])
def test_other_aggregation_modes_deliver(mode, ring):
    result = planned("tiny", f"routing.aggregation={mode}").whatif(pod_cut(1, 1))
    assert (result.blackholes, round(result.ring_gbps)) == ((), ring)


def test_a_dead_pod_leaves_the_other_reachable():
    result = planned("tiny").whatif("pod:b/1")
    assert (result.ring_gbps, result.blackholes, result.cut_off) == (6400, (), ())
    assert result.gpus_cut_off == 8


def test_crossed_holes_are_reported_with_a_confirmed_remedy():
    fail = pod_cut(1, 1) + pod_cut(2, 2)
    result = planned("tiny").whatif(fail)
    remedy = result.blackholes[0].remedy
    assert result.ring_gbps == 0
    assert planned("tiny", *remedy.set).whatif(fail, remedy.drain).ring_gbps == remedy.ring_gbps > 0


def test_spread_wiring_survives_crossed_planes():
    fail = ["plane:hub/1", "plane:east/2"]
    assert planned("tiny").whatif(fail).cut_off == ("b",)
    spread = planned("tiny", "backbone.wiring=spread").whatif(fail)
    assert spread.cut_off == ()
    assert spread.ring_gbps > 0
