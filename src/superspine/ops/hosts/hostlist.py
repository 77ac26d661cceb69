"""Slurm's lists of hosts, such as `n[001-004,009],login1`."""

import re
from collections.abc import Iterable
from itertools import groupby

from superspine.base.findings import refusal

MOST_HOSTS = 1_000_000


def compress(hosts: Iterable[str]) -> str:
    stems: dict[tuple[str, int], list[int]] = {}
    for host in sorted(set(hosts)):
        stem, digits = re.findall(r"^(.*?)(\d{0,9})$", host)[0]
        stems.setdefault((stem, len(digits)), []).append(int(digits or 0))
    parts = []
    for (stem, width), numbers in stems.items():
        spans = []
        for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
            run = [f"{number:0{width}}" for _, number in pairs]
            spans.append(f"{run[0]}-{run[-1]}" if len(run) > 1 else run[0])
        joined = ",".join(spans) if width else ""
        parts.append(f"{stem}[{joined}]" if len(numbers) > 1 else stem + joined)
    return ",".join(parts)


def expand(text: str) -> list[str]:
    hosts: list[str] = []
    for part in re.findall(r"(?:\[[^\]]*\]|[^,\s])+", text):
        match = re.fullmatch(r"([^\[]*)\[(\d{1,9}(?:[,-]\d{1,9})*)\]", part)
        for span in match[2].split(",") if match else ():
            first, last = span.split("-")[0], span.split("-")[-1]
            if not 0 <= int(last) - int(first) < MOST_HOSTS - len(hosts):
                raise refusal("bad-value", f"{part!r} runs backwards or is too long")
            numbers = range(int(first), int(last) + 1)
            hosts += [f"{part.partition('[')[0]}{number:0{len(first)}}" for number in numbers]
        if not match:
            hosts.append(part)
    return hosts
