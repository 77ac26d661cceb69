"""Failures the plain way: each one listed, and random moments with no strata or classes."""

from collections import Counter

import numpy as np
from helpers import study_of

from superspine.analysis.failures.availability import AvailabilityStudy
from superspine.analysis.failures.classes import Base, Classifier
from superspine.analysis.failures.runner import Runner
from superspine.analysis.failures.singles import Sweep
from superspine.base.workers import Workers
from superspine.network.selectors import select, union
from superspine.spec.region import FAILURE_KINDS


def cage_of(network, selector):
    """The same for every port of one cage, however its platform names them."""
    return selector.partition("/")[0], select(network, [selector]).cables.tobytes()


def every_selector(plan):
    """Each single failure, listed from the public tables alone."""
    devices, cables = plan.devices().to_dicts(), plan.cables("all").to_dicts()
    network = study_of(plan).network
    found = {f"device:{device['name']}" for device in devices}
    found |= {f"cable:{cable['id']}" for cable in cables}
    ports = sorted({f"cage:{c[f'{e}_device']}/{c[f'{e}_port']}" for c in cables for e in "ab"})
    found |= set({cage_of(network, port): port for port in reversed(ports)}.values())
    for device, cards in zip(devices, network.devices.cards, strict=True):
        found |= {f"card:{device['name']}/{card + 1}" for card in range(cards)}
        if device["role"] == "bag":
            found |= {f"{k}:{device['site']}/{device[k]}" for k in ("plane", "hall", "power")}
    for span in network.region.backbone.spans:
        found |= {f"route:{','.join(span.between)}/{name}" for name in span.routes or (1, 2)}
        found |= {f"duct:{name}" for route in span.routes.values() for name in route.ducts_m}
    return found | {f"risk:{name}" for name in network.region.risks}


def rate_settings(open_shares):
    """Each thing of a kind has that many faults open at an average moment. Others never fail."""
    mtbfs_h = {kind: 10 / open_shares.get(kind, 1e-12) for kind in FAILURE_KINDS}
    return [f"availability.rates.{k}={{mtbf: {h:.0f}h, repair: 10h}}" for k, h in mtbfs_h.items()]


def simulated_share(plan, open_shares, moments):
    """The share of random moments at which the traffic gets its need."""
    study, random = study_of(plan), np.random.default_rng(0)
    selectors = [own for own in sorted(every_selector(plan)) if own.split(":")[0] in open_shares]
    selections = [select(study.network, [own]) for own in selectors]
    chances = -np.expm1([-open_shares[own.split(":")[0]] for own in selectors])
    states = Counter(
        tuple(np.flatnonzero(random.random(len(chances)) < chances)) for _ in range(moments)
    )
    held = 0
    for down, count in states.items():
        failed = union(study.network, [selections[at] for at in down]).cables
        held += count * study.routed.after(failed).carried.holds
    return held / moments


def estimates(plan, samples, seeds):
    """Superspine's availability for each seed, without the other studies."""
    study = study_of(plan)
    classifier = Classifier(study.network)
    classes = classifier.classes(Base())
    with Workers(joined_in=True) as workers:
        runner = Runner(study.design.inputs, study.routed, workers)
        singles = Sweep(classifier, classes, *runner.run_classes("", [classes]))
        moments = AvailabilityStudy(classifier, runner, most_pairs=2000)
        return [moments.start(singles, samples, seed)() for seed in seeds]
