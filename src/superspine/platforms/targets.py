"""The configs that `export --to` can write, and the drivers that an inventory can name."""

from dataclasses import dataclass

from superspine.platforms.driver import Driver
from superspine.platforms.frr.driver import FRR
from superspine.platforms.sonic.driver import SonicDriver


@dataclass(frozen=True)
class ExportTarget:
    module: str
    """It has `files(context)`, and is imported only when it is asked for."""
    takes_keys: bool = False
    fabrics_on: str | None = None
    """If set, a fabric's switches are left out unless they run this system."""


CONFIG_TARGETS = {
    "frr": ExportTarget("platforms.frr.config"),
    "eos": ExportTarget("platforms.eos.config", takes_keys=True, fabrics_on="eos"),
    "sonic": ExportTarget("platforms.sonic.config", takes_keys=True),
    "fboss": ExportTarget("platforms.fboss.config"),
    "containerlab": ExportTarget("platforms.frr.containerlab"),
    "anta": ExportTarget("platforms.eos.anta", fabrics_on="eos"),
}
DRIVERS: dict[str, Driver] = {"frr": FRR, "sonic": SonicDriver()}
