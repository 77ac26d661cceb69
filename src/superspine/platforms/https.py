"""One kept HTTPS connection to a router or a BMC.

It is the standard library's, in threads. On thousands of routers, httpx took several times as
long, and asyncio's TLS several times the memory.
"""

import _thread
import asyncio
import select
import socket
import ssl
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPSConnection


@dataclass
class Https:
    host: str
    port: int
    tls: ssl.SSLContext
    connect_s: float
    _idle: HTTPSConnection | None = None

    async def request(
        self, method: str, path: str, headers: dict[str, str], body: bytes | None
    ) -> tuple[int, bytes]:
        """The status and the answer. If it is cancelled, what is not yet sent never will be."""
        connection = self._idle or HTTPSConnection(
            self.host, self.port, timeout=self.connect_s, context=self.tls
        )
        self._idle = None
        answer: Future[tuple[int, bytes]] = Future()
        answer.set_running_or_notify_cancel()
        given_up = threading.Event()

        def exchange() -> None:
            try:
                _open(connection)
                if given_up.is_set():
                    raise ConnectionAbortedError
                connection.request(method, path, body, headers)
                response = connection.getresponse()
                answer.set_result((response.status, response.read()))
            except Exception as error:
                connection.close()
                answer.set_exception(error)

        # A pool would hold up the program's end while a router is silent, and a Thread's `start`
        # waits for it to run.
        _thread.start_new_thread(exchange, ())
        try:
            result = await asyncio.wrap_future(answer)
        except asyncio.CancelledError:
            given_up.set()
            with suppress(OSError, TypeError):
                socket.socket.shutdown(connection.sock, socket.SHUT_RDWR)
            raise
        self._idle = connection
        return result


def _open(connection: HTTPSConnection) -> None:
    if connection.sock:
        # An idle connection has something to read only if the router has closed it.
        watch = select.poll()
        watch.register(connection.sock, select.POLLIN)
        if not watch.poll(0):
            return
        connection.close()
    connection.connect()
    connection.sock.settimeout(None)
