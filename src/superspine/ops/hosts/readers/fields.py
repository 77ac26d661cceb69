"""From the names that nvidia-smi and DCGM give a value, to the fields of a `Gpu`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from superspine.ops.hosts.evidence import Gpu

_REASONS = r"clocks_(event|throttle)_reasons_(clocks_(event|throttle)_reason_|hw_slowdown_)?"
# Each is matched to a value's whole path, in lower case and with `_` between words. In that
# spelling the text, the XML and the CSV mostly agree.
_PATHS = {
    "index": "index",
    "bus_id": "(pci_)?pci_bus_id|gpu_bus_id",
    "model": "(product_|gpu_)?name",
    "driver": "(driver|kmd)_version",
    "vbios": "vbios_version",
    "gsp_firmware": "gsp_(firmware_)?version",
    "persistence_mode": "persistence_mode",
    "ecc_mode": "ecc_mode_current(_ecc)?",
    "mig_mode": "mig_mode_current(_mig)?",
    "fabric_state": "fabric_state",
    "memory_mib": "(fb_memory_usage|memory)_total",
    "power_limit_w": "((gpu_)?power_readings_(gpu_ceiling_power_limit_)?(current_)?)?power_limit",
    "pcie_width": "pci_.*link_(width_current|widths_current_link_width)|pcie_link_width_current",
    "uncorrectable_errors": "ecc_errors_(volatile_(.*uncorrectable.*|double_bit_.*)"
    "|uncorrected_volatile_.*)|dcgm_fi_dev_ecc_dbe_vol_total",
    "corrected_errors": "ecc_errors_(volatile_(.*_correctable|single_bit_.*)"
    "|corrected_volatile_.*)|dcgm_fi_dev_ecc_sbe_vol_total",
    "remap_pending": "remapped_rows_(remapped_row_)?pending|dcgm_fi_dev_row_remap_pending",
    "remap_failed": "remapped_rows_(remapped_row_|remapping_)?failure.*"
    "|dcgm_fi_dev_row_remap_failure",
    "retirement_pending": "retired_pages_pending.*|dcgm_fi_dev_retired_pending",
    "repair_pending": ".*(channel|tpc)_?repair_?pending",
    "unrepairable": ".*unrepairable_?memory",
    "sram_worn": "ecc_errors_.*sram_threshold_?exceeded",
    "power_brake": f"{_REASONS}hw_power_brake_slowdown",
    "too_hot": f"{_REASONS}[hs]w_thermal_slowdown",
    "hardware_slowdown": f"{_REASONS}hw_slowdown",
    "slowdown_bits": f"{_REASONS}active|dcgm_fi_dev_clocks?_(event|throttle)_reasons",
    "asks_for_reset": "gpu_recovery_action"
    "|(gpu_)?reset_status_(reset_required|drain_and_reset_recommended)",
    "fabric_unhealthy": "fabric_health_(summary|bandwidth|route_unhealthy)",
}
_TEXTS = {"model", "driver", "vbios", "gsp_firmware", "fabric_state"}
_TEXTS |= {"persistence_mode", "ecc_mode", "mig_mode"}
_AMOUNTS = {"memory_mib", "power_limit_w", "pcie_width"}
_COUNTS = {"uncorrectable_errors", "corrected_errors"}
# As NVML numbers the reasons. Idle clocks and a power cap are no fault, so they are not here.
_SLOWDOWN_BITS = {"hardware_slowdown": 0x08, "too_hot": 0x20 | 0x40, "power_brake": 0x80}

_NO = re.compile(r"no|not active|none|false|0|healthy|full|not degraded", re.IGNORECASE)
_YES = re.compile(
    r"yes|active|true|[1-9]\d*|unhealthy|degraded|limited capacity|.*(reset|reboot|drain).*",
    re.IGNORECASE,
)
_ABSENT = re.compile(r"(N/A|Not Supported|Unknown|.*deprecated)?", re.IGNORECASE)
_FAILED = re.compile(r"Unknown Error|Insufficient .*|.*Not Found|Invalid Argument", re.IGNORECASE)
_AMOUNT = re.compile(r"(\d{1,15}(?:\.\d+)?) ?(?:W|MiB|x)?")
_BUS_ID = re.compile(r"([0-9A-Fa-f]{4,8}):([0-9A-Fa-f]{2}:[0-9A-Fa-f]{2})(\.\d)?")


@lru_cache(maxsize=4096)
def field_at(path: str) -> str | None:
    words = re.sub(r"[^a-z0-9]+", "_", path.lower()).strip("_")
    return next((name for name, own in _PATHS.items() if re.fullmatch(own, words)), None)


def bus_id(text: str) -> str | None:
    """As nvidia-smi prints it today. The kernel and old drivers print less."""
    found = _BUS_ID.fullmatch(text)
    return f"{found[1]:0>8}:{found[2]}{found[3] or '.0'}".upper() if found else None


def gpu_from(values: Iterable[tuple[str, str]]) -> Gpu:
    """From each value with its path."""
    gpu = Gpu()
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    for path, value in values:
        # Either can stand in place of any value.
        if "requires reset" in value:
            gpu.asks_for_reset = True
        elif "GPU is lost" in value or value == "ERR!":
            gpu.unreachable = True
        elif (name := field_at(path)) and (value := _bare(value)):
            if name in _COUNTS and re.fullmatch(r"[0-9]{1,30}", value):
                # The CSV has two names for one counter.
                part = path.lower().replace("device_memory", "dram")
                counts[name][part] = max(int(value), counts[name].get(part, 0))
            elif name in _COUNTS or not _take(gpu, name, value):
                gpu.unread[name] = f"{path} is {value[:60]!r}"
    for name, parts in counts.items():
        totals = [count for path, count in parts.items() if path.endswith("total")]
        count = max(*totals, *parts.values()) if totals else sum(parts.values())
        # No errors in a cache says nothing of the memory.
        if count or totals or any("dram" in path for path in parts):
            setattr(gpu, name, count)
    return gpu


@lru_cache(maxsize=4096)
def _bare(value: str) -> str:
    """Without brackets or a notice after it. Empty if it says that there is no value."""
    value = " ".join(value.split())
    value = value[1:-1] if value[:1] == "[" else value.partition(" [")[0]
    return "" if _ABSENT.fullmatch(value) else value


def _take(gpu: Gpu, name: str, value: str) -> bool:
    """Whether the value was understood."""
    if name in _TEXTS:
        taken: object = None if _FAILED.fullmatch(value) else value
    elif name in _AMOUNTS:
        amount = _AMOUNT.fullmatch(value)
        taken = float(amount[1]) if amount else None
    elif name == "bus_id":
        taken = bus_id(value)
    elif name == "index":
        taken = int(value) if re.fullmatch(r"[0-9]{1,4}", value) else None
    elif name == "slowdown_bits":
        return _take_bits(gpu, value)
    elif _NO.fullmatch(value):
        taken = bool(getattr(gpu, name))
    else:
        taken = True if _YES.fullmatch(value) else None
    if taken is not None:
        setattr(gpu, name, taken)
    return taken is not None


def _take_bits(gpu: Gpu, value: str) -> bool:
    if not re.fullmatch(r"0x[0-9A-Fa-f]{1,16}|0|[1-9][0-9]{0,18}", value):
        return False
    for name, bits in _SLOWDOWN_BITS.items():
        setattr(gpu, name, bool(getattr(gpu, name) or int(value, 0) & bits))
    return True
