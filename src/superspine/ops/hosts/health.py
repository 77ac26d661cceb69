"""The verdict on each host: its faults, and the checks for which there was no evidence."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from superspine.base.units import plural
from superspine.ops.hosts.evidence import Dump, Gpu, Report

Settings = dict[str, str]

GPU_MODEL, GPU_COUNT = "GPU model", "GPU count"
# Assumed: where corrected errors stop being noise.
MOST_CORRECTED_ERRORS = 10_000

_SETTINGS = {
    "model": GPU_MODEL,
    "driver": "GPU driver",
    "vbios": "GPU VBIOS",
    "gsp_firmware": "GPU GSP firmware",
    "persistence_mode": "GPU persistence mode",
    "ecc_mode": "GPU ECC mode",
    "mig_mode": "GPU MIG mode",
    "fabric_state": "GPU fabric state",
    "memory_mib": "GPU memory (MiB)",
    "power_limit_w": "GPU power limit (W)",
    "pcie_width": "GPU PCIe width",
}
_FAULTS = {
    "unreachable": "gives errors in place of its readings",
    "remap_pending": "has an HBM row remap that waits for a reset",
    "remap_failed": "has a failed HBM row remap",
    "retirement_pending": "has pages that wait to be retired",
    "repair_pending": "has a repair that waits for a reset",
    "unrepairable": "has memory that cannot be repaired",
    "sram_worn": "has too many SRAM errors",
    "power_brake": "is slowed by its power brake",
    "too_hot": "is slowed by heat",
    "asks_for_reset": "asks for a reset",
    "fabric_unhealthy": "reports an unhealthy NVLink fabric",
}
# A GPU has been checked for each if all the fields of one of its sets were read.
_GPU_CHECKS = {
    "memory errors": [{"uncorrectable_errors"}],
    "repairs": [{"remap_pending", "remap_failed"}, {"retirement_pending"}],
    "throttling": [{"hardware_slowdown"}, {"power_brake", "too_hot"}],
    "reset requests": [{"asks_for_reset"}],
}
NEEDED = frozenset({"memory errors", "repairs", "throttling"})
LINK_STATE, LINK_ERRORS, KERNEL_LOG = "NVLink state", "NVLink errors", "the kernel's log"
CHECKS = (*_GPU_CHECKS, LINK_STATE, LINK_ERRORS, KERNEL_LOG)


@dataclass
class Verdict:
    faults: list[str]
    doubts: list[str]
    checked: set[str]
    needed: frozenset[str] = NEEDED

    @property
    def passes(self) -> bool:
        return not self.faults and not self.doubts and self.needed <= self.checked


def gpu_count(reports: Sequence[Report]) -> int:
    told = _distinct(gpu for report in reports for gpu in report.gpus)
    return max([told, *(report.attached for report in reports)])


def _distinct(gpus: Iterable[Gpu]) -> int:
    """Some forms know a GPU by its index, and some by its address."""
    indexes, addresses = set(), set()
    for gpu in gpus:
        indexes.add(gpu.index)
        addresses.add(gpu.bus_id)
    return max(len(indexes - {None}), len(addresses - {None}))


def settings_of(dump: Dump) -> Settings:
    found = defaultdict(set, dump.settings)
    gpus = [gpu for report in dump.reports for gpu in report.gpus]
    for name, setting in _SETTINGS.items():
        for value in {getattr(gpu, name) for gpu in gpus} - {None}:
            found[setting].add(value if isinstance(value, str) else f"{value:.0f}")
    if count := gpu_count(dump.reports):
        found[GPU_COUNT].add(str(count))
    return {name: " and ".join(sorted(values)) for name, values in found.items()}


def checks_in(reports: Sequence[Report], gpus: int) -> set[str]:
    """The checks that these reports cover on all of a host's GPUs."""
    told = [gpu for report in reports for gpu in report.gpus]
    known = [{name for name, value in vars(gpu).items() if value is not None} for gpu in told]
    checked = set()
    for check, sets in _GPU_CHECKS.items():
        read = [gpu for gpu, own in zip(told, known, strict=True) if any(map(own.issuperset, sets))]
        if read and _distinct(read) >= gpus:
            checked.add(check)
    return checked


def _gpu_faults(gpu: Gpu) -> Iterator[str]:
    if gpu.uncorrectable_errors:
        yield f"has uncorrectable memory errors ({gpu.uncorrectable_errors})"
    if (gpu.corrected_errors or 0) > MOST_CORRECTED_ERRORS:
        yield f"has corrected memory errors, over the assumed limit ({gpu.corrected_errors})"
    yield from (fault for name, fault in _FAULTS.items() if getattr(gpu, name))
    if gpu.hardware_slowdown and not (gpu.power_brake or gpu.too_hot):
        yield "is slowed by its hardware"


def _alone(dump: Dump) -> Verdict:
    """What needs no peer."""
    faults, doubts = [], list(dump.doubts)
    for gpu in (gpu for report in dump.reports for gpu in report.gpus):
        faults += [f"GPU {gpu.name} {fault}" for fault in _gpu_faults(gpu)]
        unread = [text for name, text in gpu.unread.items() if name not in _SETTINGS]
        doubts += [f"on GPU {gpu.name}, {text.lstrip('/')}" for text in unread]
    gpus = gpu_count(dump.reports)
    checked = checks_in(dump.reports, gpus)
    given = {
        LINK_STATE: 0 < gpus <= len(dump.links_up),
        LINK_ERRORS: dump.has_link_errors,
        KERNEL_LOG: dump.has_kernel_log,
    }
    checked |= {check for check, is_given in given.items() if is_given}
    return Verdict(list(dict.fromkeys(faults + dump.faults)), list(dict.fromkeys(doubts)), checked)


def judge_peers(peers: dict[str, Dump]) -> dict[str, Verdict]:
    """Hosts of one design. They show which checks can be made, and which NVLinks are in use."""
    verdicts = {name: _alone(dump) for name, dump in peers.items()}
    given = Counter(check for verdict in verdicts.values() for check in verdict.checked)
    needed = NEEDED | {check for check, hosts in given.items() if 2 * hosts > len(peers)}
    for verdict in verdicts.values():
        verdict.needed = needed

    counts = {name: gpu_count(dump.reports) for name, dump in peers.items()}
    most = _most_common(Counter(counts.values()))
    for name, count in counts.items():
        if 0 < count < most:
            verdicts[name].doubts.append(f"it has {plural(count, 'GPU')}, and its peers {most}")

    linked = {name: dump for name, dump in peers.items() if dump.links_up}
    usual = _usual_links(list(linked.values()))
    for name, dump in linked.items():
        short = [gpu for gpu, up in dump.links_up.items() if up < usual[gpu]]
        for gpu in short:
            up = plural(dump.links_up[gpu], "NVLink")
            verdicts[name].faults.append(
                f"GPU {gpu} has {up} up, where its peers have {usual[gpu]}"
            )
        has_idle_links = any(dump.links_down.values()) or not all(dump.links_up.values())
        if len(linked) == 1 and has_idle_links and not short:
            verdicts[name].doubts.append("no peer shows whether its NVLinks are idle by design")
    return verdicts


def _usual_links(dumps: list[Dump]) -> dict[int, int]:
    if len(dumps) == 1:
        return dict.fromkeys(dumps[0].links_up, max(dumps[0].links_up.values()))
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for dump in dumps:
        for gpu, up in dump.links_up.items():
            counts[gpu][up] += 1
    return {gpu: _most_common(own) for gpu, own in counts.items()}


def _most_common(counts: Counter[int]) -> int:
    """The larger in a tie, as parts fail and do not appear."""
    return max(counts, key=lambda count: (counts[count], count), default=0)
