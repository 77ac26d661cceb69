"""Capacitors and batteries between a swinging load and a utility's ramp limit."""

import numpy as np

from superspine.base.arrays import Floats
from superspine.base.jit import cached_jit
from superspine.workload.power.timeline import SAMPLE_S

# Assumed.
ROUND_TRIP = 0.9
RECHARGE_S = 60
# The grid is steered a little inside its limit.
MARGIN = 0.95


@cached_jit
def smooth(
    load_w: Floats, ramp_w: float, capacity_j: Floats, power_w: Floats
) -> tuple[Floats, Floats]:
    """What the grid supplies, and what each store holds, at each sample.

    Stores start half full, so that they can take a fall as well as a rise, and are used in order.
    What they cannot give or take goes to the grid, whatever its limit.
    """
    grid_w, held_j = np.zeros(len(load_w)), np.zeros((len(load_w), len(capacity_j)))
    energy_j, last_w, step_w = capacity_j / 2, load_w[0], MARGIN * ramp_w * SAMPLE_S
    for at in range(len(load_w)):
        refill_w = (capacity_j.sum() / 2 - energy_j.sum()) / RECHARGE_S
        aim_w = min(max(load_w[at] + refill_w, last_w - step_w, 0), last_w + step_w)
        short_w = load_w[at] - aim_w
        for store in range(len(capacity_j)):
            if short_w > 0:
                given_w = min(short_w, power_w[store], energy_j[store] / SAMPLE_S)
                energy_j[store] = max(energy_j[store] - given_w * SAMPLE_S, 0)
            else:
                room_w = (capacity_j[store] - energy_j[store]) / SAMPLE_S / ROUND_TRIP
                given_w = -min(-short_w, power_w[store], room_w)
                energy_j[store] = min(
                    energy_j[store] - given_w * SAMPLE_S * ROUND_TRIP, capacity_j[store]
                )
            short_w -= given_w
        grid_w[at] = last_w = aim_w + short_w
        held_j[at] = energy_j
    return grid_w, held_j


def worst_ramp_w(grid_w: Floats) -> float:
    """The largest change within one second."""
    windows = np.lib.stride_tricks.sliding_window_view(grid_w, round(1 / SAMPLE_S) + 1)
    return float(np.ptp(windows, axis=1).max())
