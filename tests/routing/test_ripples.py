import numpy as np
import pytest
import random_regions
from helpers import planned, rounds, shrinking, study_of, write_region

import superspine
from superspine.analysis.failures.scenarios import scenarios_of
from superspine.base.arrays import sorted_once
from superspine.network.selectors import select
from superspine.routing.ripples.ripples import Ripples


def compare(healthy, traffic, failed, drained, cases):
    """How many of the cases ripples answer. Each answer must be the engine's."""
    ripples, scenarios = Ripples.of(healthy, traffic), scenarios_of(cases)
    if ripples is None:
        return 0
    ripples.start_from(failed, drained)
    peaks, strains = ripples.after_each(scenarios.start, scenarios.cables)
    base, answered = healthy.after(failed, drained), np.flatnonzero(~np.isnan(peaks))
    for at in answered:
        routed = base.after(cases[at])
        carried = routed.carry(traffic)
        assert not (carried.drops_traffic or routed.cut_off or routed.gpus_cut_off)
        assert peaks[at] == pytest.approx(carried.peak, rel=1e-11)
        if carried.holds:
            assert strains[at] == pytest.approx(carried.strain, abs=1e-7)
    return len(answered)


@pytest.mark.slow
@shrinking(rounds(40, 400))
def test_ripples_equal_the_engine_on_any_platforms_speeds_and_traffic(rng, tmp_path):
    region = random_regions.mixed_region(rng)
    if rng.randrange(2):
        region = random_regions.with_traffic(rng, region)
    study = study_of(superspine.plan(write_region(tmp_path, region)))
    network, random = study.network, np.random.default_rng(rng.randrange(1000))
    outer = np.flatnonzero(~network.is_inside)

    def some(most):
        return sorted_once(random.choice(outer, random.integers(most + 1)))

    bags = range(network.sites[-1].devices.stop)
    cases = [some(6) for _ in range(20)] + [network.cables_at(np.array([at])) for at in bags[:10]]
    for healthy in (study.routed, study.routed.exact):
        for traffic in (network.traffic, network.ring):
            compare(healthy, traffic, some(3), some(3), cases)


@pytest.mark.parametrize("name", ["tiny", "metro/metro"])
def test_ripples_answer_every_single_cable_and_leave_a_cut_to_the_engine(name):
    study = study_of(planned(name))
    network, none = study.network, np.zeros(0, int)
    cables = list(np.flatnonzero(~network.is_inside)[:, None])
    assert compare(study.routed, network.traffic, none, none, cables) == len(cables)
    site = select(network, [f"device:{network.devices.name[at]}" for at in range(4)]).cables
    assert compare(study.routed, network.traffic, none, none, [site]) == 0
