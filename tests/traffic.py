"""Runs inside a lab: one-packet UDP flows at a steady rate. Each line of input asks for a tally."""

import json
import select
import socket
import sys
import time
from contextlib import suppress

from superspine.lab.init import network_of

PORT = 4792
MOST_SECONDS = 900


def main(pairs, rate_pps):
    senders, receivers = {}, {}
    for source, target, address in pairs:
        with network_of(source):
            senders[source] = socket.socket(socket.AF_INET6, socket.SOCK_RAW, socket.IPPROTO_UDP)
        senders[source].setsockopt(socket.IPPROTO_IPV6, socket.IPV6_CHECKSUM, 6)
        if target not in receivers:
            with network_of(target):
                receivers[target] = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
            receivers[target].bind((address, PORT))
            receivers[target].setblocking(False)

    def collect(receiver):
        arrived = 0
        with suppress(BlockingIOError):
            while receiver.recv(8):
                arrived += 1
        return arrived

    start, received = time.monotonic(), 0
    for sent in range(1, round(rate_pps * MOST_SECONDS)):
        turn, pair = divmod(sent, len(pairs))
        source, target, address = pairs[pair]
        header = (1024 + turn % 64_000).to_bytes(2) + PORT.to_bytes(2) + (16).to_bytes(2)
        with suppress(OSError):
            senders[source].sendto(header + bytes(10), (address, 0))
        received += collect(receivers[target])
        early_s = max(start + sent / rate_pps - time.monotonic(), 0)
        if select.select([sys.stdin], [], [], early_s)[0]:
            if not sys.stdin.readline():
                return
            time.sleep(0.2)
            received += sum(map(collect, receivers.values()))
            print(json.dumps([sent, sent - received]), flush=True)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]), float(sys.argv[2]))
