"""Runs inside the lab as a script: reads the kernels, and sends flows between hosts.

A request comes as JSON on stdin, and the answer goes to stdout.
"""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from superspine.lab.init import build, network_of

PORT = 4791
SETTLE_S = 0.5
MOST_BEHIND_S = 0.01


def routes(request: dict[str, Any]) -> dict[str, Any]:
    """Each node's routes, and the fixed neighbours that FRR has made for IPv4 next hops."""
    found = {}
    for node in request["nodes"]:
        own = [row for family in request["families"] for row in _ip(node, family, "route")]
        fixed = _ip(node, 4, "neigh show nud permanent") if 4 in request["families"] else []
        found[node] = {"routes": own, "neighbours": fixed}
    return found


def _ip(node: str, family: int, words: str) -> list[Any]:
    command = ["ip", "-netns", node, f"-{family}", "-json", *words.split()]
    return list(json.loads(subprocess.check_output(command)))


def add(request: dict[str, Any]) -> None:
    build(request["topology"], request["daemons"])


def sent_bytes(nodes: list[str]) -> dict[str, dict[str, int]]:
    counts = {}
    for node in nodes:
        with network_of(node):
            rows = Path("/proc/thread-self/net/dev").read_text().splitlines()[2:]
        ports = (row.split(":") for row in rows)
        counts[node] = {name.strip(): int(columns.split()[8]) for name, columns in ports}
    return counts


def flows(request: dict[str, Any]) -> dict[str, Any]:
    """One UDP packet a flow, each with its own source port, at `rate_pps` over all pairs."""
    receivers, senders = {}, {}
    for address, node in request["hosts"].items():
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        with network_of(node):
            receivers[address] = socket.socket(family, socket.SOCK_DGRAM)
            # A raw socket can set any source port.
            senders[address] = socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_UDP)
        receivers[address].bind((address, PORT))
        receivers[address].setblocking(False)
        if family == socket.AF_INET6:
            # IPv6 demands a checksum, which the kernel puts at offset 6.
            senders[address].setsockopt(socket.IPPROTO_IPV6, socket.IPV6_CHECKSUM, 6)

    pairs, size = request["pairs"], request["payload_bytes"]
    delivered = [0] * len(pairs)

    def collect(host: str) -> None:
        try:
            while True:
                delivered[int.from_bytes(receivers[host].recv(4))] += 1
        except BlockingIOError:
            return

    before = sent_bytes(request["routers"])
    start, skipped_s = time.monotonic(), 0.0
    for count in range(request["each"] * len(pairs)):
        pair = count % len(pairs)
        source, target = pairs[pair]
        header = (1024 + count % 64_000).to_bytes(2) + PORT.to_bytes(2) + (8 + size).to_bytes(2)
        packet = header + bytes(2) + pair.to_bytes(4) + bytes(size - 4)
        senders[source].sendto(packet, (target, 0))
        collect(target)
        early_s = start + skipped_s + count / request["rate_pps"] - time.monotonic()
        if early_s > 0.001:
            time.sleep(early_s)
        elif early_s < -MOST_BEHIND_S:
            # To catch up would be a burst, which a link with a limited rate would drop.
            skipped_s -= early_s
    elapsed_s = time.monotonic() - start
    time.sleep(SETTLE_S)
    for host in receivers:
        collect(host)
    after = sent_bytes(request["routers"])
    grown = {n: {p: after[n][p] - count for p, count in before[n].items()} for n in before}
    return {"delivered": delivered, "sent_bytes": grown, "elapsed_s": elapsed_s}


ACTIONS: dict[str, Callable[[Any], Any]] = {"routes": routes, "flows": flows, "add": add}

if __name__ == "__main__":
    print(json.dumps(ACTIONS[sys.argv[1]](json.load(sys.stdin))))
