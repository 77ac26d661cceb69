"""BMCs over real HTTPS, whose GPUs draw what their limits allow, behind a thermal breaker."""

import json
import math
import random
import time
from base64 import b64encode
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from eos_stand_in.server import PASSWORD, USER, Server, certificate

PATH = "/redfish/v1/Systems/HGX_Baseboard_0/Processors/GPU_{}/EnvironmentMetrics"
LOGIN = "Basic " + b64encode(f"{USER}:{PASSWORD}".encode()).decode()
GPUS, FIXED_W, RATING_W = 2, 1000, 5000
# As in `power`, it bears 5% too much for ever. It heats twenty times as fast as that one.
PICKUP, HEATING_S = 1.05, 15


@dataclass
class Host:
    least_w: int = 200
    most_w: int = 700
    wants_w: float = 250
    fault: str | None = None
    limits_w: list = field(default_factory=list)
    written_w: list = field(default_factory=list)

    def __post_init__(self):
        self.limits_w = [self.most_w] * GPUS


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_GET(self):
        host, paths = self.server.switch, [PATH.format(gpu) for gpu in range(GPUS)]
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if host.fault == "hangs":
            time.sleep(2)
        if self.headers["Authorization"] != LOGIN or host.fault == "locked":
            return self.answer(401)
        if self.path not in paths or host.fault == "fails":
            return self.answer(503 if host.fault else 404)
        gpu = paths.index(self.path)
        if self.command == "PATCH":
            watts = json.loads(body)["PowerLimitWatts"]["SetPoint"]
            host.written_w.append(watts)
            if not host.least_w <= watts <= host.most_w:
                return self.answer(400)
            if host.fault != "ignores":
                host.limits_w[gpu] = watts
            return self.answer(204)
        limit = {"SetPoint": host.limits_w[gpu], "AllowableMin": host.least_w}
        limit["AllowableMax"] = host.most_w
        limit["ControlMode"] = "Disabled" if host.fault == "disabled" else "Automatic"
        return self.answer(200, {} if host.fault == "garbles" else {"PowerLimitWatts": limit})

    def do_PATCH(self):
        self.do_GET()

    def answer(self, status, value=None):
        body = b"" if value is None else json.dumps(value).encode()
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Feed:
    """Four hosts: n1 and n2 of the job `high`, and n3 and n4 of `low`."""

    def __init__(self, folder, prometheus="http://127.0.0.1:1", more=""):
        folder.mkdir(exist_ok=True)
        self.hosts = {f"n{n}": Host() for n in range(1, 5)}
        self.hosts["n4"] = Host(least_w=150, most_w=650)
        pem = certificate(folder, "bmcs")
        self.servers = {name: Server(host, pem, Handler) for name, host in self.hosts.items()}
        self.other_w, self.stuck_w = FIXED_W, None
        self.heat, self.tripped = (self.load_w() / RATING_W) ** 2, False
        (folder / "password").write_text(PASSWORD)
        ports = {name: f"127.0.0.1:{own.server_port}" for name, own in self.servers.items()}
        self.file = folder / "dimmer.yaml"
        self.file.write_text(f"""version: 1
prometheus: {prometheus}
ca_file: bmcs.pem
redfish:
  address: "{{host}}.invalid"
  addresses: {json.dumps(ports)}
  user: {USER}
  password_file: password
  gpus: ["{PATH.format(f"[0-{GPUS - 1}]")}"]
breakers:
  feed:
    rating: {RATING_W}W
    fixed: {FIXED_W}W
    query: load_watts{{feed="{folder.name}"}}
    hosts: n[1-4]
jobs:
  high: {{priority: 2, hosts: "n[1-2]"}}
  low: {{priority: 1, hosts: [n3, n4]}}
{more or "control: {poll: 0.5s, stale: 2s}"}
""")

    def close(self):
        for server in self.servers.values():
            server.shutdown()
            server.server_close()

    def limits_w(self):
        return [max(host.limits_w) for host in self.hosts.values()]

    def worst_w(self):
        return FIXED_W + sum(sum(host.limits_w) for host in self.hosts.values())

    def load_w(self):
        draws = [min(own, host.wants_w) for host in self.hosts.values() for own in host.limits_w]
        return self.other_w + sum(draws)

    def metered_w(self):
        return self.stuck_w or self.load_w() + random.random()

    def surge(self):
        for host in self.hosts.values():
            host.wants_w = host.most_w

    def warm(self, time_s):
        self.heat -= ((self.load_w() / RATING_W) ** 2 - self.heat) * math.expm1(-time_s / HEATING_S)
        self.tripped |= self.heat >= PICKUP**2
