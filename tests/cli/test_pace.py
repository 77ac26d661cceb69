import os
import pty
import re
import subprocess
import sys

import pytest
from helpers import example

from superspine.cli.pace import Pace


def test_the_time_left_follows_the_pace_and_the_share_never_goes_back():
    pace = Pace()
    assert pace.note(0.1, 100) == "10%"
    assert pace.note(0.4, 106) == "40%, about 12 s left"
    assert pace.note(0.35, 109) == "40%, about 18 s left"
    assert pace.note(0.4, 400) == "40%, about 10 min left"


def test_another_piece_of_work_starts_afresh():
    pace = Pace()
    pace.note(0, 0)
    assert pace.note(1, 50) == "100%"
    assert pace.note(0.1, 51) == "10%"
    assert pace.note(0.55, 53) == "55%, about 2 s left"
    assert pace.note(None, 54) == ""


@pytest.mark.slow
def test_a_terminal_shows_one_bar_for_all_the_studies():
    screen, stderr = pty.openpty()
    command = [sys.executable, "-m", "superspine", "check", example("starter")]
    environment, shown = os.environ | {"TERM": "xterm"}, b""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=stderr, env=environment):
        os.close(stderr)
        with pytest.raises(OSError):
            while True:
                shown += os.read(screen, 65536)
    os.close(screen)
    steps = re.findall(r"━\S* (\w[\w ,]*) \((\d+)%", shown.decode())
    shares = [int(share) for _, share in steps]
    assert len({task for task, _ in steps}) > 1
    assert shares == sorted(shares)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "unused"),
    [
        (["whatif", example("tiny")], "superspine.analysis.failures.runner"),
        (["simulate", example("packets/headroom")], "superspine.routing.engine"),
    ],
)
def test_a_command_loads_only_what_it_uses(arguments, unused):
    command = [sys.executable, "-X", "importtime", "-m", "superspine", *arguments]
    # The first run may have to compile.
    for _ in range(2):
        errors = subprocess.run(command, capture_output=True, text=True, check=False).stderr
    loaded = {line.rpartition("|")[2].strip() for line in errors.splitlines()}
    assert "numba" in loaded
    assert not loaded & {unused, "numba.np.arraymath", "polars", "jinja2", "loky"}
