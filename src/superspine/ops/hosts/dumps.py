"""Saved output of mlxconfig, `ethtool -i` and nvidia-smi: a host's settings, and its faults."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from superspine.base.findings import InputError, refusal

GPU_MODEL = "GPU model"
# Assumed: where corrected errors stop being noise.
MOST_CORRECTED_HBM_ERRORS = 10_000
MOST_RETRIED_NVLINK_ERRORS = 100

# By where `nvidia-smi -q` prints it, and then by its name in --query-gpu.
_GPU_SETTINGS = {
    GPU_MODEL: ("Product Name", "name"),
    "GPU driver": ("Driver Version", "driver_version"),
    "GPU VBIOS": ("VBIOS Version", "vbios_version"),
    "GPU GSP firmware": ("GSP Firmware Version", "gsp.version"),
    "GPU persistence mode": ("Persistence Mode", "persistence_mode"),
    "GPU ECC mode": ("ECC Mode/Current", "ecc.mode.current"),
    "GPU MIG mode": ("MIG Mode/Current", "mig.mode.current"),
    "GPU memory (MiB)": ("FB Memory Usage/Total", "memory.total"),
    "GPU power limit (W)": ("(GPU )?Power Readings/(Current )?Power Limit", "power.limit"),
    "GPU PCIe width": ("PCI/GPU Link Info/Link Width/Current", "pcie.link.width.current"),
}
# What is wrong, where it shows, and the most that is harmless.
_GPU_FAULTS = [
    (
        "uncorrectable memory errors",
        r"ECC Errors/Volatile/(\w+ Uncorrectable.*|Double Bit/Total)"
        r"|ecc\.errors\.uncorrected\.volatile\..*",
        0,
    ),
    (
        "corrected memory errors, over the assumed limit",
        r"ECC Errors/Volatile/(\w+ Correctable|Single Bit/Total)"
        r"|ecc\.errors\.corrected\.volatile\..*",
        MOST_CORRECTED_HBM_ERRORS,
    ),
    ("an HBM row remap that waits for a reset", r"Remapped Rows/Pending|remapped_rows\.pending", 0),
    ("a failed HBM row remap", r"Remapped Rows/Remapping Failure.*|remapped_rows\.failure", 0),
    ("pages that wait to be retired", r"Retired Pages/Pending.*|retired_pages\.pending", 0),
    ("too many SRAM errors", r"ECC Errors/Aggregate/SRAM Threshold Exceeded", 0),
]
_NVLINK_RETRIED = re.compile(r"(Replay|CRC|Data CRC) Errors")
_NVLINK_FATAL = re.compile(r"(?!FEC|Raw).* Errors|Link recovery failed events|Tx discards")
_DEAD = re.compile(
    r"^(NVIDIA-SMI has failed|Unable to determine the device handle|No devices were found"
    r"|Failed to initialize NVML|NVML: Unable to retrieve NVLink"
    r"|ssh: (connect to host|Could not resolve)|ssh exited with exit code 255).*",
    re.MULTILINE,
)
_ABSENT = re.compile(r"\[?(N/A|Not Supported)\]?|")
_CSV_HEADING = re.compile(r"[a-z_.]+( \[\w+\])?(, ?[a-z_.]+( \[[\w%]+\])?)+")


@dataclass
class Dump:
    settings: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """Each setting's values, over the host's NICs or GPUs."""
    faults: list[str] = field(default_factory=list)
    has_counters: bool = False
    """Whether any error counter was seen; without one, no fault means nothing."""

    def __bool__(self) -> bool:
        return bool(self.settings or self.faults or self.has_counters)

    def add(self, other: "Dump") -> None:
        for setting, values in other.settings.items():
            self.settings[setting] |= values
        self.faults += other.faults
        self.has_counters |= other.has_counters


def parse_dump(text: str, file: str) -> Dump:
    """A file may hold the output of several of the tools. It is empty if it holds none."""
    dump, lines = Dump(), text.splitlines()
    _mlxconfig(lines, dump, file)
    _ethtool(lines, dump)
    _smi_table(text, dump)
    _smi_query(lines, dump, file)
    _smi_csv(lines, dump, file)
    _nvlink(lines, dump)
    dump.faults += [match[0].strip()[:120] for match in _DEAD.finditer(text)]
    return dump


def _cut_short(what: str, file: str, line: int) -> InputError:
    return refusal("bad-log", f"the output is cut short: {what}", "Save it again.", file, line)


def _mlxconfig(lines: list[str], dump: Dump, file: str) -> None:
    model, columns = "NIC", 0
    for number, line in enumerate(lines, 1):
        if kind := re.match(r"Device type: +(\S+)", line):
            model, columns = kind[1], 0
        elif line.startswith("Configurations:"):
            columns = 3 if "Current" in line else 1
        elif columns and (row := re.match(r"(?:\*|RO)? +([A-Z][A-Z0-9_\[\]]*)( .*)?$", line)):
            values = (row[2] or "").split()
            if len(values) < columns:
                raise _cut_short(f"{row[1]} lacks a value", file, number)
            # With one column, mlxconfig shows only what holds after the next boot.
            dump.settings[f"{model} {row[1]}"].add(values[1] if columns == 3 else " ".join(values))
        elif line.strip():
            columns = 0


def _ethtool(lines: list[str], dump: Dump) -> None:
    driver = None
    for line in lines:
        key, _, value = (part.strip() for part in line.partition(":"))
        if key == "driver" and " " not in value:
            driver = value
        elif driver and value and key in ("version", "firmware-version"):
            dump.settings[f"{driver} {'driver' if key == 'version' else 'firmware'}"].add(value)


def _gpu_value(key: str, value: str, gpu: str, dump: Dump) -> None:
    if _ABSENT.fullmatch(value):
        return
    # The forms of nvidia-smi differ in whether they print decimals and a unit.
    if amount := re.fullmatch(r"(\d+)(\.00)?( W| MiB|x)?", value):
        value = amount[1]
    for setting, places in _GPU_SETTINGS.items():
        if re.fullmatch("|".join(places), key):
            dump.settings[setting].add(value)
    for fault, place, most in _GPU_FAULTS:
        if re.fullmatch(place, key):
            dump.has_counters = True
            if value == "Yes" or (re.fullmatch(r"[0-9]{1,30}", value) and int(value) > most):
                dump.faults.append(f"GPU {gpu} has {fault} ({value})")


def _smi_table(text: str, dump: Dump) -> None:
    """Plain nvidia-smi cuts names short, so only its driver, limits and errors are taken."""
    if version := re.search(r"^\| NVIDIA-SMI .*Driver Version: (\S+)", text, re.MULTILINE):
        dump.settings["GPU driver"].add(version[1])
        gpus = re.findall(r"^\| +(\d+) .*\| +[0-9A-F:.]{12,} +\w+ \| +(\S+) \|", text, re.MULTILINE)
        dump.settings["GPU count"].add(str(len(gpus)))
        for gpu, errors in gpus:
            _gpu_value("ecc.errors.uncorrected.volatile.total", errors, gpu, dump)
        for limit in re.findall(r"W +/ +(\d+)W \|", text):
            _gpu_value("power.limit", limit, "", dump)


def _smi_query(lines: list[str], dump: Dump, file: str) -> None:
    sections: list[tuple[int, str]] = []
    gpus, attached, inside = list[str](), None, False
    for line in lines:
        key, colon, value = (part.strip() for part in line.partition(" :"))
        depth = len(line) - len(line.lstrip())
        if gpu := re.fullmatch(r"GPU ([0-9A-Fa-f]{4,8}:[0-9A-Fa-f:.]+)", line.rstrip()):
            gpus.append(gpu[1])
            sections, inside = [], True
        elif line[:1].strip():
            inside = False
            if key == "Attached GPUs" and re.fullmatch(r"[0-9]{1,4}", value):
                attached = int(value)
            elif key == "Driver Version" and colon:
                _gpu_value(key, value, "", dump)
        elif inside and key:
            sections = [*(outer for outer in sections if outer[0] < depth), (depth, key)]
            if colon:
                _gpu_value("/".join(name for _, name in sections), value, gpus[-1], dump)
    if attached is not None:
        if len(gpus) < attached:
            raise _cut_short(f"it has {len(gpus)} of {attached} GPUs", file, len(lines))
        dump.settings["GPU count"].add(str(attached))


def _smi_csv(lines: list[str], dump: Dump, file: str) -> None:
    columns: list[str] = []
    count = 0
    for number, line in enumerate([*lines, ""], 1):
        cells = [cell.strip() for cell in line.split(",")]
        if _CSV_HEADING.fullmatch(line.strip()):
            columns, count = [cell.partition(" ")[0] for cell in cells], 0
        elif columns and len(cells) == len(columns):
            row = dict(zip(columns, cells, strict=True))
            for key, value in row.items():
                _gpu_value(key, value, row.get("index", str(count)), dump)
            count += 1
        elif columns and len(cells) > 1 and number == len(lines):
            raise _cut_short("this row lacks columns", file, number)
        elif columns:
            columns = []
            if count and dump:
                dump.settings["GPU count"].add(str(count))


def _nvlink(lines: list[str], dump: Dump) -> None:
    gpu = None
    for line in lines:
        if heading := re.match(r"GPU (\d+): ", line):
            gpu = heading[1]
        elif gpu and (link := re.fullmatch(r"\s+Link (\d+): (.*?)(?:: ([0-9]{1,30}))?\s*", line)):
            dump.has_counters = True
            most = MOST_RETRIED_NVLINK_ERRORS if _NVLINK_RETRIED.fullmatch(link[2]) else 0
            if link[2] == "<inactive>":
                dump.faults.append(f"GPU {gpu} NVLink {link[1]} is inactive")
            elif _NVLINK_FATAL.fullmatch(link[2]) and int(link[3] or 0) > most:
                dump.faults.append(f"GPU {gpu} NVLink {link[1]} has {link[3]} {link[2]}")
