"""Xid and SXid lines in the kernel's log, from dmesg, journalctl or syslog."""

import re

from superspine.ops.hosts.evidence import Dump
from superspine.ops.hosts.readers.fields import bus_id

START = (
    r"(<\d+>|kern +: ?\w+ *: )?\[( *\d+\.\d+|\w{3} \w{3} [ \d:]+)\] "
    r"|\d{4}-\d\d-\d\dT[\d:]+,\d+|(\w{3} +\d+ |\d{4}-\d\d-\d\dT)\d\d:\S+ \S+ kernel: "
    r"|.*(NVRM|nvswitch\d*): |-- (No entries|Boot|Logs begin|Journal begins)"
)
_LINE = re.compile(START)
_XID = re.compile(r"NVRM: Xid \((?:PCI:)?([^)]*)\): (\d{1,9})\b(.*)")
_FATAL_SXID = re.compile(r"SXid \((?:PCI:)?([^)]*)\): (\d+), Fatal")

# By the action that NVIDIA's Xid catalog gives: a reset, a reboot or a repair.
_FAULTS = {
    46: "it stopped processing",
    48: "an uncorrectable memory error",
    54: "its power is not connected",
    62: "its microcontroller halted",
    64: "a failed row remap",
    74: "an NVLink error",
    79: "it fell off the bus",
    95: "an uncontained memory error",
    119: "its GSP timed out",
    120: "a GSP error",
    140: "an unrecovered ECC error",
}
_FAULTS |= dict.fromkeys((78, 109, 110, 136, 143, 151, 155, 156, 158), "it needs attention")
# The catalog's action is to restart the program, or none.
_HARMLESS = {8, 11, 13, 14, 25, 31, 32, 37, 38, 39, 40, 41, 43, 44, 45, 60, 63, 75, 76, 77, 80}
_HARMLESS |= {88, 89, 92, 93, 94, 121, 137, 139, 141, 152, 153, 157, 160, 161}
_HARMLESS |= {*range(66, 73), *range(82, 87), *range(96, 109), *range(126, 136)}
_NVLINK_5 = range(144, 151)
_RECOVERY_ACTION = 154


def read_kernel_log(lines: list[str], start: int, dump: Dump) -> int:
    dump.has_kernel_log = True
    at = start
    # A message goes on in indented lines.
    while at < len(lines) and (_LINE.match(lines[at]) or lines[at][:1].isspace()):
        line = lines[at]
        if xid := _XID.search(line):
            take_xid(bus_id(xid[1]) or xid[1], int(xid[2]), xid[3], dump)
        elif "SXid" in line and (sxid := _FATAL_SXID.search(line)):
            dump.faults.append(f"NVSwitch {sxid[1]} logged the fatal SXid {sxid[2]}")
        elif "fallen off the bus" in line:
            dump.faults.append("the kernel logged that a GPU fell off the bus")
        elif "RmInitAdapter failed" in line:
            dump.faults.append("the kernel logged that a GPU failed to start")
        elif "NVRM: Xid" in line:
            dump.doubts.append("an Xid line was not understood")
        at += 1
    return at


def take_xid(gpu: str, xid: int, detail: str, dump: Dump) -> None:
    logged = f"GPU {gpu} logged Xid {xid}"
    if xid in _FAULTS:
        dump.faults.append(f"{logged}: {_FAULTS[xid]}")
    elif xid in _NVLINK_5 and re.search(r"(?<!-)\bFatal\b", detail):
        dump.faults.append(f"{logged}: a fatal NVLink error")
    elif xid == _RECOVERY_ACTION and (action := re.search(r" to 0x\w+ \((.*?)\)", detail)):
        if action[1] != "None":
            dump.faults.append(f"{logged}: {action[1]}")
    elif xid not in _HARMLESS and not (xid in _NVLINK_5 and "Nonfatal" in detail):
        dump.doubts.append(f"{logged}, which may or may not be a fault")
