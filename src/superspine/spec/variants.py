"""`--vary`, and a scenario file's runs: one for each combination of the values that it varies."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

from superspine.base.findings import InputError, for_each, refusal
from superspine.spec.fields import validated
from superspine.spec.inputs import read_inputs
from superspine.spec.origin import Origin
from superspine.spec.overrides import changed_copy, read_changed
from superspine.spec.scenario import Scenario

MOST_RUNS = 256
MOST_READ = 50
# The value is well written, and the region lacks what it would need.
NO_SLIPS = ("topology", "missing-figure")


def alternatives(text: str) -> list[str]:
    """The settings that `--vary PATH=A,B` stands for."""
    path, equals, values = text.partition("=")
    if not equals or not values.strip():
        hint = "Write PATH=A,B, such as backbone.wiring=planar,spread."
        raise refusal("bad-set", "this is not a path and its values", hint, f"--vary {text}")
    # A comma inside a list or a mapping, as in demand.survive=[cable,device],[cable], is its own.
    items = [""]
    for piece in values.split(","):
        items[-1] += piece
        is_open = sum(map(items[-1].count, "[{")) > sum(map(items[-1].count, "]}"))
        if is_open:
            items[-1] += ","
        else:
            items.append("")
    return [f"{path}={value.strip()}" for value in (items if items[-1] else items[:-1])]


def combinations_of(vary: Sequence[str], most: int, times: int = 1) -> list[tuple[str, ...]]:
    """The settings of each design that the `--vary` flags ask for, of `times` region files."""
    choices = [list(dict.fromkeys(alternatives(text))) for text in vary]
    if (count := times * math.prod(map(len, choices))) > most:
        message = f"that is {count:,} designs, and the limit is {most:,}"
        raise refusal("limit", message, "Vary fewer values.")
    return list(product(*choices))


def refuse_slips(
    regions: Sequence[Path], settings: Sequence[str], combinations: Sequence[tuple[str, ...]]
) -> None:
    """Before any work: a file or a value that cannot be read, whatever it is combined with."""
    variants = list(product(regions, combinations))
    holding = defaultdict[object, list[tuple[Path, tuple[str, ...]]]](list)
    for region, changes in variants:
        for choice in (region, *changes):
            holding[choice].append((region, changes))

    def read_one_of(own: list[tuple[Path, tuple[str, ...]]]) -> None:
        errors = []
        for region, changes in own[:: max(len(own) // MOST_READ, 1)]:
            try:
                read_inputs(region, [*settings, *changes])
                return
            except InputError as error:
                if all(found.code in NO_SLIPS for found in error.findings):
                    return
                errors.append(error)
        raise errors[0]

    for_each(read_one_of, holding.values())


@dataclass(frozen=True)
class Variant:
    set: tuple[str, ...]
    """The varied values that this run has; empty if nothing is varied."""
    scenario: Scenario
    origin: Origin


def read_variants(path: Path, settings: Sequence[str], vary: Sequence[str]) -> list[Variant]:
    document = read_changed(path, settings, "scenario", "headroom")
    written = validated(Scenario, document).vary if "vary" in document.data else {}
    # What the command line sets or varies is not varied by the file.
    fixed = {text.partition("=")[0].strip() for text in (*settings, *vary)}
    choices = [[f"{key}={value}" for value in written[key]] for key in written if key not in fixed]
    choices += map(alternatives, vary)
    if (count := math.prod(map(len, choices))) > MOST_RUNS:
        message = f"that is {count:,} runs, and the limit is {MOST_RUNS}"
        raise refusal("limit", message, "Vary fewer values.", document.file, 1)

    def variant(changes: tuple[str, ...]) -> Variant:
        own = changed_copy(document, changes) if changes else document
        return Variant(changes, validated(Scenario, own), own.origin)

    return for_each(variant, product(*choices))
