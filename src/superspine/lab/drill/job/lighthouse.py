"""torchft's lighthouse, which tells the replicas who is in each step. It ends with its input."""

import os
import sys

from torchft.coordination import LighthouseServer

from superspine.lab.drill.script import HEARTBEAT_TIMEOUT_S, LIGHTHOUSE_PORT

if __name__ == "__main__":
    timeout_ms = round(1000 * HEARTBEAT_TIMEOUT_S)
    server = LighthouseServer(
        bind=f"[::]:{LIGHTHOUSE_PORT}",
        min_replicas=int(sys.argv[1]),
        join_timeout_ms=timeout_ms,
        quorum_tick_ms=20,
        heartbeat_timeout_ms=timeout_ms,
    )
    sys.stdin.read()
    os._exit(0)
