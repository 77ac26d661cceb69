"""Serving the last poll over HTTP. prometheus_client's server would hold all of it in memory."""

import socket
import threading
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from superspine.base.findings import MachineError

GZIP = 16 + zlib.MAX_WBITS


def serve_metrics(metrics: Callable[[], Iterable[str]], listen: str, port: int) -> int:
    """In the background, on the port that it returns."""

    class Handler(BaseHTTPRequestHandler):
        # Chunks let a scraper tell a whole answer from one that was cut short.
        protocol_version = "HTTP/1.1"
        timeout = 600

        def do_GET(self) -> None:
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
            self.send_header("Transfer-Encoding", "chunked")
            packer = None
            if "gzip" in self.headers.get("Accept-Encoding", ""):
                packer = zlib.compressobj(1, wbits=GZIP)
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            with suppress(ConnectionError):
                for text in metrics():
                    self._send(packer.compress(text.encode()) if packer else text.encode())
                self._send(packer.flush() if packer else b"")
                self.wfile.write(b"0\r\n\r\n")

        def _send(self, chunk: bytes) -> None:
            if chunk:
                self.wfile.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))

        def log_message(self, format: str, *arguments: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.getaddrinfo(listen, port, type=socket.SOCK_STREAM)[0][0]

    try:
        server = Server((listen, port), Handler)
    except OSError as error:
        message = f"cannot serve metrics at {url_host(listen, port)}: {error.strerror}"
        raise MachineError(message) from None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def url_host(listen: str, port: int) -> str:
    return f"[{listen}]:{port}" if ":" in listen else f"{listen}:{port}"
