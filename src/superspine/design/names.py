"""Switches' names from the region's patterns."""

from collections.abc import Mapping

import numpy as np

from superspine.base.arrays import Ints
from superspine.base.units import UnitError
from superspine.network.network import Network
from superspine.network.shape import Row
from superspine.spec.fabric_types import MAX_HOST_LENGTH
from superspine.spec.fields import parse_name
from superspine.spec.inputs import Inputs


def switch_names(
    inputs: Inputs, row: Row, owners: dict[str, str], columns: Mapping[str, Ints | int]
) -> list[str] | None:
    """None if the row's role has no pattern."""
    pattern = None if row.role == "border" else inputs.region.naming.get(row.role)
    if pattern is None:
        return None
    # `n` is the last number of the default name.
    last = columns["index" if "{index}" in row.label else "group"] + 1
    numbers = np.broadcast_arrays(columns["pod"], columns["plane"], last)
    names = [
        pattern.format(**owners, pod=pod, plane=plane, n=n)
        for pod, plane, n in np.column_stack(numbers).tolist()
    ]
    try:
        return [parse_name(name, MAX_HOST_LENGTH) for name in names]
    except UnitError as error:
        path = ("naming", row.role)
        raise inputs.origin.refusal(path, "bad-value", str(error), error.hint) from None


def check_names(network: Network) -> None:
    """Only a pattern or an existing switch can take a name that is in use."""
    region, devices = network.region, network.devices
    if not region.naming and not any(fabric.shape.opaque for fabric in network.fabrics):
        return
    # The lock goes by default names, so an existing switch must not have one of those either.
    for names in (devices.name, devices.default_name):
        owners: dict[str, int] = {}
        for device, name in enumerate(names):
            first = owners.setdefault(name.lower(), device)
            if first != device:
                _refuse(network, name, first, device)


def _refuse(network: Network, name: str, *pair: int) -> None:
    devices, message = network.devices, f"two switches in the region are called {name}"
    for device in pair:
        if devices.role[device] in network.region.naming and devices.name[device] == name:
            both = " and ".join(devices.default_name[own] for own in pair)
            hint = f"Put more fields in the pattern, to tell {both} apart."
            path = ("naming", devices.role[device])
            raise network.origin.refusal(path, "duplicate", message, hint)
    existing = [device for device in pair if devices.role[device] == "border"]
    hint = "Give each existing fabric a type of its own, with its own switches' names."
    at = ("fabric_types", network.fabric_of(existing[0]).type, "borders") if existing else ()
    raise network.origin.refusal(at or ("naming",), "duplicate", message, hint)
