"""Every scenario of every class, which the product never needs to list."""

from superspine.analysis.failures.merging import one_of_each
from superspine.analysis.failures.scenarios import concatenate, fabric_scenarios, span_scenarios


def members_of(classifier, base):
    """Every scenario's selector and its position in `classes(base)`."""
    state, network = classifier.state(base), classifier.network
    wholes = [fabric_scenarios(network, fabric) for fabric in network.fabrics]
    wholes += [span_scenarios(network, span) for span in network.spans]
    merged = list(classifier._merged_parts(state, bag_only=False))
    rest = concatenate([classifier._bag, classifier._named(base)])
    scenarios = concatenate([*(kept for kept, _ in merged), rest])
    final = one_of_each(scenarios, classifier._across_bag(state, scenarios)).position
    offset = 0
    for whole, (kept, position) in zip(wholes, merged, strict=True):
        for at in range(len(whole)):
            yield classifier.selector(whole, at), int(final[offset + position[at]])
        offset += len(kept)
    for at in range(len(rest)):
        yield classifier.selector(rest, at), int(final[offset + at])
