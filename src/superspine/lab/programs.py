"""The programs that the lab needs, and how it gets namespaces of its own."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from superspine.base import progress
from superspine.base.findings import MachineError

FRR_VARIABLE = "SUPERSPINE_FRR"
SYSTEM_FRR = "/usr/lib/frr"
DAEMONS = ("mgmtd", "zebra", "staticd", "bfdd", "bgpd")
PACKAGES = {"ip": "iproute2", "unshare": "util-linux", "nsenter": "util-linux", "mount": "mount"}
NAMESPACES = ["--mount", "--net", "--pid", "--uts"]
NEIGHBOUR_LIMIT = Path("/proc/sys/net/ipv6/neigh/default/gc_thresh3")
NEIGHBOURS_A_NODE = 32


@dataclass(frozen=True)
class Programs:
    path: str
    """A search path with FRR's programs first."""
    daemons: tuple[str, ...]
    frr_version: str
    own_user: bool
    """Whether the lab has a user namespace, in which anyone may be root."""

    @property
    def system(self) -> str:
        """The platform whose arithmetic this FRR has."""
        return "frr8" if int(self.frr_version.partition(".")[0]) < 10 else "frr"


def find_programs(lldp: bool = False) -> Programs:
    if sys.platform != "linux":
        raise MachineError("the lab needs Linux; `export --to containerlab` is the other way")
    frr = str(Path(os.environ.get(FRR_VARIABLE) or SYSTEM_FRR).absolute())
    path = os.pathsep.join([frr, os.environ.get("PATH", ""), "/usr/sbin", "/sbin"])
    needed = PACKAGES | dict.fromkeys(("vtysh", *DAEMONS[1:]), "frr frr-pythontools")
    if lldp:
        needed["lldpd"] = "lldpd"
        if os.geteuid():
            raise MachineError("--lldp needs root, as lldpd changes to a user of its own")
    missing = [program for program in needed if not shutil.which(program, path=path)]
    if missing:
        packages = " ".join(dict.fromkeys(needed[program] for program in missing))
        raise MachineError(
            f"the lab needs {', '.join(missing)}. Install with: sudo apt-get install {packages}"
        )
    version = re.search(r"version (\d+\.[\d.]+)", _run(["bgpd", "--version"], path).stdout)
    if version is None:
        raise MachineError(f"bgpd in {frr} does not tell its version")
    # Only FRR 9 and later have mgmtd, and one from another installation would not fit.
    daemons = DAEMONS if (Path(frr) / "mgmtd").exists() else DAEMONS[1:]
    if lldp:
        return Programs(path, (*daemons, "lldpd"), version[1], own_user=False)
    return Programs(path, daemons, version[1], _can_be_own_user(path))


def warn_of_few_neighbours(nodes: int) -> None:
    """All namespaces share one table. Only the host's own namespace can read its size."""
    if NEIGHBOUR_LIMIT.exists() and int(NEIGHBOUR_LIMIT.read_text()) < nodes * NEIGHBOURS_A_NODE:
        progress.announce(
            f"warning: {nodes} routers and hosts may overflow this machine's neighbour table, and "
            "BGP would then not converge. Raise net.ipv6.neigh.default.gc_thresh2 and gc_thresh3."
        )


def _run(command: list[str], path: str) -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PATH": path}
    return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)


def _can_be_own_user(path: str) -> bool:
    probe = [*NAMESPACES, "--fork", "--mount-proc", "true"]
    if _run(["unshare", "--map-root-user", *probe], path).returncode == 0:
        return True
    result = _run(["unshare", *probe], path)
    if result.returncode:
        raise MachineError(
            f"this machine does not let you make namespaces ({result.stderr.strip()}). "
            "Allow unprivileged user namespaces, or run the lab as root."
        )
    return False
