"""Design and prove a backend aggregation network.

`__all__`, here and in `superspine.checkpoints`, is the whole public API. The rest is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from superspine.base.findings import Finding, InputError, MachineError

if TYPE_CHECKING:
    from superspine.analysis.whatif import WhatIf
    from superspine.api import Plan, Power, Simulation, Training, plan, power, simulate, train
    from superspine.interop.export import Export

__all__ = [
    "Export",
    "Finding",
    "InputError",
    "MachineError",
    "Plan",
    "Power",
    "Simulation",
    "Training",
    "WhatIf",
    "plan",
    "power",
    "simulate",
    "train",
]


def __getattr__(name: str) -> object:
    # NumPy, Numba and Polars load on first use, so that `superspine --help` stays quick.
    if name in __all__:
        return getattr(import_module("superspine.api"), name)
    raise AttributeError(f"module 'superspine' has no attribute {name!r}")
