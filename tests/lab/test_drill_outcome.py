"""A drill's goodput and its prediction, for runs that can be worked out on paper."""

import pytest

from superspine.lab.drill.outcome import Outcome
from superspine.lab.drill.record import Record
from superspine.lab.drill.script import DrillSettings, Report

STEP_S = 0.25
# The last step is not timed, so 30 s of work count.
STEPS = 121


def take(record, first, last, members=3, after_s=0):
    now_s = record.taken[-1].at_s + after_s if record.taken else 0
    for step in range(first, last + 1):
        now_s += STEP_S
        record.took(Report("step", step, members, at_s=now_s))


def goodputs(record, paft):
    outcome = Outcome(record, DrillSettings(paft, 3, STEPS, STEP_S, 20, ""))
    return outcome.goodput(), outcome.predicted_goodput()


@pytest.fixture
def record():
    started = Record(started_at_s=0)
    take(started, 1, 30)
    return started


def test_paft_loses_the_stall_and_one_replica_until_it_rejoins(record):
    record.interrupt(restart=False, cause="")
    take(record, 31, 54, members=2, after_s=3)
    take(record, 55, STEPS)
    expected = (30 - 24 * STEP_S / 3) / (30 + 3)
    assert goodputs(record, paft=True) == pytest.approx((expected, expected))


def test_a_restart_loses_the_stall_and_the_steps_since_the_checkpoint(record):
    record.interrupt(restart=True, cause="")
    take(record, 21, STEPS, after_s=10)
    expected = 30 / (30 + 10 + 10 * STEP_S)
    assert goodputs(record, paft=False) == pytest.approx((expected, expected))


def test_a_slow_step_lowers_what_is_measured_but_not_the_prediction(record):
    take(record, 31, STEPS, after_s=2)
    assert goodputs(record, paft=True) == pytest.approx((30 / 32, 1))
