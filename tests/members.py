"""Every scenario of every class, which the product never needs to list."""

from superspine.analysis.failures.classes import _merge, _one_of_each
from superspine.analysis.failures.scenarios import concatenate, fabric_scenarios


def members_of(classifier, base):
    """Every scenario's selector and its position in `classes(base)`."""
    state = classifier.state(base)
    wholes = [fabric_scenarios(classifier.network, fabric) for fabric in classifier.network.fabrics]
    reduced = []
    for at, whole in enumerate(wholes):
        symmetries, marked = classifier._own_view(state, at)
        reduced.append(_one_of_each(whole, _merge(marked, whole, classifier._identity, symmetries)))
    rest = concatenate([classifier._bag, classifier._named(base)])
    scenarios = concatenate([*(kept for kept, _, _ in reduced), rest])
    final = _one_of_each(scenarios, classifier._across_bag(state, scenarios))[2]
    offset = 0
    for whole, (kept, _, position) in zip(wholes, reduced, strict=True):
        for at in range(len(whole)):
            yield classifier.selector(whole, at), int(final[offset + position[at]])
        offset += len(kept)
    for at in range(len(rest)):
        yield classifier.selector(rest, at), int(final[offset + at])
