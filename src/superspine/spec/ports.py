"""Port and host names as people write them: lists, ranges, and short or long forms."""

import re
from collections.abc import Iterable

from superspine.base.units import UnitError

MAX_PORTS = 512
_PORT = re.compile(r"[A-Za-z0-9][A-Za-z0-9/_.:-]{0,39}")


def parse_ports(text: str) -> list[str]:
    """`Ethernet49-52`, `Et1/1-4`, `Ethernet49/1-52/1`, `swp[1-4]`, joined by commas or spaces."""
    text = re.sub(r"\s*[\u2013\u2014]\s*|\s+-\s+|(?<=\d)\s+to\s+", "-", text.strip())
    text = re.sub(r"(?<=[A-Za-z]) +(?=\d)", "", text)
    ports: list[str] = []
    for item in filter(None, re.split(r"[,;\s]+", text)):
        if item[0].isdigit() and ports and (stem := re.match(r"\D*", ports[-1])):
            item = stem[0] + item
        ports += _expanded(item)
        if len(ports) > MAX_PORTS:
            raise UnitError(f"that is more than {MAX_PORTS} ports", "Check the ranges.")
    for port in ports:
        if not _PORT.fullmatch(port) or not re.search(r"\d", port):
            raise UnitError(f"{port[:60]!r} is not a port", "Write it like Ethernet49/1.")
        if port.isdigit() and len(ports) == 1:
            message = f"'{port}' is ambiguous: it may be a port or a count of ports"
            raise UnitError(message, "Give the ports' names, such as Ethernet49-56.")
    return ports


def _expanded(item: str) -> list[str]:
    if match := re.fullmatch(r"(.*)\[(\d{1,6})-(\d{1,6})\](.*)", item):
        return _counted(item, *match.groups())
    match = re.fullmatch(r"(.*\d)-([A-Za-z]*)(\d[\d/:]*)", item)
    if match is None:
        return [item]
    parts, last = re.split(r"(\d{1,6})", match[1]), re.split(r"(\d{1,6})", match[3])
    # The range's end gives the last numbers of its start, and exactly one of them differs.
    offset = len(parts) - len(last)
    differing = [
        at for at in range(1, len(last), 2) if offset >= 0 and last[at] != parts[offset + at]
    ]
    if len(differing) != 1:
        message = f"'{item}' is an ambiguous range"
        raise UnitError(message, "Let one number vary, as in Ethernet[1-4]/1.")
    at = offset + differing[0]
    before, after = "".join(parts[:at]), "".join(parts[at + 1 :])
    return _counted(item, before, parts[at], last[differing[0]], after)


def _counted(item: str, before: str, first: str, last: str, after: str) -> list[str]:
    if not 0 <= int(last) - int(first) < MAX_PORTS:
        raise UnitError(f"'{item}' runs backwards or is too long", "Write the lower number first.")
    return [f"{before}{n:0{len(first)}}{after}" for n in range(int(first), int(last) + 1)]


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
