"""Writing a design for one target."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from superspine.analysis.checks.healthy import check_design
from superspine.base.arrays import Bools
from superspine.base.files import InputFiles
from superspine.base.findings import Finding, by_severity, refusal, suggest
from superspine.base.outputs import write_files
from superspine.design.design import Design
from superspine.design.kinds import EXISTING_SWITCH
from superspine.platforms.context import Context, File
from superspine.platforms.macsec import read_keys
from superspine.platforms.routers import routed_devices, routed_in
from superspine.platforms.targets import CONFIG_TARGETS, ExportTarget

TOOLS = ("xlsx", "slurm", "dot", "infragraph", "simai")
TARGETS = CONFIG_TARGETS | {"netbox": ExportTarget("interop.netbox.rows")}
TARGETS |= {name: ExportTarget(f"interop.{name}") for name in TOOLS}
# Lists what the last full export wrote, so that the next can remove what it no longer writes.
MANIFEST = ".superspine-files"


@dataclass(frozen=True)
class Export:
    """What an export wrote."""

    target: str
    devices: int
    files: int
    findings: tuple[Finding, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def export_design(
    design: Design,
    target: str,
    folder: Path,
    only: Sequence[str] = (),
    key_file: Path | None = None,
) -> Export:
    if target not in TARGETS:
        raise refusal("unknown-name", f"there is no target {target!r}", suggest(target, TARGETS))
    if only and target not in CONFIG_TARGETS:
        hint = f"It applies to {', '.join(CONFIG_TARGETS)}."
        raise refusal("bad-value", f"--only does not apply to {target}", hint)
    keys = read_keys(key_file) if TARGETS[target].takes_keys else None
    context = Context(design, _chosen(design, target, only), keys)

    manifest = folder / f"{MANIFEST}-{target}"
    earlier = manifest.read_text("utf-8").splitlines() if manifest.is_file() else []
    names: list[str] = []
    module = import_module(f"superspine.{TARGETS[target].module}")

    def files() -> Iterator[File]:
        for name, content in module.files(context):
            names.append(name)
            yield name, content
        listed = sorted({*names, *(earlier if only else ())})
        yield manifest.name, "".join(f"{name}\n" for name in listed)

    write_files(folder, files(), private=keys is not None)
    if not only:
        _remove(folder, set(earlier).difference(names))
    checks = [found for found in check_design(design) if found.severity != "note"]
    findings = by_severity([*checks, *context.findings.values()])
    devices = int(context.chosen.sum()) if target in CONFIG_TARGETS else design.network.size
    return Export(target, devices, len(names), findings)


def _remove(folder: Path, names: set[str]) -> None:
    stale = {folder / name for name in names}
    for path in stale.difference(InputFiles.current().among(stale)):
        if path.resolve().is_relative_to(folder.resolve()) and path.is_file():
            path.unlink()


def _chosen(design: Design, target: str, only: Sequence[str]) -> Bools:
    network, chosen = design.network, routed_devices(design)
    if only:
        wanted = np.zeros(network.size, bool)
        for selector in only:
            wanted[routed_in(design, selector)] = True
        return wanted
    if system := TARGETS[target].fabrics_on:
        runs_it = [
            network.catalog.switches[model].os == system or model == EXISTING_SWITCH
            for model in network.devices.model
        ]
        return np.asarray(chosen & ((network.devices.fabric < 0) | runs_it))
    return chosen
