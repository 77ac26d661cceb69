"""Which host a saved file, or each of its lines, is of."""

import re
from collections import defaultdict
from pathlib import Path

from superspine.interop.hostlist import expand

Lines = list[tuple[int, str]]
"""Each with its number in the file."""

_KERNEL_TOOLS = "dmesg|journalctl|journal|kernel|kern|syslog|messages|xid"
_NIC_TOOLS = "mlxconfig|mstconfig|ethtool"
_TOOLS = (
    f"{_KERNEL_TOOLS}|{_NIC_TOOLS}|nvidia[._-]?smi|nvidia(?![._-].*\\d)|smi|nvlink|ecc|dcgm|metrics"
)
_TOOL_FIRST = re.compile(rf"(?:(?:{_TOOLS})(?:[._-]|$))+|(txt|log|csv|out)$", re.IGNORECASE)
_TOOL_LAST = re.compile(rf"[._-]({_TOOLS})([._-].*)?$|\.[a-z]+$", re.IGNORECASE)

# Programs start their own messages like a host's line.
_PROGRAMS = "NVRM|kernel|bash|sh|zsh|sudo|ssh|env|timeout|dmesg|clush|Warning"
_PREFIXED = re.compile(rf"(?!(?:{_PROGRAMS}):)([A-Za-z0-9][\w.-]*):(?: |$)(.*)")
# As `clush -b` and dshbak head the output that several hosts share.
_GATHERED = re.compile(r"-{5,}\n([A-Za-z0-9][\w.,\[\]-]*)(?: \(\d+\))?\n-{5,}$")
_STATUS = re.compile(r"(?:pdsh@\S+|clush): ([\w.,\[\]-]+)(?: \(\d+\))?: (.*)")
_DCGM_HOST = re.compile(r'DCGM_\w+\{(?:.*,)? ?[Hh]ostname="([^"]+)"')
_SYSLOG_HOST = re.compile(r"(?:\w{3} +\d+ |\d{4}-\d\d-\d\dT)\d\d:\S+ (\S+) kernel: ")


def is_kernel_log(path: Path) -> bool:
    words = re.split(r"[._/-]", f"{path.parent.name}/{path.name}".lower())
    return not set(words).isdisjoint(_KERNEL_TOOLS.split("|"))


def named_by_path(root: Path, path: Path) -> str | None:
    """HOST/anything, HOST.txt, HOST-TOOL.txt, TOOL-HOST.txt or TOOL/HOST.txt."""
    folder = path.parent.name
    if path.parent not in (root, root.parent) and not _TOOL_FIRST.fullmatch(folder):
        return folder
    if not (tool := _TOOL_FIRST.match(path.name)):
        return _TOOL_LAST.sub("", path.name)
    # After a NIC's tool comes an interface, and after others maybe an option or a date.
    rest = _TOOL_LAST.sub("", path.name[tool.end() :])
    is_host = re.match(r"[A-Za-z].*\d", rest) and not re.search(_NIC_TOOLS, tool[0], re.IGNORECASE)
    return rest if is_host else None


def by_prefix(lines: list[str]) -> tuple[dict[str, Lines], Lines]:
    """From pdsh or clush: each host's lines, and those of none. Both are empty for other files."""
    head = [line for line in lines[:200] if line.strip()][:20]
    if not any(_PREFIXED.match(own) or _STATUS.match(own) or own[:5] == "-----" for own in head):
        return {}, []
    by_host, block, block_from, strays = defaultdict(list), list[str](), 0, []
    for at, line in enumerate(lines):
        if status := _STATUS.match(line):
            for name in expand(status[1]):
                by_host[name].append((at + 1, status[2]))
        elif line[:1] == "-" and (heading := _GATHERED.match("\n".join(lines[at : at + 3]))):
            block, block_from = expand(heading[1]), at + 3
        elif block:
            for name in block if at >= block_from else ():
                by_host[name].append((at + 1, line))
        elif prefixed := _PREFIXED.match(line):
            by_host[prefixed[1]].append((at + 1, prefixed[2]))
        elif line.strip():
            strays.append((at + 1, line))
    is_of_many = len(strays) <= sum(map(len, by_host.values()))
    return (by_host, strays) if is_of_many else ({}, [])


def by_label(lines: list[str], named: str | None) -> tuple[dict[str, Lines], Lines]:
    """The same for metrics and syslog, which name a host in each line."""
    by_host, strays = defaultdict(list), []
    for number, line in enumerate(lines, 1):
        if label := _DCGM_HOST.match(line) or _SYSLOG_HOST.match(line):
            by_host[label[1]].append((number, line))
        elif line[:1].strip() and not line.startswith(("#", "-- ")):
            strays.append((number, line))
    # A host that boots is `localhost` at first.
    labels = {label.lower().partition(".")[0] for label in by_host} - {"localhost"}
    # A lone label may name a pod, so the file's own name comes first.
    is_its_own = not named or re.sub(r"[_-][a-z]+$", "", named.lower()) in labels
    is_of_labels = len(labels) > 1 or (labels and is_its_own and not strays)
    return (by_host, strays) if is_of_labels else ({}, [])
