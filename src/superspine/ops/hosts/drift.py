"""Hosts whose firmware or settings differ from their peers'."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from superspine.ops.hosts.health import GPU_MODEL, Settings
from superspine.ops.hosts.hosts import Places


@dataclass(frozen=True)
class OddSetting:
    site: str
    fabric: str
    setting: str
    value: str
    usual: str | None
    """None if no value is the most common."""
    hosts: tuple[str, ...]
    fabric_hosts: int
    """How many of that fabric's hosts gave this setting."""

    @property
    def is_outlier(self) -> bool:
        """A whole fabric that differs is a choice or a fleet's problem, not a host's."""
        return 2 * len(self.hosts) < self.fabric_hosts


def gpu_models(settings: dict[str, Settings], places: Places) -> dict[str, str]:
    """A host that did not say has its fabric's usual GPU."""
    seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for name, own in settings.items():
        seen[places.of(name)].update([own[GPU_MODEL]] if GPU_MODEL in own else [])
    usual = {place: own.most_common(1)[0][0] if own else "" for place, own in seen.items()}
    return {name: own.get(GPU_MODEL, usual[places.of(name)]) for name, own in settings.items()}


def find_odd_settings(settings: dict[str, Settings], places: Places) -> list[OddSetting]:
    """Peers are hosts with the same GPU."""
    peers: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for name, model in gpu_models(settings, places).items():
        for setting, value in settings[name].items():
            peers[model, setting][name] = value
    found = [d for (_, setting), values in peers.items() for d in _odd(setting, values, places)]
    return sorted(found, key=lambda d: (d.site, d.fabric, d.setting, d.value))


def _odd(setting: str, values: dict[str, str], places: Places) -> Iterator[OddSetting]:
    ranked = Counter(values.values()).most_common(2)
    if len(ranked) == 1:
        return
    usual = ranked[0][0] if ranked[0][1] > ranked[1][1] else None
    asked = Counter(places.of(name) for name in values)
    groups = defaultdict(list)
    for name, value in values.items():
        if value != usual:
            groups[places.of(name), value].append(name)
    for (place, value), names in groups.items():
        yield OddSetting(*place, setting, value, usual, tuple(names), asked[place])
