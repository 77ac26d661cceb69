"""Gathering what the audits of cabling and configs need, live or from saved files."""

from dataclasses import dataclass
from pathlib import Path

from superspine.base.files import files_under, read_output
from superspine.base.findings import Finding, InputError, for_each, listed, refusal
from superspine.network.network import Network
from superspine.ops.audit.cabling import find_switch
from superspine.ops.live import Live, grouped
from superspine.platforms.driver import Neighbour
from superspine.platforms.lldp import parse_neighbours
from superspine.platforms.shell import NoAnswerError

MAX_LLDP_BYTES = 20_000_000


@dataclass(frozen=True)
class ConfigDrift:
    device: str
    extra: tuple[str, ...]
    missing: tuple[str, ...]


def audit_configs(live: Live) -> tuple[list[ConfigDrift], list[Finding]]:
    drifts, findings = [], []
    for name, reading in live.readings.items():
        if drift := live.target.drift(name, live.target.config(name), reading.config):
            extra, missing = (tuple(map(" / ".join, part)) for part in (drift.extra, drift.missing))
            drifts.append(ConfigDrift(name, extra, missing))
            hint = f"To put it back: superspine rollout --only device:{name} --force"
            message = f"{name} {listed(drift.shown())}"
            findings.append(Finding("config-drift", "error", message, hint))
    if live.drained:
        findings.append(Finding("drained", "note", f"drained: {listed(live.drained, 12)}"))
    return drifts, findings


def live_neighbours(live: Live) -> tuple[dict[str, list[Neighbour]], list[Finding]]:
    heard, deaf = {}, {}
    for name, answer in live.target.ask(live.readings, lambda driver: driver.neighbours()).items():
        try:
            if isinstance(answer, NoAnswerError):
                raise answer
            heard[name] = parse_neighbours(answer, name)
        except (NoAnswerError, InputError):
            deaf[name] = "lldpd does not answer"
    hint = "A lab needs `lab up --lldp`. Saved output can be given with --lldp."
    return heard, [
        Finding("not-checked", "warning", f"cabling was not read on {listed(names)}: {why}", hint)
        for why, names in grouped(deaf).items()
    ]


def saved_neighbours(network: Network, paths: list[Path]) -> dict[str, list[Neighbour]]:
    """Each file is named after its switch, or lies in a folder that is."""

    def read(path: Path) -> tuple[str, list[Neighbour]]:
        name = find_switch(network, path.name) or find_switch(network, path.resolve().parent.name)
        if name is None:
            hint = f"Name it after its switch, such as {network.devices.name[0]}.json."
            raise refusal("unknown-name", "no switch of the region has this name", hint, str(path))
        return name, parse_neighbours(read_output(path, MAX_LLDP_BYTES), str(path))

    heard: dict[str, list[Neighbour]] = {}
    for name, neighbours in for_each(read, files_under(paths)):
        heard.setdefault(name, []).extend(neighbours)
    return heard
