"""`audit` of 10,000 hosts, each with a copy of one real host's saved output.

Usage: hosts.py FILE...
"""

import json
import sys
import tempfile
from pathlib import Path

from measure import SUPERSPINE, Scoreboard, measure

HOSTS = 10_000


def main() -> None:
    board = Scoreboard()
    files = {Path(name).name: Path(name).read_bytes() for name in sys.argv[1:]}
    if not files:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        for number in range(HOSTS):
            host = Path(folder, f"n{number:05}")
            host.mkdir()
            for name, data in files.items():
                (host / name).write_bytes(data)
        usage = measure([*SUPERSPINE, "audit", "--hosts", folder, "--json"])
    if (read := json.loads(usage.output)["hosts"]) != HOSTS:
        sys.exit(f"only {read} hosts were read")
    board.show("saved output", HOSTS * sum(map(len, files.values())) / 1e9, "GB")
    board.show(f"audit of {HOSTS:,} hosts, {len(files)} files each", usage.wall_s, "s", 60)
    board.show("its memory", usage.peak_gb, "GB")
    board.finish()


if __name__ == "__main__":
    main()
