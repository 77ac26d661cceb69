"""What a region file may leave for the search to choose."""

from collections.abc import Iterable
from pathlib import Path

from superspine.spec.document import section
from superspine.spec.overrides import read_changed

SMALLEST_BAG = {"planes": 2, "per_plane": 1}
FEWEST_UPLINKS = 2


def open_choices(path: Path, settings: Iterable[str]) -> tuple[str, ...]:
    """Settings that stand in for the planes, switches and uplinks that the file does not give."""
    data = read_changed(path, settings, "region", "starter").data
    bags = [section(site, "bag") for site in section(data, "sites").values()]
    found = []
    for key, value in SMALLEST_BAG.items():
        if section(data, "bag").get(key) is None and any(bag.get(key) is None for bag in bags):
            found.append(f"bag.{key}={value}")
    for name in section(data, "fabric_types"):
        spec = section(data, "fabric_types", name)
        given = [spec.get(key) for key in ("uplinks", "oversubscription", "uplinks_per_spine")]
        given.append(section(spec, "edge_pod").get("uplinks_per_edsw"))
        if str(spec.get("kind")).strip().lower() in ("leaf-spine", "dsf") and not any(given):
            found.append(f"fabric_types.{name}.uplinks={FEWEST_UPLINKS}")
    return tuple(found)
