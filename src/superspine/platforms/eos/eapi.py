"""Arista's eAPI over HTTPS, and changes that undo themselves if the switch is lost."""

import json
import math
import ssl
import uuid
from collections.abc import Callable, Sequence
from functools import cache
from http import HTTPStatus
from http.client import HTTPException
from typing import Any, Generic, Literal, TypeVar

from pydantic import TypeAdapter
from typing_extensions import TypedDict

from superspine.platforms.credentials import basic_login
from superspine.platforms.driver import Address, NoAnswerError
from superspine.platforms.https import Https
from superspine.platforms.lines import show_line

SESSIONS = "show configuration sessions detail"
SESSION_STEM = "superspine-"
ON_TIMER = "pendingCommitTimer"
Results = TypeVar("Results")


class _Reply(TypedDict, Generic[Results], total=False):
    result: Results
    error: Any


@cache
def _reader(shapes: tuple[Any, ...]) -> TypeAdapter[Any]:
    results = tuple[Any, *shapes] if shapes else list[Any]  # type: ignore[valid-type]
    return TypeAdapter(_Reply[results])  # type: ignore[valid-type]


class Eapi:
    def __init__(
        self, address: Address, tls: ssl.SSLContext, connect_s: float, commit_timer_s: float
    ) -> None:
        self.commit_timer_s = commit_timer_s
        self._https = Https(address.host, address.port or 443, tls, connect_s)
        login = basic_login(address.user, address.password)
        self._headers = login | {"Content-Type": "application/json-rpc"}

    async def run(
        self, *commands: str, form: Literal["json", "text"] = "json", shapes: tuple[Any, ...] = ()
    ) -> list[Any]:
        """With a shape for each answer, only its keys are read, in a quarter of the time."""
        commands = ("enable", *commands)
        params = {"version": 1, "cmds": commands, "format": form}
        request = {"jsonrpc": "2.0", "method": "runCmds", "params": params, "id": 1}
        reply = _reader(shapes).validate_json(await self._post(json.dumps(request).encode()))
        if error := reply.get("error"):
            # It has the answers up to and with that of the command that failed.
            if not (done := error.get("data")):
                raise NoAnswerError(f"eAPI refuses the request: {error['message'][:200]}")
            failed = show_line((commands[len(done) - 1],))
            raise NoAnswerError(f"`{failed}` failed: {' '.join(done[-1]['errors'])[:200]}")
        return list(reply["result"][1:])

    async def _post(self, request: bytes) -> bytes:
        host = self._https.host
        try:
            status, reply = await self._https.request(
                "POST", "/command-api", self._headers, request
            )
        except ssl.SSLCertVerificationError as error:
            message = f"the certificate of {host} is refused: {error.verify_message}"
            raise NoAnswerError(message) from None
        except (OSError, HTTPException) as error:
            raise NoAnswerError(f"eAPI to {host} failed: {error}") from None
        if status == HTTPStatus.UNAUTHORIZED:
            raise NoAnswerError(f"{host} refuses the user or the password")
        if status != HTTPStatus.OK:
            raise NoAnswerError(f"{host} answers HTTP {status}")
        return reply

    async def text(self, command: str) -> str:
        return str((await self.run(command, form="text"))[0]["output"])

    async def finish_sessions(self) -> None:
        """Those that a killed run left. A timer would later take back what this run relies on."""
        (listing,) = await self.run(SESSIONS)
        for name, session in listing["sessions"].items():
            ending = {ON_TIMER: "commit", "pending": "abort"}.get(session["state"])
            if ending and name.startswith(SESSION_STEM):
                await self.run(f"configure session {name} {ending}")

    async def configure(
        self, rows: Sequence[str], objection: Callable[[str], str | None] | None = None
    ) -> None:
        """All of it or none. `objection` judges the config that the session would give."""
        if rows:
            name = f"{SESSION_STEM}{uuid.uuid4().hex[:8]}"
            session = f"configure session {name}"
            try:
                await self.run(session, *(row.strip() for row in rows), "end")
                if objection:
                    staged = await self.text(f"show session-config named {name}")
                    if cause := objection(staged):
                        raise NoAnswerError(cause)
            except NoAnswerError:
                await self.finish_sessions()
                raise
            await self.run(f"{session} commit timer {_clock(self.commit_timer_s)}")
            # A request of its own, which arrives only if the change has left us a way in.
            await self.run(f"{session} commit")
        await self.run("write memory")


def _clock(time_s: float) -> str:
    minutes, seconds = divmod(math.ceil(time_s), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
