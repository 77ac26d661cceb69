"""What a release promised, as one fact a line in tests/released. Facts are only ever added."""

import inspect
import os
from fnmatch import fnmatchcase

from helpers import ROOT

RELEASED = ROOT / "tests/released"
# Objects whose keys are results, such as the selector of a worst case.
KEYED_BY_RESULTS = (
    "*platforms.*.ring_gbps",
    ".unknown",
    ".mismatches*.model",
    ".mismatches*.kernel",
    ".mismatches*.installed",
    ".may_not_drain",
    ".changes*.configs",
    ".changes*.design",
)
KINDS = {bool: "true or false", int: "number", float: "number", str: "text"}


def assert_kept(name, facts):
    """With FREEZE=1, which is for the moment of a release, new facts are promised too."""
    path, facts = RELEASED / f"{name}.txt", set(facts)
    freezing = bool(os.environ.get("FREEZE"))
    promised = set() if freezing and not path.exists() else set(path.read_text().splitlines())
    # A key that was null or empty when it was frozen may since have a value.
    lost = sorted(promised - facts - {fact.partition(": ")[0] for fact in facts})
    assert not lost, f"{path.name} was released with these"
    if freezing:
        path.write_text("".join(f"{fact}\n" for fact in sorted(promised | facts)))


def keys_of(value, path=""):
    """Each key of a JSON document, by its path, and the type of each that has a plain value."""
    if type(value) in KINDS:
        yield f"{path}: {KINDS[type(value)]}"
    elif path:
        yield path
    if isinstance(value, dict):
        by_results = any(fnmatchcase(path, pattern) for pattern in KEYED_BY_RESULTS)
        for key, inner in value.items():
            yield from keys_of(inner, f"{path}.{'*' if by_results else key}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys_of(inner, f"{path}[]")


def assert_keys_kept(name, *documents):
    assert_kept(f"json-{name}", (key for document in documents for key in keys_of(document)))


def values_of(value, path=""):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from values_of(inner, f"{path}.{key}")
    elif isinstance(value, list | tuple):
        for at, inner in enumerate(value):
            yield from values_of(inner, f"{path}.{at}")
    else:
        yield f"{path} = {value}"


def signature_facts(title, function):
    parameters = inspect.signature(function).parameters.values()
    for position, parameter in enumerate(parameters):
        yield f"{title}({parameter.name})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{title}({parameter.name}) is argument {position}"
        if parameter.default is not parameter.empty:
            yield f"{title}({parameter.name}) defaults to {parameter.default!r}"
    required = [own.name for own in parameters if own.default is own.empty]
    yield f"{title} needs {' '.join(required)}"


def name_facts(name, thing):
    yield name
    if inspect.isfunction(thing):
        yield from signature_facts(name, thing)
    elif inspect.isclass(thing):
        for member, value in inspect.getmembers(thing):
            if not member.startswith("_") and not hasattr(Exception, member):
                yield from name_facts(f"{name}.{member}", value)


def metric_facts(text):
    from prometheus_client.parser import text_string_to_metric_families

    for metric in text_string_to_metric_families(text):
        for sample in metric.samples:
            yield f"{sample.name} is a {metric.type}"
            yield from (f"{sample.name} has the label {label}" for label in sample.labels)
