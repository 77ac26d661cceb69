"""The settings and firmware of NICs, from `mlxconfig query` and `ethtool -i`."""

import re

from superspine.ops.hosts.evidence import BrokenBlockError, Dump

MLXCONFIG_START = r"Device #\d+:|Device type: |Configurations:"
ETHTOOL_START = r"driver: +\S+\s*$"

_ABOUT_DEVICE = re.compile(r"-{3,}|(Device( #\d+| type)?|Name|Description|PCI device):|The '")
# `*` marks a value that is not the default, and `RO` one that is read-only.
_SETTING = re.compile(r"(?=[*\s]|RO\s)[*\s]*(?:RO\s[*\s]*)?([A-Z][\w\[\].]*)(\s.*)?$")
_ABOUT_DRIVER = re.compile(
    r"(version|firmware-version|expansion-rom-version|bus-info|supports-\S+):"
)


def read_mlxconfig(lines: list[str], start: int, dump: Dump) -> int:
    model, columns = "NIC", 0
    for at in range(start, len(lines)):
        line = lines[at]
        if columns and (row := _SETTING.match(line)):
            values = (row[2] or "").split()
            if len(values) < columns:
                raise BrokenBlockError(f"the output is cut short: {row[1]} lacks a value", at)
            # With one column, mlxconfig shows only what holds after the next boot.
            dump.settings[f"{model} {row[1]}"].add(values[1] if columns == 3 else " ".join(values))
        elif kind := re.match(r"Device type: +(\S+)", line):
            model, columns = kind[1], 0
        elif line.startswith("Configurations:"):
            columns = 3 if "Current" in line else 1
        elif line.strip() and not _ABOUT_DEVICE.match(line):
            return at
    return len(lines)


def read_ethtool(lines: list[str], start: int, dump: Dump) -> int:
    driver, at = lines[start].split()[1], start + 1
    while at < len(lines) and (row := _ABOUT_DRIVER.match(lines[at])):
        value = lines[at][row.end() :].strip()
        if value and row[1] in ("version", "firmware-version"):
            dump.settings[f"{driver} {'driver' if row[1] == 'version' else 'firmware'}"].add(value)
        at += 1
    return at
