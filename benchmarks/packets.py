"""The packet simulator beside htsim, on a random permutation of 1,024 hosts.

Usage: packets.py HTSIM_ROCE [SCENARIO]. The first is htsim_roce from Broadcom/csg-htsim.
"""

import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml
from measure import SUPERSPINE, Scoreboard

HOSTS = 1024
FLOW_BYTES = 2_000_000
ROUNDS = 3
HTSIM_FLAGS = (
    "-nodes 1024 -hop_latency 1 -linkspeed 800000 -mtu 4000 -queue_type lossless_input -q 100000 "
    "-pfc_thresholds 80 100 -strat ecmp_host -paths 1 -end 200000"
)


def permutation(folder: Path) -> Path:
    order = random.Random(1).sample(range(HOSTS), HOSTS)
    pairs = zip(order, order[1:] + order[:1], strict=True)
    sizes = dict.fromkeys(
        ("leaves_per_pod", "hosts_per_leaf", "aggs_per_pod", "uplinks_per_agg"), 8
    )
    scenario = {
        "version": 1,
        "fat_tree": sizes | {"pods": 16, "link": "800G", "delay": ["1us"] * 3},
        "packet": {"payload": "4000B"},
        "pfc": {"xon": "320kB", "xoff": "400kB", "headroom": "unlimited"},
        "flows": [{"src": a, "dst": b, "size": f"{FLOW_BYTES}B"} for a, b in pairs],
    }
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    return folder / "scenario.yaml"


def cost(command: list[str], folder: Path) -> tuple[float, float, str]:
    """CPU seconds and peak MB of the whole process, and what it printed."""
    with tempfile.TemporaryFile("w+") as output:
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output, cwd=folder).pid, 0)
        if status:
            sys.exit(f"{command[0]} failed")
        output.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output.read()


def main(folder: Path, htsim: Path, scenario: Path) -> None:
    flows = yaml.safe_load(scenario.read_text())["flows"]
    rows = [
        f"{f['src']}->{f['dst']} id {n} start 0 size {FLOW_BYTES}" for n, f in enumerate(flows, 1)
    ]
    (folder / "flows").write_text(
        "\n".join([f"Nodes {HOSTS}", f"Connections {len(rows)}", *rows, ""])
    )
    commands = {
        "superspine": [*SUPERSPINE, "simulate", str(scenario), "--json"],
        "htsim": [str(htsim), "-tm", "flows", *HTSIM_FLAGS.split()],
    }
    cost(commands["superspine"], folder)  # The first run compiles.
    rounds = [
        {name: cost(words, folder) for name, words in commands.items()} for _ in range(ROUNDS)
    ]
    theirs, ours = (
        sorted(own[name] for own in rounds)[ROUNDS // 2] for name in ("htsim", "superspine")
    )
    their_us = [float(time) for time in re.findall(r"finished at (\S+)", theirs[2])]
    our_us = [flow["fct_us"] for flow in json.loads(ours[2])["flows"]]
    if len(their_us) != len(our_us):
        sys.exit(f"htsim finished {len(their_us)} of {len(our_us)} flows")

    board = Scoreboard()
    board.show("htsim: CPU time", theirs[0], "s")
    board.show("htsim: memory", theirs[1], "MB")
    board.show("superspine: CPU time", ours[0], "s", theirs[0] / 8)
    board.show("superspine: memory", ours[1], "MB", 500)
    for name, times in (("htsim", their_us), ("superspine", our_us)):
        board.show(f"{name}: median flow", statistics.median(times), "us")
        board.show(f"{name}: last flow", max(times), "us")
    board.finish()


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(word).resolve() for word in sys.argv[1:]]
        main(Path(scratch), paths[0], paths[1] if paths[1:] else permutation(Path(scratch)))
