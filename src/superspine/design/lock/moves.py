"""Whether a design only adds to what its lock holds."""

from superspine.design.design import Design
from superspine.design.lock.writing import lock_of


def first_move(design: Design) -> str | None:
    """Words for something built that it would move or take out. A whole site or fabric may go."""
    old, new = design.inputs.lock, lock_of(design)
    for name in sorted(old.sites.keys() & new.sites.keys()):
        was, now = old.sites[name], new.sites[name]
        if was.model != now.model or was.cards > now.cards:
            return f"the BAG switches at {name} would be replaced, or lose cards"
        if was.switches.items() - now.switches.items():
            return f"BAG switches at {name} would be moved or taken out"
    for key, trunk in old.trunks.items():
        stays = key in new.fabrics if key in old.fabrics else set(key.split(",")) <= set(new.sites)
        cables = new.trunks[key].cables if key in new.trunks else []
        # A route's number follows the order of the file.
        if stays and {own[:-1] for own in trunk.cables} - {own[:-1] for own in cables}:
            return f"cables of {key} would be moved or taken out"
    return None
