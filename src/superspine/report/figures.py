"""The figures that a design rests on, each with its value."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from superspine.analysis.checks.assumptions import Source, sources_used
from superspine.analysis.checks.osnr import TRANSMIT_DBM
from superspine.base.units import show_bytes, show_gbps, show_length, show_power, show_time
from superspine.design.design import Design
from superspine.design.profiles import PAUSE_RESPONSE_S, ecn_bytes
from superspine.network.network import Network
from superspine.spec.catalog.hardware import Switch
from superspine.spec.fields import Model

# By how a field's name ends. The first that matches is used.
_UNITS: dict[str, Callable[[float], str]] = {
    "_ns_per_m": "{:g} ns/m".format,
    "_db_per_km": "{:g} dB/km".format,
    "_db": "{:g} dB".format,
    "_dbm": "{:g} dBm".format,
    "_ghz": "{:,} GHz".format,
    "_gbaud": "{:g} GBd".format,
    "_units": "{} rack units".format,
    "_bytes": show_bytes,
    "_gbps": show_gbps,
    "_m": show_length,
    "_s": show_time,
    "_w": show_power,
}
_OF_A_CHASSIS = {
    "power": "for one chassis, without cards or optics",
    "height": "for one chassis",
    "slots": "in one chassis",
    "cages": "on one card",
    "chips": "on one card",
    "card_power": "for one card",
    "card_types": "for one card",
}
_OF_A_FIXED_SWITCH = {
    "power": "for one switch, without optics",
    "height": "for one switch",
    "cages": "on one switch",
    "chips": "in one switch",
}


@dataclass(frozen=True)
class Figure:
    item: str
    name: str
    value: str
    source: str
    assumed: bool
    scope: str = ""


def catalogue_figures(network: Network) -> list[Figure]:
    return [
        Figure(own.item, own.figure, _value(own), own.source, own.assumed, _scope(own))
        for own in sources_used(network)
    ]


def fixed_figures(design: Design) -> Iterator[Figure]:
    """Those that the model assumes, and that no key of the catalogue holds."""
    yield Figure("PFC", "time for a pause to act", show_time(PAUSE_RESPONSE_S), "assumed", True)
    for name in sorted({ports.profile.chip for ports in design.buffers.port_sets}):
        chip = design.network.catalog.chips[name]
        if not chip.deep_buffer:
            marks = " to ".join(map(show_bytes, ecn_bytes(chip)))
            yield Figure(name, "ECN thresholds", marks, "assumed", True)
    if any(line.bands for line in design.lines.values()):
        yield Figure("line system", "power into the mux", f"{TRANSMIT_DBM} dBm", "assumed", True)


def _scope(source: Source) -> str:
    if not isinstance(source.entry, Switch):
        return ""
    scopes = _OF_A_CHASSIS if source.entry.slots else _OF_A_FIXED_SWITCH
    return scopes.get(source.figure, "")


def _value(source: Source) -> str:
    # A user may give a source for something that is no figure.
    return _shown_fields(source.entry).get(source.figure, "not given")


def _shown_fields(model: Model) -> dict[str, str]:
    """By the keys that a file would use."""
    return {
        field.alias or name: _shown(name, getattr(model, name))
        for name, field in type(model).model_fields.items()
    }


def _shown(name: str, value: object) -> str:
    if value is None:
        return "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        shows = (show for ending, show in _UNITS.items() if name.endswith(ending))
        return next(shows, "{:,.10g}".format)(value)
    if isinstance(value, Model):
        return ", ".join(f"{key} {own}" for key, own in _shown_fields(value).items())
    if isinstance(value, Mapping):
        return "; ".join(f"{_shown('link_gbps', k)}: {_shown(name, v)}" for k, v in value.items())
    if isinstance(value, tuple):
        return "; ".join(_shown(name, own) for own in value)
    return str(value)
