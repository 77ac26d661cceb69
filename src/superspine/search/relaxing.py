"""When no candidate passes: the requirement to give up, confirmed by a design that then does."""

from collections.abc import Callable
from dataclasses import dataclass

from superspine.base.findings import Finding
from superspine.search.searcher import Searcher
from superspine.search.space import Candidate, Settings
from superspine.search.trials import Miss
from superspine.spec.region import Demand

MOST_ROUNDS = 6
SURVIVE = "demand.survive"
TOO_SMALL = ("uplinks-short", "span-short")
# By a finding's code: the key that asks for what is missed, and the value that does not.
WAIVERS = {
    "rtt": ("demand.max_rtt", ""),
    "no-macsec": ("backbone.macsec", "false"),
    **dict.fromkeys(TOO_SMALL, ("demand.maintenance_buffer", "0%")),
}

Waiver = tuple[str, str]
"""A key and its new value; or `demand.survive`, and a kind to drop from it."""


@dataclass(frozen=True)
class Relaxation:
    requirements: tuple[str, ...]
    """Such as `duct in demand.survive`."""
    set: Settings
    """With these, some design passes. Empty if nothing that was tried is enough."""
    causes: tuple[Finding, ...]
    """Why the nearest candidate fails."""


def find_relaxation(
    searcher: Searcher, demand: Demand, again: Callable[[Settings], Searcher], tries: float
) -> Relaxation:
    """`again` gives the same search with more settings."""
    waivers: list[Waiver] = []
    first = miss = _nearest(searcher)
    if first is None or miss is None:
        return Relaxation((), (), ())
    for _ in range(MOST_ROUNDS):
        waiver = _waiver(miss, demand)
        if waiver is None or waiver in waivers:
            break
        waivers.append(waiver)
        searcher = again(_settings(waivers, demand))
        if found := searcher.any_that_passes([], tries):
            needed = _needed(waivers, found[0], demand, again)
            names = [f"{value} in {key}" if key == SURVIVE else key for key, value in needed]
            return Relaxation(tuple(names), _settings(needed, demand), first.findings)
        miss = _nearest(searcher) or miss
    is_traffic = miss.findings[0].code in (*TOO_SMALL, "traffic-short")
    traffic = "demand.traffic" if demand.traffic else "demand.ring"
    return Relaxation((traffic,) if is_traffic else (), (), miss.findings)


def _nearest(searcher: Searcher) -> Miss | None:
    """Of equals, the later has more links."""
    searcher.screen(searcher.space.roomy[:1])
    own = {candidate.settings for candidate in (*searcher.space.candidates, *searcher.space.roomy)}
    misses = [miss for settings, miss in searcher.missed.items() if settings in own]
    return max(reversed(misses), key=lambda miss: miss.nearness, default=None)


def _waiver(miss: Miss, demand: Demand) -> Waiver | None:
    if miss.failure:
        return SURVIVE, miss.failure.kind
    codes = [found.code for found in miss.findings if found.code in WAIVERS]
    if not demand.maintenance_buffer:
        codes = [code for code in codes if code not in TOO_SMALL]
    return WAIVERS[codes[0]] if codes else None


def _settings(waivers: list[Waiver], demand: Demand) -> Settings:
    settings = [f"{key}={value}" for key, value in waivers if key != SURVIVE]
    kept = [kind for kind in demand.survive if (SURVIVE, kind) not in waivers]
    if len(kept) < len(demand.survive):
        settings.append(f"{SURVIVE}=[{','.join(kept)}]")
    return tuple(settings)


def _needed(
    waivers: list[Waiver], design: Candidate, demand: Demand, again: Callable[[Settings], Searcher]
) -> list[Waiver]:
    """Without those that the design does as well without."""
    needed = waivers
    for waiver in waivers[:-1]:
        fewer = [own for own in needed if own != waiver]
        if again(_settings(fewer, demand)).passes(design):
            needed = fewer
    return needed
