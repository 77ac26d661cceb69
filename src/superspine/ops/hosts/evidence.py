"""What was read of a host, whichever tool and form it came in."""

from collections import defaultdict
from dataclasses import dataclass, field


@dataclass
class Gpu:
    """One GPU as one report shows it. None is what the report does not say."""

    index: int | None = None
    bus_id: str | None = None
    model: str | None = None
    driver: str | None = None
    vbios: str | None = None
    gsp_firmware: str | None = None
    persistence_mode: str | None = None
    ecc_mode: str | None = None
    mig_mode: str | None = None
    fabric_state: str | None = None
    memory_mib: float | None = None
    power_limit_w: float | None = None
    pcie_width: float | None = None
    uncorrectable_errors: int | None = None
    corrected_errors: int | None = None
    remap_pending: bool | None = None
    remap_failed: bool | None = None
    retirement_pending: bool | None = None
    repair_pending: bool | None = None
    unrepairable: bool | None = None
    sram_worn: bool | None = None
    power_brake: bool | None = None
    too_hot: bool | None = None
    hardware_slowdown: bool | None = None
    asks_for_reset: bool | None = None
    fabric_unhealthy: bool | None = None
    unreachable: bool | None = None
    unread: dict[str, str] = field(default_factory=dict)
    """By field, a value that was there and was not understood."""

    @property
    def name(self) -> str:
        return self.bus_id or str(self.index)


@dataclass
class Report:
    """One run of nvidia-smi, or one scrape of DCGM exporter."""

    gpus: list[Gpu]
    attached: int = 0
    """How many GPUs it says that the host has."""
    printed_at: float | None = None
    """The time that the report itself gives."""
    digest: str = ""
    saved_at: float = 0


@dataclass(frozen=True)
class Skipped:
    """Text that no reader understood, by its first line."""

    file: str
    line: int
    text: str
    lines: int


@dataclass
class Dump:
    reports: list[Report] = field(default_factory=list)
    settings: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """What is not a GPU's own, each with its values over the host."""
    links_up: dict[int, int] = field(default_factory=dict)
    """NVLinks, by the index of their GPU."""
    links_down: dict[int, int] = field(default_factory=dict)
    has_link_errors: bool = False
    has_kernel_log: bool = False
    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    """What may be a fault, and so keeps the host from passing."""
    skipped: list[Skipped] = field(default_factory=list)
    understood: bool = False
    """Whether a reader took any of the text."""

    def add(self, other: "Dump") -> None:
        self.reports += other.reports
        for setting, values in other.settings.items():
            self.settings[setting] |= values
        for gpu, up in other.links_up.items():
            self.add_links(gpu, up, other.links_down[gpu])
        self.has_link_errors |= other.has_link_errors
        self.has_kernel_log |= other.has_kernel_log
        self.faults += other.faults
        self.doubts += other.doubts
        self.skipped += other.skipped
        self.understood |= other.understood

    def add_links(self, gpu: int, up: int, down: int) -> None:
        """Of two readings, the worse holds."""
        if up <= self.links_up.get(gpu, up):
            self.links_up[gpu], self.links_down[gpu] = up, down


class BrokenBlockError(Exception):
    """A tool's output that is cut short or torn, at the index of a line."""

    def __init__(self, cause: str, at: int) -> None:
        super().__init__(cause)
        self.at = at
