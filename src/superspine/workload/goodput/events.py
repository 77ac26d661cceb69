"""The event simulation of one long run. Every second ends up under exactly one heading."""

import heapq
from typing import NamedTuple

import numpy as np

from superspine.base.arrays import Floats, Ints
from superspine.base.jit import JitRow, cached_jit
from superspine.workload.goodput.faults import (
    DOMAIN,
    FAR,
    NOTHING,
    PLANNED,
    SLOWS,
    UNSEEN,
    WIDE,
    Faults,
)

HEADINGS = (
    "useful",
    "checkpoints",
    "stalls",
    "restarts",
    "lost_work",
    "replicas_out",
    "no_spare",
    "network",
)
USEFUL, CHECKPOINTS, STALLS, RESTARTS, LOST_WORK, REPLICAS_OUT, NO_SPARE, NETWORK = range(8)
INTERRUPTIONS, ROLLBACKS, MOST_BENCHED = range(8, 11)
REPAIRED, REJOINS, MENDED = range(3)


class Rules(NamedTuple):
    duration_s: float
    domains: int
    reserve: int
    spare_gpus: int
    """In each domain."""
    host_gpus: int
    replicas: int
    """Those that can fail apart; 1 if every fault restarts the job."""
    quorum: float
    step_s: float
    stall_s: float
    rejoin_s: float
    restart_s: float
    swap_s: float
    planned_s: float
    interval_s: float
    block_s: float
    near_s: float
    """From a checkpoint's end until it can be restarted from."""
    far_every_s: float
    far_s: float


_STATE = np.dtype(
    [(name, "f8") for name in "now_s paused_until_s ran_s useful_s checkpoints_s speed".split()]  # noqa: SIM905
    + [(name, "i8") for name in ("pause", "out", "waiting", "stopped")]
)


@cached_jit
def _advance(rules: Rules, state: JitRow, totals: Floats, to_s: float) -> None:
    paused_s = min(max(state.paused_until_s - state.now_s, 0), to_s - state.now_s)
    span_s = to_s - state.now_s - paused_s
    state.now_s = to_s
    totals[state.pause] += paused_s
    waiting, present = state.waiting / rules.replicas, 1 - state.out / rules.replicas
    if state.stopped or present <= 0 or present < rules.quorum:
        totals[NETWORK if state.stopped else NO_SPARE if waiting else REPLICAS_OUT] += span_s
        return
    totals[NO_SPARE] += span_s * waiting
    totals[REPLICAS_OUT] += span_s * (1 - present - waiting)
    blocked = rules.block_s / (rules.interval_s + rules.block_s) if rules.interval_s else 0
    working_s = span_s * present * (1 - blocked)
    totals[NETWORK] += working_s * (1 - state.speed)
    state.ran_s += span_s
    state.checkpoints_s += span_s * present * blocked
    state.useful_s += working_s * state.speed


@cached_jit
def _settle(state: JitRow, totals: Floats, lost_s: float) -> None:
    """Close the stretch since the last restart, of which the last `lost_s` were in vain."""
    kept = 1 - lost_s / state.ran_s if state.ran_s else 1
    totals[USEFUL] += kept * state.useful_s
    totals[CHECKPOINTS] += kept * state.checkpoints_s
    totals[LOST_WORK] += (1 - kept) * (state.useful_s + state.checkpoints_s)
    state.ran_s = state.useful_s = state.checkpoints_s = 0


@cached_jit
def _pause(state: JitRow, heading: int, length_s: float) -> None:
    if state.now_s + length_s > state.paused_until_s:
        state.paused_until_s, state.pause = state.now_s + length_s, heading


@cached_jit
def _roll_back(rules: Rules, state: JitRow, totals: Floats, far: bool, extra_s: float) -> None:
    lost_s = 0.0
    if rules.interval_s:
        period_s = rules.interval_s + rules.block_s
        period_s *= max(np.ceil(rules.far_every_s / period_s), 1) if far else 1
        safe_s = max(state.ran_s - (rules.far_s if far else rules.near_s), 0)
        lost_s = state.ran_s - safe_s // period_s * period_s
    _settle(state, totals, lost_s)
    totals[ROLLBACKS] += 1
    _pause(state, RESTARTS, rules.restart_s + extra_s)


@cached_jit
def _count(counts: Ints, replica: int, change: int) -> int:
    """By how much the number of replicas with a count has changed."""
    before = counts[replica] > 0
    counts[replica] += change
    return int(counts[replica] > 0) - int(before)


@cached_jit
def _run(rules: Rules, faults: Faults, state: JitRow) -> Floats:
    totals, state.speed = np.zeros(MOST_BENCHED + 1), 1
    # Each of the job's places is filled by a domain, or by -1 while it waits for one.
    filled, lost_gpus = np.arange(rules.domains), np.zeros(rules.domains + rules.reserve, np.int64)
    benched, benched_count = np.zeros(len(lost_gpus), np.bool_), 0
    reserve, vacancies = list(range(rules.domains, len(lost_gpus))), [0][:0]
    reasons_out = np.zeros(rules.replicas, np.int64)
    places_empty = np.zeros(rules.replicas, np.int64)
    pending = [(rules.duration_s, -1, 0, 0)]
    for number in range(len(faults) + 1):
        while pending[0][0] <= (faults[number].time_s if number < len(faults) else np.inf):
            time_s, event, subject, gpus = heapq.heappop(pending)
            _advance(rules, state, totals, time_s)
            if event < 0:
                _settle(state, totals, 0.0)
                return totals
            if event == REJOINS:
                state.out += _count(reasons_out, subject, -1)
            elif event == MENDED:
                state.stopped -= faults[subject].speed == 0
                state.speed = min(state.speed / (faults[subject].speed or 1), 1)
            else:
                lost_gpus[subject] -= gpus
                if benched[subject] and lost_gpus[subject] <= rules.spare_gpus:
                    benched[subject], benched_count = False, benched_count - 1
                    reserve.append(subject)
            if reserve and vacancies:
                place = vacancies.pop(0)
                filled[place], replica = reserve.pop(), place * rules.replicas // rules.domains
                state.waiting += _count(places_empty, replica, -1)
                back_s = rules.rejoin_s if rules.replicas > 1 else 0
                heapq.heappush(pending, (time_s + back_s, REJOINS, replica, 0))
                if rules.replicas == 1:
                    _pause(state, RESTARTS, rules.restart_s)

        fault = faults[number]
        _advance(rules, state, totals, fault.time_s)
        if fault.effect in (SLOWS, FAR):
            state.stopped += fault.speed == 0
            state.speed *= fault.speed or 1
            heapq.heappush(pending, (fault.time_s + fault.repair_s, MENDED, number, 0))
            if fault.effect == FAR or fault.speed == 0:
                totals[INTERRUPTIONS] += 1
                _roll_back(rules, state, totals, fault.effect == FAR, 0.0)
            continue
        place = int(fault.place * rules.domains)
        domain, replica, extra_s = filled[place], place * rules.replicas // rules.domains, 0.0
        if domain < 0:
            continue
        if fault.takes != NOTHING:
            gpus = rules.spare_gpus + 1 if fault.takes == DOMAIN else rules.host_gpus
            lost_gpus[domain] += gpus
            heapq.heappush(pending, (fault.time_s + fault.repair_s, REPAIRED, domain, gpus))
        if lost_gpus[domain] > rules.spare_gpus:
            benched[domain], benched_count, extra_s = True, benched_count + 1, rules.swap_s
            totals[MOST_BENCHED] = max(totals[MOST_BENCHED], benched_count)
            filled[place] = reserve.pop() if reserve else -1
        if filled[place] < 0:
            vacancies.append(place)
            state.waiting += _count(places_empty, replica, 1)
            state.out += _count(reasons_out, replica, 1)
        if fault.effect == PLANNED:
            _pause(state, STALLS, rules.planned_s)
        elif fault.effect != UNSEEN:
            totals[INTERRUPTIONS] += 1
            others = rules.replicas - state.out - (reasons_out[replica] == 0)
            if fault.effect == WIDE or others < max(rules.quorum * rules.replicas, 1):
                _roll_back(rules, state, totals, False, extra_s)
            else:
                # The step that was under way is repeated: half of one, on average.
                _pause(state, STALLS, rules.stall_s + rules.step_s / 2)
                state.out += _count(reasons_out, replica, 1)
                heapq.heappush(
                    pending, (fault.time_s + rules.rejoin_s + extra_s, REJOINS, replica, 0)
                )
    return totals


def simulate_run(rules: Rules, faults: Faults) -> Floats:
    """Seconds under each heading; then interruptions, rollbacks, and the most domains out
    at once."""
    typed = Rules(
        *(kind(value) for kind, value in zip(Rules.__annotations__.values(), rules, strict=True))
    )
    return _run(typed, faults, np.zeros(1, _STATE)[0])
