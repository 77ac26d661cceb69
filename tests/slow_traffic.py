"""Traffic over the slow BGP model, cable by cable. It knows the entries only from the file."""

from collections import Counter
from fnmatch import filter as matching
from itertools import permutations

import pytest


class SlowTraffic:
    def __init__(self, slow, written, speeds=None):
        """`speeds` has the share of its speed that each slow cable keeps."""
        self.slow, self.speeds = slow, speeds or {}
        self.groups = slow.groups()
        self.followed = {}
        self.rates, self.loads = {}, {}
        for name, entry in written.items():
            self.rates[name], patterns = self._patterns(entry)
            self.loads[name] = self._worst(patterns, self.rates[name])

    def _patterns(self, entry):
        """Every pattern that the entry allows: one, or for a hose each permutation."""
        kind = next(key for key in ("ring", "rate", "all_to_all", "hose") if key in entry)
        gbps = float(entry[kind].removesuffix("G"))
        if kind == "rate":
            return gbps, [[(entry["from"], entry["to"])]]
        names = self.slow.ring_order
        if "fabrics" in entry:
            every = self.slow.fabrics
            names = [name for glob in entry["fabrics"] for name in matching(every, glob)]
        if kind == "ring":
            return gbps, [list(zip(names, names[1:] + names[:1], strict=True))]
        if kind == "all_to_all":
            return gbps, [list(permutations(names, 2))]
        orders = permutations(names)
        return gbps, [[(a, b) for a, b in zip(names, o, strict=True) if a != b] for o in orders]

    def _pair(self, pair):
        """None if it has no path, or some of it is dropped."""
        if pair not in self.followed:
            joined = any(set(pair) <= set(group) for group in self.groups)
            self.followed[pair] = None
            if joined and self.slow.follow([pair]):
                self.followed[pair] = self.slow.load
        return self.followed[pair]

    def fullness(self, pattern, gbps):
        total = Counter()
        for pair in pattern:
            total.update(self._pair(pair))
        return {
            (cable, at): gbps * load / self.slow.cables[cable]["gbps"] / self.speeds.get(cable, 1)
            for (cable, at), load in total.items()
            if load
        }

    def _worst(self, patterns, gbps):
        if any(self._pair(pair) is None for pattern in patterns for pair in pattern):
            return None
        worst = Counter()
        for pattern in patterns:
            worst |= Counter(self.fullness(pattern, gbps))
        return worst

    def total(self, levels):
        total = Counter()
        for name, level in levels.items():
            total.update({link: load * level for link, load in self.loads[name].items()})
        return total

    def scale(self):
        if None in self.loads.values():
            return 0
        return 1 / max(self.total(dict.fromkeys(self.loads, 1)).values())

    def delivered_gbps(self):
        """By bisection, where the engine solves for each level."""
        stopped, growing = {}, [name for name, loads in self.loads.items() if loads]
        while growing:
            low, high = 0, 1
            for _ in range(40):
                middle = (low + high) / 2
                fits = max(self.total(stopped | dict.fromkeys(growing, middle)).values()) < 1 + 1e-9
                low, high = (middle, high) if fits else (low, middle)
            total = self.total(stopped | dict.fromkeys(growing, low))
            for name in list(growing):
                if high == 1 or any(total[link] > 1 - 1e-7 for link in self.loads[name]):
                    stopped[name] = low
                    growing.remove(name)
        return {
            name: pytest.approx(stopped.get(name, 0) * gbps, rel=1e-5)
            for name, gbps in self.rates.items()
        }
