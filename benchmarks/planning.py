"""Designing, routing and planning the large examples."""

import json
import sys
import tempfile
from pathlib import Path

import yaml
from measure import EXAMPLES, SUPERSPINE, Scoreboard, Usage, measure

DESIGN_AND_ROUTE = "import sys, superspine; p = superspine.plan(sys.argv[1]); p.bound_gbps"
MILLION = EXAMPLES / "million.yaml"
PROMETHEUS = EXAMPLES / "prometheus.yaml"
STORAGE_SENDS = ["--set", "demand.traffic.loads={from: store, to: nsf5, rate: 20Tbps}"]
HOSE = ["--set", "demand.ring=", "--set", "demand.traffic={any: {hose: 300Tbps}}"]


def plan(region: Path, folder: Path, *flags: str) -> Usage:
    return measure([*SUPERSPINE, "plan", str(region), "--out", str(folder), "--json", *flags])


def shared_prometheus(folder: Path) -> Path:
    """Eight jobs of three fabrics each. Every fabric saves checkpoints to storage at the hub."""
    region = yaml.safe_load(PROMETHEUS.read_text())
    fabrics = [name for site in region["sites"].values() for name in site["fabrics"]]
    job = yaml.safe_load((EXAMPLES / "jobs/llama-405b.yaml").read_text())
    (folder / "job.yaml").write_text(yaml.safe_dump(job | {"gpus": 24576, "global_batch": 12288}))
    traffic: dict[str, object] = {}
    for first in (0, 1, 2, 3):
        traffic[f"near{first}"] = {"job": "job.yaml", "fabrics": fabrics[3 * first : 3 * first + 3]}
        traffic[f"far{first}"] = {"job": "job.yaml", "fabrics": fabrics[first::4]}
    for name in fabrics:
        traffic[f"saves-{name}"] = {"from": name, "to": "store", "rate": "20Tbps"}
    del region["demand"]["ring"]
    region["demand"]["traffic"] = traffic
    borders = [{"name": f"store{n}", "asn": 65000, "ports": "swp[1-40]"} for n in range(1, 27)]
    region["fabric_types"]["store"] = {
        "kind": "existing",
        "uplink_speed": "800G",
        "prefixes": ["fc00::/48"],
        "borders": borders,
    }
    region["sites"]["sr1"]["fabrics"]["store"] = {"type": "store", "distance": "200m"}
    path = folder / "shared.yaml"
    path.write_text(yaml.safe_dump(region, sort_keys=False))
    return path


def main(folder: Path) -> None:
    board = Scoreboard()
    # The first run compiles the kernels, and later runs load them.
    plan(EXAMPLES / "tiny.yaml", folder)

    help_s = sorted(measure([*SUPERSPINE, "--help"]).wall_s for _ in range(5))[2]
    board.show("--help, median of 5", help_s, "s", 0.3)
    whatif = [*SUPERSPINE, "whatif", str(EXAMPLES / "tiny.yaml")]
    board.show(
        "whatif on tiny, median of 5", sorted(measure(whatif).wall_s for _ in range(5))[2], "s"
    )
    usage = measure([sys.executable, "-c", DESIGN_AND_ROUTE, str(MILLION)])
    board.show("million: design, ring and bound", usage.wall_s, "s", 10)
    board.show("million: design, ring and bound", usage.peak_gb, "GB", 2)

    ring_s = plan(PROMETHEUS, folder).wall_s
    board.show("prometheus: plan", ring_s, "s", 15)
    shared_s = plan(shared_prometheus(folder), folder).wall_s
    board.show("prometheus, eight jobs and storage: plan", shared_s, "s", 3 * ring_s)
    sending_s = plan(shared_prometheus(folder), folder, *STORAGE_SENDS).wall_s
    board.show("the same, with storage that sends too: plan", sending_s, "s")
    board.show("prometheus, one hose: plan", plan(PROMETHEUS, folder, *HOSE).wall_s, "s")
    planar = plan(MILLION, folder)
    failures = sum(kind["scenarios"] for kind in json.loads(planar.output)["failures"].values())
    board.show(f"million: plan, {failures:,} single failures", planar.wall_s, "s", 60)
    board.show("million: plan", planar.peak_gb, "GB", 4)
    board.show("million, one hose: plan", plan(MILLION, folder, *HOSE).wall_s, "s")
    board.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
