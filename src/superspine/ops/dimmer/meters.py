"""A breaker's load, by a query to Prometheus."""

import asyncio
import json
import math
import ssl
import time
from dataclasses import dataclass, field
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import urlopen

from superspine.base.units import plural, show_power
from superspine.spec.dimmer import MeteredBreaker
from superspine.workload.power.dimmer import MeterReading

# No breaker with live GPUs on it carries less. A meter that counts in kW does read so low.
LEAST_LOAD = 0.01


@dataclass
class Meter:
    """A series is as old as its last change.

    A query's answer bears the time of the query, however old its samples are. And an exporter may
    go on serving the last value of a meter that has stopped.
    """

    breaker: MeteredBreaker
    prometheus: str
    tls: ssl.SSLContext
    timeout_s: float
    problem: str | None = None
    values_w: dict[str, float] = field(default_factory=dict)
    _changed_at: dict[str, float] = field(default_factory=dict)

    @property
    def load_w(self) -> float:
        """The last that was read, however old."""
        return sum(self.values_w.values())

    def reading(self) -> MeterReading | None:
        """None until every series has been seen to change."""
        if not self.values_w or any(name not in self._changed_at for name in self.values_w):
            return None
        oldest = min(self._changed_at[name] for name in self.values_w)
        return MeterReading(self.load_w, time.monotonic() - oldest)

    def oldest(self) -> str:
        """The labels of the series that changed longest ago."""
        return min(self.values_w, key=lambda name: self._changed_at.get(name, 0), default="it")

    async def follow(self) -> None:
        asked_at = time.monotonic()
        try:
            values_w = await asyncio.to_thread(self._query)
        except (OSError, HTTPException) as error:
            self.problem = f"Prometheus cannot be reached: {error}"
        except (ValueError, LookupError, TypeError):
            self.problem = f"{self.prometheus} does not answer as Prometheus does"
        except _QueryError as error:
            self.problem = str(error)
        else:
            for name, value_w in values_w.items():
                if value_w != self.values_w.get(name, value_w):
                    self._changed_at[name] = asked_at
            self.values_w, self.problem = values_w, None

    def _query(self) -> dict[str, float]:
        url = f"{self.prometheus.rstrip('/')}/api/v1/query"
        form = urlencode({"query": self.breaker.query}).encode()
        try:
            with urlopen(url, form, self.timeout_s, context=self.tls) as response:
                answer = json.load(response)["data"]
        except HTTPError as error:
            with error:
                raise _QueryError(f"Prometheus says: {json.load(error)['error']:.200}") from None
        if answer["resultType"] != "vector":
            raise _QueryError("its query does not give an instant vector")
        values_w = {json.dumps(own["metric"]): float(own["value"][1]) for own in answer["result"]}
        if len(values_w) != self.breaker.series:
            given = plural(len(values_w), "result")
            raise _QueryError(f"its query gives {given}, and `series` is {self.breaker.series}")
        if not all(0 <= value_w < math.inf for value_w in values_w.values()):
            raise _QueryError("its query gives a value that is no load")
        if (load_w := sum(values_w.values())) < LEAST_LOAD * self.breaker.rating_w:
            raise _QueryError(f"its query gives only {show_power(load_w)}; is that in watts?")
        return values_w


class _QueryError(Exception):
    pass
