"""`check` on regions with little symmetry, beside symmetric ones and beside the first release."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from measure import EXAMPLES, SUPERSPINE, Scoreboard, Usage, measure

RELEASE = "8d698bd"
PROMETHEUS = EXAMPLES / "prometheus.yaml"
LOPSIDED = EXAMPLES / "lopsided/million-lopsided.yaml"
MESH = EXAMPLES / "lopsided/mesh-20.yaml"
ROUNDS = 3
# What "about linear" allows, over the share of the fabrics.
SLACK = 1.25


def check(region: Path, *flags: str, program: list[str] = SUPERSPINE) -> Usage:
    return measure([*program, "check", str(region), "--json", *flags])


def released(folder: Path) -> list[str]:
    """The command as it was, with its kernels compiled."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=EXAMPLES.parent)
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", folder / "src"], check=True)
    program = ["env", f"PYTHONPATH={folder / 'src'}", *SUPERSPINE]
    check(folder / "examples/tiny.yaml", program=program)
    return program


def part_of(whole: Path, fabrics: int, folder: Path) -> Path:
    """The hub and the last sites of a million-GPU region, with that many fabrics between them."""
    region = yaml.safe_load(whole.read_text())
    spokes = max(1, fabrics // 6 - 1)
    hub, *others = region["sites"]
    region["sites"] = {name: region["sites"][name] for name in (hub, *others[-spokes:])}
    while sum(len(site["fabrics"]) for site in region["sites"].values()) > fabrics:
        max(region["sites"].values(), key=lambda site: len(site["fabrics"]))["fabrics"].popitem()
    del region["backbone"]["spans"][:-spokes]
    path = folder / "part.yaml"
    path.write_text(yaml.safe_dump(region, sort_keys=False))
    return path


def median_s(runs: tuple[Usage, ...]) -> float:
    return sorted(run.wall_s for run in runs)[len(runs) // 2]


def titled(name: str, usage: Usage) -> str:
    classes = sum(kind["classes"] for kind in json.loads(usage.output)["failures"].values())
    return f"{name}, {classes:,} classes"


def main(folder: Path) -> None:
    board, old = Scoreboard(), released(folder)
    check(EXAMPLES / "tiny.yaml")
    rounds = [
        (
            check(folder / "examples/prometheus.yaml", program=old),
            check(PROMETHEUS),
            check(PROMETHEUS, "--set", "backbone.wiring=spread"),
            check(MESH),
        )
        for _ in range(ROUNDS)
    ]
    before, planar, spread, mesh = zip(*rounds, strict=True)
    board.show(f"prometheus at {RELEASE}", median_s(before), "s")
    board.show(titled("prometheus", planar[0]), median_s(planar), "s", median_s(before))
    for name, runs in (("prometheus, spread", spread), ("mesh-20", mesh)):
        board.show(titled(name, runs[0]), median_s(runs), "s", 3 * median_s(planar))
        board.show(f"{name}: memory", runs[0].peak_gb, "GB")

    tenth = check(part_of(LOPSIDED, 5, folder))
    for fabrics in (5, 12, 24, 48):
        usage = tenth if fabrics == 5 else check(part_of(LOPSIDED, fabrics, folder))
        name, growth = f"{fabrics} fabrics of million-lopsided", SLACK * fabrics / 5
        board.show(titled(name, usage), usage.wall_s, "s", growth * tenth.wall_s)
        board.show(f"{name}: memory", usage.peak_gb, "GB", growth * tenth.peak_gb)
    board.finish()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
