"""Slurm's lists of hosts, such as `n[001-004,009],login1`."""

import re
from collections.abc import Iterable
from itertools import groupby

from ClusterShell.NodeSet import RESOLVER_NOGROUP, NodeSet, NodeSetException

from superspine.base.findings import refusal

MOST_HOSTS = 1_000_000
_LIST = re.compile(r"([\w.-]|\[\d{1,9}([,-]\d{1,9})*\])+")


def compress(hosts: Iterable[str]) -> str:
    """Only a number at the end is folded. NodeSet folds any, which not every Slurm reads."""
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
        # NodeSet builds a range before it can be counted, and takes `!`, `&` and `^` for operators.
        sizes = [abs(int(b) - int(a)) + 1 for a, b in re.findall(r"[\[,](\d{1,9})-(\d{1,9})", part)]
        try:
            is_list = sum(sizes) <= MOST_HOSTS and _LIST.fullmatch(part)
            nodes = NodeSet(part, resolver=RESOLVER_NOGROUP) if is_list else [part]
        except NodeSetException as error:
            raise refusal("bad-value", f"{part!r} is not a list of hosts: {error}") from None
        if max(sum(sizes), len(hosts) + len(nodes)) > MOST_HOSTS:
            raise refusal("bad-value", f"{part!r} is more than {MOST_HOSTS:,} hosts")
        hosts += nodes
    return hosts
