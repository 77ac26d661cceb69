"""Lists of ports, as people and switches write them. What is not understood is refused.

list  = item, then more after commas, semicolons or spaces
item  = name | range | the last numbers of the name before, or a range of those
range = NAME-NAME | NAME-its last numbers | a name with N-M or [N-M,K] for any number
"""

import math
import re
from itertools import product

from superspine.base.units import UnitError

MAX_PORTS = 512
MAX_LENGTH = 40
EXAMPLES = "Write ports like Ethernet49/1, Ethernet[49-52]/1 or swp1s0-swp4s0."

# Each vendor's names, with # for a number.
NAME_FORMS = re.compile(
    r"""
    swp\#(s\#)?                                    # Cumulus
    | etp\#[a-h]?                                  # SONiC's aliases
    | en[a-z]\#([a-z]{1,2}\#)*                     # Linux
    | \#/\#/c\#(/\#)?                              # Nokia SR OS
    | \#ge\#(/\#)+(:\#)?                           # Huawei and H3C
    | (?!swp\#)([a-z]+[-_])*[a-z]*                 # EOS, SONiC, FBOSS, Cisco, Junos, SR Linux, Dell
      \#([/_]\#)*((?<=[/_]\#):\#)?(\.\#)?
    """,
    re.VERBOSE | re.IGNORECASE,
)
# The words that switches print with a space before the number.
SPACED = re.compile(r"\b(et|eth|[a-z]*ethernet|[a-z]*gige|swp|etp|port) +(?=[\d\[])", re.IGNORECASE)
NUMBER = re.compile(r"(\d{1,6})")
CHOICE = re.compile(r"(\[[^\]]*\]|\d{1,6}-\d{1,6})")


def parse_ports(text: str) -> list[str]:
    text = re.sub(r"\s*[\u2013\u2014]\s*|\s+-\s+|(?<=\d)\s+to\s+", "-", text.strip())
    ports: list[str] = []
    for item in re.findall(r"(?:\[[^\]]*\]|[^,;\s])+", SPACED.sub(r"\1", text)):
        if ports and item[0].isdigit() and _form(item).split("-")[0] != _form(ports[-1]):
            item = _continued(ports[-1], item)
        for port in _expanded(item):
            if not is_port_name(port):
                raise _not_a_port(item)
            ports.append(port)
        if len(ports) > MAX_PORTS:
            raise _too_many()
    if len(ports) == 1 and ports[0].isdigit():
        message = f"'{ports[0]}' is ambiguous: it may be a port or a count of ports"
        raise UnitError(message, "Give the ports' names, such as Ethernet49-56.")
    return ports


def is_port_name(name: str) -> bool:
    return len(name) <= MAX_LENGTH and "#" not in name and bool(NAME_FORMS.fullmatch(_form(name)))


def _form(name: str) -> str:
    return NUMBER.sub("#", name).lower()


def _not_a_port(item: str) -> UnitError:
    return UnitError(f"{item[:60]!r} is not a port or a range of ports", EXAMPLES)


def _too_many() -> UnitError:
    return UnitError(f"that is more than {MAX_PORTS} ports", "Check the ranges.")


def _head(name: str, tail: str) -> str | None:
    """What comes before the last numbers of `name`, if `tail` has their form."""
    parts, count = NUMBER.split(name), len(NUMBER.findall(tail))
    if not count or not tail[0].isdigit() or not _form(name).endswith(_form(tail)):
        return None
    return "".join(parts[: -2 * count])


def _continued(before: str, item: str) -> str:
    """`Ethernet1/49,53` goes on with Ethernet1/53."""
    head = _head(before, item.split("-")[0])
    # After swp1s0, a lone number may be the next cage or the next link in this one.
    if head is None or re.search(r"\d[a-z]+$", head, re.IGNORECASE):
        message = f"{item[:60]!r} after {before} is ambiguous"
        raise UnitError(message, "Write the port's whole name.")
    return head + item


def _expanded(item: str) -> list[str]:
    ends = re.split(r"(?<=\d)-", item)
    if len(ends) == 2 and "[" not in item:
        first, last = ends
        if (head := _head(first, last)) is not None:
            return _between(item, first, head + last)
        if _same_form(first, last):
            return _between(item, first, last)
    choices = [
        _numbers(item, part.strip("[]")) if CHOICE.fullmatch(part) else [part]
        for part in CHOICE.split(item)
    ]
    if math.prod(map(len, choices)) > MAX_PORTS:
        raise _too_many()
    return ["".join(parts) for parts in product(*choices)]


def _same_form(first: str, last: str) -> bool:
    """The second may shorten or lengthen the word, as in Ethernet1-Et4."""
    (word, _, rest), (other_word, _, other_rest) = (_form(n).partition("#") for n in (first, last))
    short, long = sorted((word, other_word), key=len)
    return bool(short) and long.startswith(short) and rest == other_rest and "#" in _form(last)


def _between(item: str, first: str, last: str) -> list[str]:
    parts, last_parts = NUMBER.split(first), NUMBER.split(last)
    differing = [at for at in range(1, len(parts), 2) if int(parts[at]) != int(last_parts[at])]
    if len(differing) > 1:
        message = f"'{item}' is an ambiguous range"
        raise UnitError(message, "Give each number's own range, as in Ethernet[1-4]/[1,5].")
    at = differing[0] if differing else 1
    before, after = "".join(parts[:at]), "".join(parts[at + 1 :])
    return [before + number + after for number in _numbers(item, f"{parts[at]}-{last_parts[at]}")]


def _numbers(item: str, ranges: str) -> list[str]:
    """`08-10,12`, with as many digits as each range's start."""
    numbers = []
    for part in ranges.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,6})(?:-([0-9]{1,6}))?\s*", part)
        if match is None:
            raise _not_a_port(item)
        first, last = int(match[1]), int(match[2] or match[1])
        if not 0 <= last - first < MAX_PORTS:
            message = f"'{item[:60]}' runs backwards or is too long"
            raise UnitError(message, "Write the lower number first.")
        numbers += [f"{number:0{len(match[1])}}" for number in range(first, last + 1)]
    return numbers
