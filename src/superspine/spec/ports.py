"""Port and host names in their short and long forms."""

import re
from collections.abc import Iterable


def same_port(a: str, b: str) -> bool:
    """`Et3/1/1` is `Ethernet3/1/1`: the numbers agree, and one word starts the other."""
    short, long = sorted((re.sub(r"[^a-z]", "", name.lower()) for name in (a, b)), key=len)
    return long.startswith(short) and re.findall(r"\d+", a) == re.findall(r"\d+", b)


def match_host(seen: str, known: Iterable[str]) -> str | None:
    """The known name that `seen` is, with a domain added or left out. Names may hold dots."""
    seen = seen.strip().lower().rstrip(".") + "."
    names = {name.lower() + ".": name for name in known}
    within = [name for name in names if seen.startswith(name)]
    if within:
        return names[max(within, key=len)]
    longer = [name for name in names if name.startswith(seen)]
    return names[longer[0]] if len(longer) == 1 else None
