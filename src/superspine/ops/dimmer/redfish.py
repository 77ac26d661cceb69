"""One host's GPU power limits, through the `PowerLimitWatts` of its BMC's Redfish service."""

import asyncio
import json
import math
import time
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPException
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from superspine.platforms.https import Https

_Watts = Annotated[float, Field(ge=0, lt=1e6)]


class Limit(BaseModel):
    watts: _Watts = Field(alias="SetPoint")
    least_w: _Watts = Field(alias="AllowableMin")
    most_w: _Watts = Field(alias="AllowableMax")
    mode: str | None = Field(default=None, alias="ControlMode")

    def nearest_w(self, wanted_w: float) -> int:
        """In whole watts, and within this GPU's own range."""
        return min(max(math.floor(wanted_w), math.ceil(self.least_w)), math.floor(self.most_w))


class _Resource(BaseModel):
    limit: Limit = Field(alias="PowerLimitWatts")


class BmcError(Exception):
    pass


@dataclass
class Bmc:
    https: Https
    login: dict[str, str] = field(repr=False)
    paths: tuple[str, ...]
    timeout_s: float
    recheck_s: float
    limits: dict[str, Limit] = field(default_factory=dict)
    """What each GPU last reported. It is kept while the BMC fails, for the GPU's range."""
    problem: str | None = "it has not answered yet"
    wanted_w: float | None = None
    """None only reads."""
    _read_at: float = -math.inf
    _refused_at: float = -math.inf

    async def follow(self, reread: bool = False) -> None:
        """Bring each GPU to the wanted limit. A GPU that fails does not stop the others."""
        now, problems = time.monotonic(), []
        # A wrong password that is tried at each poll would lock the account.
        if not reread and now < self._refused_at + self.recheck_s:
            return
        reread = reread or self.problem is not None or now > self._read_at + self.recheck_s
        try:
            for path in self.paths:
                try:
                    await self._follow(path, reread)
                except BmcError as error:
                    problems.append(f"{path}: {error}")
        except TimeoutError:
            problems.append(f"{self.https.host} gave no answer in {self.timeout_s:g} s")
        except (OSError, HTTPException, UnicodeError) as error:
            problems.append(f"{self.https.host} cannot be reached: {error}")
        self.problem = problems[0] if problems else None
        if reread:
            self._read_at = now

    async def _follow(self, path: str, reread: bool) -> None:
        limit = await self._read(path) if reread else self.limits[path]
        if self.wanted_w is None or (wanted_w := limit.nearest_w(self.wanted_w)) == limit.watts:
            return
        await self._ask("PATCH", path, json.dumps({"PowerLimitWatts": {"SetPoint": wanted_w}}))
        # A BMC can accept a value and not apply it.
        if (limit := await self._read(path)).watts > wanted_w:
            raise BmcError(f"the limit stays at {limit.watts:g} W")

    async def _read(self, path: str) -> Limit:
        try:
            limit = _Resource.model_validate_json(await self._ask("GET", path)).limit
        except ValidationError:
            raise BmcError("it gives no PowerLimitWatts with a SetPoint and a range") from None
        if not 0 < limit.most_w >= limit.least_w:
            raise BmcError(f"its range is {limit.least_w:g} to {limit.most_w:g} W")
        self.limits[path] = limit
        if limit.mode == "Disabled":
            raise BmcError("its ControlMode is Disabled, so no limit holds")
        return limit

    async def _ask(self, method: str, path: str, body: str = "") -> bytes:
        headers = self.login | {"Accept": "application/json"}
        if body:
            # Some BMCs refuse a PATCH that has no precondition.
            headers |= {"Content-Type": "application/json", "If-Match": "*"}
        async with asyncio.timeout(self.timeout_s):
            status, answer = await self.https.request(method, path, headers, body.encode() or None)
        if status == HTTPStatus.UNAUTHORIZED:
            self._refused_at = time.monotonic()
            raise ConnectionError("it refuses the user or the password")
        if not HTTPStatus.OK <= status < HTTPStatus.MULTIPLE_CHOICES:
            raise BmcError(f"{method} got HTTP {status}")
        return answer
