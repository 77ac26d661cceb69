"""DCQCN at the sender (Zhu and others, SIGCOMM 2015). Rates are shares of the line rate.

The periods and the gain are the paper's. Its steps, given for 40G, are scaled with the line.
"""

from superspine.base.jit import JitRow, compiled

PERIOD_PS = 55_000_000
CNP_GAP_PS = 50_000_000
GAIN = 1 / 256
FAST_RECOVERY_STEPS = 5
ADDITIVE_STEP = 0.001
HYPER_STEP = 0.01
LEAST_RATE = 0.001


@compiled
def recover(flow: JitRow, now: int) -> None:
    """Catch up with the periods that have passed, which saves a timer for each."""
    while flow.rate < 1 and flow.grown_at + PERIOD_PS <= now:
        flow.grown_at += PERIOD_PS
        flow.stage += 1
        if flow.stage > 2 * FAST_RECOVERY_STEPS:
            flow.target += HYPER_STEP * (flow.stage - 2 * FAST_RECOVERY_STEPS)
        elif flow.stage > FAST_RECOVERY_STEPS:
            flow.target += ADDITIVE_STEP
        flow.target = min(flow.target, 1.0)
        flow.rate = (flow.rate + flow.target) / 2
        if flow.rate > 1 - ADDITIVE_STEP:
            flow.rate = 1.0


@compiled
def slow_down(flow: JitRow, now: int) -> None:
    recover(flow, now)
    if flow.cut_at:
        flow.alpha *= (1 - GAIN) ** ((now - flow.cut_at) // PERIOD_PS)
    flow.target = flow.rate
    flow.rate = max(flow.rate * (1 - flow.alpha / 2), LEAST_RATE)
    flow.alpha = (1 - GAIN) * flow.alpha + GAIN
    flow.cut_at, flow.grown_at, flow.stage = now, now, 0
