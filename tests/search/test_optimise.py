import shutil

import pytest
from helpers import EXAMPLES, FEW_SAMPLES, edited, example, run, run_json

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("few_pairs", "in_one_process")]

METRO = example("metro/metro")
# So that a fixed switch will do.
NEAR = ["backbone.macsec=false", *(f"backbone.spans.{at}.distance=300m" for at in (0, 1))]
PRICES = "prices={arista-7804r4: 12000, 7800r4 line card: 15000, 800G FR4 LITE optic: 90}"


@pytest.fixture
def in_one_process(monkeypatch):
    monkeypatch.setattr("superspine.search.searcher.WORTH_WORKERS_S", float("inf"))


def sets(settings):
    return [f"--set={text}" for text in settings]


def optimised(region, *flags, code=0):
    return run_json("optimise", region, "--set", FEW_SAMPLES, *flags, code=code)


def test_metro_is_written_and_stays_within_its_fibre(tmp_path):
    found = optimised(METRO, "--write", tmp_path / "best.yaml", "--out", tmp_path)
    costs = [design["total_cost"] for design in found["designs"]]
    assert len(costs) == 3
    assert costs == sorted(costs)
    assert costs[0] < found["written"]["total_cost"]
    assert "span core,west/south" in found["designs"][0]["limited_by"]
    summary = run_json("check", tmp_path / "best.yaml")
    assert summary["total_cost"] == costs[0]
    assert summary["spans"][0]["routes"]["north"]["fibre_pairs"] == 1
    assert "# no GPUs, so it is in no ring" in (tmp_path / "best.yaml").read_text()
    assert "proved best" in (tmp_path / "search.html").read_text()


@pytest.mark.parametrize("vary", [[], ["--vary", "bag.chassis=7800r4,arista-7808r4,minipack3"]])
def test_a_switch_with_no_price_is_not_free(vary):
    found = optimised(example("tiny"), *sets([PRICES, *NEAR]), "--top=1", *vary)
    assert {site["chassis"] for site in found["designs"][0]["sites"].values()} == {"arista-7804r4"}
    (passed_over,) = [own for own in found["findings"] if "passed over" in own["message"]]
    assert "minipack3" in passed_over["message"]


def test_with_no_prices_it_minimises_power_and_may_change_the_chassis():
    found = optimised(example("tiny"), *sets(NEAR), "--top=1")
    (best,) = found["designs"]
    assert (found["objective"], best["total_cost"]) == ("power_w", None)
    assert not best["sites"]["east"]["cards"]
    assert best["power_w"] < 0.6 * found["written"]["power_w"]


def test_it_chooses_a_hub_only_over_fibre_in_the_file(tmp_path):
    third = "    - {between: [east, far], distance: 1km}\n\nrouting:"
    mesh = edited(tmp_path, "tiny", ("hub-spoke", "mesh"), ("\nrouting:", third))
    (best,) = optimised(mesh, "--top=1")["designs"]
    assert "backbone.hub=east" in best["set"]
    assert "assumed-spans" not in [found["code"] for found in best["findings"]]
    assert run("optimise", example("tiny"), "--set=backbone.topology=mesh").returncode == 2
    assumed = optimised(example("tiny"), "--vary", "backbone.topology=mesh")["designs"][0]
    assert "assumed-spans" in [found["code"] for found in assumed["findings"]]


def test_growth_moves_nothing(tmp_path):
    lock, grown, region = tmp_path / "r.lock", tmp_path / "grown.yaml", example("starter")
    run_json("plan", region, "--lock", lock, "--out", tmp_path, "--set", FEW_SAMPLES)
    held = lock.read_text()
    flags = ["--lock", lock, "--top=1"]
    optimised(region, *flags, "--set=demand.ring=85T", "--write", grown)
    run_json("check", grown, "--lock", lock)
    change = run_json("diff", region, grown, "--lock", lock)
    assert change["cables_added"]
    assert (change["moved"], change["cables_removed"], change["parts_freed"]) == (0, 0, [])
    assert lock.read_text() == held
    # `check` lets a lock's switches be taken out or replaced.
    vary = ["--vary", "bag.per_plane=1,2", "--vary", "bag.chassis=arista-7808r4,7800r4"]
    (kept,) = optimised(region, "--lock", lock, *vary)["designs"]
    assert kept["set"][1:] == ["bag.per_plane=2", "bag.chassis=7800r4"]


@pytest.mark.parametrize(
    ("settings", "requirements"),
    [
        (["demand.survive=[cable,duct,route]"], ["duct in demand.survive"]),
        (
            ["demand.max_rtt=10us", "demand.survive=[duct]"],
            ["demand.max_rtt", "duct in demand.survive"],
        ),
        (["demand.maintenance_buffer=400%"], ["demand.maintenance_buffer"]),
        (["demand.traffic.pretrain.ring=100T"], ["demand.traffic"]),
    ],
)
def test_the_requirement_to_relax(settings, requirements, tmp_path):
    found = optimised(METRO, *sets(settings), "--tries=30", "--write", tmp_path / "no.yaml", code=1)
    assert found["designs"] == []
    assert found["relax"]["requirements"] == requirements
    assert not (tmp_path / "no.yaml").exists()
    if found["relax"]["set"]:
        assert optimised(METRO, *sets(settings + found["relax"]["set"]), "--top=1")["designs"]


def test_a_design_that_cannot_lose_a_plane_says_so():
    flags = ["--vary", "bag.planes=2", "--set=bag.per_plane=4"]
    found = optimised(example("starter"), *flags)
    assert "plane" in found["designs"][0]["does_not_survive"]
    assert [own["code"] for own in found["findings"]] == ["maintenance-risk"]


def test_bad_requests_are_refused_before_any_work():
    region = example("million")
    assert (
        "Did you mean 'spread'"
        in run("optimize", region, "--vary=backbone.wiring=planar,sprad").stderr
    )
    assert "would replace it" in run("optimise", region, "--write", region).stderr
    assert run("worth", example("shared/two-jobs"), "--less=100%").returncode == 2
    assert "has no job" in run("worth", example("tiny")).stderr


@pytest.fixture
def jobs(tmp_path):
    folder = shutil.copytree(EXAMPLES / "shared", tmp_path / "jobs")
    (folder / "two-jobs.yaml").write_text(
        example("shared/two-jobs").read_text() + PRICES.replace("=", ": ")
    )
    return folder


def test_tokens_are_those_of_train_and_dearer_gpus_buy_more_bandwidth(jobs):
    def plotted(gpu_hour):
        flags = ["--vary", "backbone.spans.0.capacity=25.6T,102.4T", "--top=1", "--out", jobs]
        costs = f"--set=costs={{years: 2, fibre_km_month: 10, kwh: 0.1, gpu_hour: {gpu_hour}}}"
        return optimised(jobs / "two-jobs.yaml", *flags, costs)["yields"]

    cheap, dear = plotted(0.01), plotted(30)
    assert [own["best"] for own in cheap + dear] == [True, False, False, True]
    assert (jobs / "search.html").read_text().count('class="dot') == 2
    per_s = 0
    for job in ("pretrain", "tuning"):
        flags = ["--region", jobs / "two-jobs.yaml", *sets(dear[0]["set"][-1:])]
        trained = run_json("train", jobs / f"{job}.yaml", *flags)
        per_s += trained["tokens_per_s"] * trained["goodput"]
    assert dear[0]["tokens"] == pytest.approx(per_s * 2 * 8760 * 3600)


def test_less_between_the_sites_is_the_same_as_a_slow_span(jobs):
    region, price = jobs / "two-jobs.yaml", "--set=costs.gpu_hour=2"
    little, much = run_json("worth", region, "--less=10%", "--less=90%", price)["cutbacks"]
    slow = ["--degrade", "link:main-bag-*,annex-bag-*=10%", "--job", jobs / "pretrain.yaml"]
    job, slowed = run_json("whatif", region, *slow, code=1)["job"], much["jobs"][0]
    longer = job["step_time_s"] / job["healthy_step_time_s"] - 1
    assert slowed["more_time"] == pytest.approx(longer)
    assert slowed["gpu_cost_per_year"] == pytest.approx(longer * 1024 * 2 * 8760)
    assert 0 <= little["jobs"][0]["more_time"] < longer / 10


def test_values_that_do_not_go_together_are_only_a_candidate_that_fails():
    vary = ["--vary=fabric_types.hall.rails=8,3", "--vary=fabric_types.hall.leaves=32,33"]
    found = optimised(example("starter"), *vary, "--set=demand.ring=1T")
    assert [own["set"][-1][-2:] for own in found["designs"]] == ["32", "33"]
    compared = run_json("compare", example("starter"), *vary, "--set", FEW_SAMPLES, code=1)
    assert [own["built"] for own in compared["designs"]] == [True, False, False, True]
