"""What each switch operating system can do. Its configs and its driver are in `platforms/`."""

from dataclasses import dataclass, replace
from typing import Literal

System = Literal["eos", "fboss", "sonic", "frr"]
Rounding = Literal["exact", "share-of-sum", "share-of-largest"]


@dataclass(frozen=True)
class Abilities:
    port: str
    """The pattern of a port's name, over the fields that `network/cages.py` gives it."""
    rounding: Rounding
    steps: int | None = None
    """What weights are rounded to shares of. Default: the chip's group width."""
    max_paths: int = 2**30
    chassis_port: str | None = None
    lldp_ignores_model: bool = False
    """Whether a switch may report ports by this pattern, though planned under another system."""
    gate: bool = False
    bottleneck: bool = False
    """Whether it can express the graded gate, and `across_spans: bottleneck`."""
    bandwidth_ceiling: bool = False
    """Whether its sums of link bandwidth can overflow, and so must be rescaled."""


_FRR = Abilities(
    port="swp{cage}s{electrical_from_0}",
    rounding="share-of-largest",
    steps=254,
    max_paths=256,
    gate=True,
    bottleneck=True,
    bandwidth_ceiling=True,
)
ABILITIES = {
    # Assumed: EOS publishes nothing on how it rounds.
    "eos": Abilities(
        "Ethernet{port}/{electrical}",
        "exact",
        0,
        600,
        chassis_port="Ethernet{slot}/{port}/{electrical}",
    ),
    "fboss": Abilities("eth{slot}/{port}/{electrical}", "share-of-sum"),
    "sonic": replace(_FRR, port="Ethernet{switch_electrical_from_0}", lldp_ignores_model=True),
    "frr": _FRR,
}
