"""eAPI's JSON-RPC over HTTPS, on loopback, and an inventory that leads to it."""

import base64
import json
import ssl
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml

USER, PASSWORD = "admin", "pässword: 7a9c"


def certificate(folder, name, address="127.0.0.1"):
    """One that vouches for itself, as a switch's often does."""
    path, key = folder / f"{name}.pem", folder / f"{name}.key"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2"
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(
        [*command.split(), *names, "-out", path, "-keyout", key], capture_output=True, check=True
    )
    return path


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        login = base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
        if (self.path, self.headers["Authorization"]) != ("/command-api", f"Basic {login}"):
            return self.send_error(401)
        params, reply = request["params"], {"jsonrpc": "2.0", "id": request["id"]}
        results, error = self.server.switch.answer(params["cmds"], params["format"])
        reply["result"] = results
        if error:
            data = [*reply.pop("result"), {"errors": [error]}]
            reply["error"] = {"code": 1002, "message": "CLI command failed", "data": data}
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
        return None

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    def __init__(self, switch, path, handler=Handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.switch, self.connections = switch, 0
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(path, path.with_suffix(".key"))
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def finish_request(self, request, address):
        self.connections += 1
        with suppress(OSError), self.tls.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, address)


class Rack:
    """Stand-ins by name, for as long as its block lasts."""

    def __init__(self, folder, region, switches):
        self.folder, self.region, self.switches = folder, region, switches
        path = certificate(folder, "switches")
        self.servers = {name: Server(switch, path) for name, switch in switches.items()}
        (folder / "password").write_text(f"{PASSWORD}\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for server in self.servers.values():
            server.shutdown()
            server.server_close()

    def inventory(self, login=None, **changes):
        """The options that name it."""
        login = {"password_file": "password"} if login is None else login
        common = {"platform": "eos", "host": "127.0.0.1", "user": USER} | login
        routers = [
            {"select": f"device:{name}", "port": server.server_port} | common
            for name, server in self.servers.items()
        ]
        inventory = {"version": 1, "region": str(self.region), "ca_file": "switches.pem"}
        inventory = {key: own for key, own in (inventory | changes).items() if own is not None}
        path = self.folder / "routers.yaml"
        path.write_text(yaml.safe_dump(inventory | {"routers": routers}, sort_keys=False))
        return ["--inventory", path]
