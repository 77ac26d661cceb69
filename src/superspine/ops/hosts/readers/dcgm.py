"""The metrics of NVIDIA's DCGM exporter, in Prometheus's text format."""

import re
from collections import defaultdict

from prometheus_client.parser import text_string_to_metric_families

from superspine.ops.hosts.evidence import BrokenBlockError, Dump, Report
from superspine.ops.hosts.readers.fields import field_at, gpu_from
from superspine.ops.hosts.readers.kernel import take_xid
from superspine.ops.hosts.readers.nvlink import take_link_errors

START = r"(DCGM_\w+)\{"
# DCGM reports a value that it lacks as one of the largest 32-bit or 64-bit numbers.
_BLANK_32 = range(0x7FFFFFF0, 0x80000000)
_LEAST_BLANK_64 = 2**62
_XID = "DCGM_FI_DEV_XID_ERRORS"
_LINK_ERRORS = {
    "DCGM_FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL": "CRC Errors",
    "DCGM_FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL": "Data CRC Errors",
    "DCGM_FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL": "Replay Errors",
    "DCGM_FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL": "Recovery Errors",
}
_LABELS = {
    "gpu": "index",
    "pci_bus_id": "pci.bus_id",
    "modelName": "name",
    "DCGM_FI_DRIVER_VERSION": "driver_version",
}


def read_dcgm(lines: list[str], start: int, dump: Dump) -> int:
    gpus: dict[str, list[tuple[str, str]]] = defaultdict(list)
    at = start
    while at < len(lines):
        if metric := re.match(START, lines[at]):
            name = metric[1]
            # The first metric names every GPU, even if none that matters is exported.
            if field_at(name) or name in (_XID, *_LINK_ERRORS) or lines[start].startswith(name):
                _take(lines[at], at, gpus, dump)
        elif lines[at].strip()[:1] not in ("", "#"):
            break
        at += 1
    dump.reports.append(Report([gpu_from(values) for values in gpus.values()]))
    return at


def _take(line: str, at: int, gpus: dict[str, list[tuple[str, str]]], dump: Dump) -> None:
    try:
        (family,) = text_string_to_metric_families(line)
        name, labels, value = family.samples[0][:3]
    except (ValueError, IndexError):
        raise BrokenBlockError("this metric is cut short or torn", at) from None
    if "gpu" not in labels:
        return
    gpu = labels.get("pci_bus_id", labels["gpu"]).upper()
    if gpu not in gpus:
        gpus[gpu] += [(path, labels[label]) for label, path in _LABELS.items() if label in labels]
    if not 0 <= value < _LEAST_BLANK_64 or (count := int(value)) in _BLANK_32:
        return
    if name == _XID and count:
        take_xid(gpu, count, "", dump)
    elif name in _LINK_ERRORS:
        take_link_errors(f"GPU {gpu} NVLink", _LINK_ERRORS[name], str(count), dump)
    else:
        gpus[gpu].append((name, str(count)))
