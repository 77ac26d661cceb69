"""SONiC runs FRR and lldpd in containers."""

import json
import shlex

from superspine.platforms.driver import Counters
from superspine.platforms.frr.driver import FrrDriver
from superspine.platforms.routers import Port, Router, name_on

# The kernel sees only what reaches the CPU, so SONiC's counters come from its COUNTERS_DB.
_COUNTERS_DB = """
local ports, names = {}, redis.call('HGETALL', 'COUNTERS_PORT_NAME_MAP')
for at = 1, #names, 2 do
  ports[names[at]] = redis.call('HGETALL', 'COUNTERS:' .. names[at + 1])
end
return cjson.encode(ports)
"""
_PAUSE_KEYS = [f"PFC_{priority}_RX_PKTS" for priority in range(8)]


class SonicDriver(FrrDriver):
    name = "sonic"
    in_frr, in_lldpd = "docker exec -i bgp", "docker exec -i lldp"
    counters = f"redis-cli -n 2 --raw EVAL {shlex.quote(_COUNTERS_DB)} 0"

    def interface(self, router: Router, port: Port) -> str:
        return name_on(self.name, router, port)

    def read_counters(self, text: str) -> dict[str, Counters]:
        counters = {}
        for port, fields in json.loads(text).items():
            names = [name.removeprefix("SAI_PORT_STAT_") for name in list(fields)[::2]]
            stats = dict(zip(names, list(fields)[1::2], strict=True))
            if "IF_OUT_OCTETS" in stats:
                pauses = [int(stats[key]) for key in _PAUSE_KEYS if key in stats]
                sent = int(stats["IF_OUT_OCTETS"]), int(stats["IF_OUT_UCAST_PKTS"])
                drops = int(stats["IF_IN_DISCARDS"]) + int(stats["IF_OUT_DISCARDS"])
                counters[port] = Counters(*sent, drops, sum(pauses) if pauses else None)
        return counters
