"""When no candidate passes: the requirement to give up, confirmed by a design that then does."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from superspine.base.findings import Finding
from superspine.search.layouts import encrypts
from superspine.search.request import Request
from superspine.search.searcher import Searcher
from superspine.search.space import Candidate, Settings
from superspine.search.trials import Miss
from superspine.spec.lock import Lock

MOST_ROUNDS = 6
SURVIVE, MACSEC = "demand.survive", "backbone.macsec"
TOO_SMALL = ("uplinks-short", "span-short")
SHORT = (*TOO_SMALL, "traffic-short", "too-few-ports", "too-few-pairs")


class Waiver(NamedTuple):
    key: str
    value: str
    """The key's new value; or for `demand.survive`, a kind to drop from it."""

    @property
    def requirement(self) -> str:
        return f"{self.value} in {self.key}" if self.key == SURVIVE else self.key


@dataclass(frozen=True)
class Relaxation:
    requirements: tuple[str, ...]
    """Such as `duct in demand.survive`."""
    set: Settings
    """With these, some design passes. Empty if nothing that was tried is enough."""
    passes_unlocked: bool
    is_short: bool
    """Whether the nearest candidate lacks capacity, and not a path or an ability."""
    causes: tuple[Finding, ...]
    """Why that candidate fails."""


def find_relaxation(request: Request, searcher: Searcher, tries: float) -> Relaxation:
    miss = _nearest(searcher)
    if miss is None:
        return Relaxation((), (), False, False, ())
    relaxer = _Relaxer(request, searcher, tries)
    waivers = relaxer.waivers(miss)
    unlocked = bool(request.lock.sites) and relaxer.passes_unlocked()
    is_short = bool(miss.failure.scale) if miss.failure else miss.findings[0].code in SHORT
    requirements = [waiver.requirement for waiver in waivers]
    if not waivers and is_short:
        requirements = ["demand.traffic" if relaxer.region.demand.traffic else "demand.ring"]
    elif not waivers and unlocked:
        requirements = ["--lock"]
    settings = relaxer.settings(waivers)
    return Relaxation(tuple(requirements), settings, unlocked, is_short, miss.findings)


def _nearest(searcher: Searcher) -> Miss | None:
    """Of equals, the later has more links."""
    searcher.screen(searcher.space.roomy[:1])
    return max(reversed(searcher.missed.values()), key=lambda miss: miss.nearness, default=None)


class _Relaxer:
    def __init__(self, request: Request, searcher: Searcher, tries: float) -> None:
        self.request, self.workers, self.tries = request, searcher.workers, tries
        self.region = request.inputs.region

    def passes_unlocked(self) -> bool:
        searcher = replace(self.request, lock=Lock()).searcher(self.workers)
        return bool(searcher.any_that_passes([], self.tries))

    def waivers(self, miss: Miss) -> list[Waiver]:
        """One after another, each for what stops the nearest candidate. Empty if that is no use."""
        waivers: list[Waiver] = []
        for _ in range(MOST_ROUNDS):
            untried = [own for own in self._remedies(miss) if own not in waivers]
            if not untried:
                break
            waivers.append(untried[0])
            searcher = self._searcher(waivers)
            if found := searcher.any_that_passes([], self.tries):
                return self._needed(waivers, found[0])
            miss = _nearest(searcher) or miss
        return []

    def _remedies(self, miss: Miss) -> list[Waiver]:
        if miss.failure:
            return [Waiver(SURVIVE, miss.failure.kind)]
        codes, remedies = {found.code for found in miss.findings}, []
        if "rtt" in codes:
            remedies.append(Waiver("demand.max_rtt", ""))
        if codes & set(TOO_SMALL) and self.region.demand.maintenance_buffer:
            remedies.append(Waiver("demand.maintenance_buffer", "0%"))
        # Without MACsec there are more switches to choose from, whatever this one lacks.
        spans = range(len(self.region.backbone.spans))
        if not codes <= set(SHORT) and any(encrypts(self.region, at) for at in spans):
            remedies.append(Waiver(MACSEC, "false"))
        return remedies

    def settings(self, waivers: list[Waiver]) -> Settings:
        settings = [f"{key}={value}" for key, value in waivers if key != SURVIVE]
        if Waiver(MACSEC, "false") in waivers:
            spans = enumerate(self.region.backbone.spans)
            settings += [f"backbone.spans.{at}.macsec=false" for at, span in spans if span.macsec]
        survive = self.region.demand.survive
        kept = [kind for kind in survive if Waiver(SURVIVE, kind) not in waivers]
        if len(kept) < len(survive):
            settings.append(f"{SURVIVE}=[{','.join(kept)}]")
        return tuple(settings)

    def _searcher(self, waivers: list[Waiver]) -> Searcher:
        settings = (*self.request.settings, *self.settings(waivers))
        return replace(self.request, settings=settings).searcher(self.workers)

    def _needed(self, waivers: list[Waiver], design: Candidate) -> list[Waiver]:
        """Without those that the design does as well without."""
        needed = waivers
        for waiver in waivers[:-1]:
            fewer = [own for own in needed if own != waiver]
            if self._searcher(fewer).passes(design):
                needed = fewer
        return needed
