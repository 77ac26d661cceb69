"""A lab's processes: starting them, reaching into them and ending them."""

import json
import os
import select
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from filelock import lock_descriptor

from superspine.base.findings import MachineError, refusal
from superspine.base.units import UnitError
from superspine.lab import init
from superspine.lab.programs import NAMESPACES, Programs
from superspine.platforms.frr.topology import Topology
from superspine.spec.fields import parse_name

START_TIMEOUT_S = 300
COMMAND_TIMEOUT_S = 300
STOP_TIMEOUT_S = 30


def lab_folder(name: str) -> Path:
    """Only its owner may write here, as what it holds is run."""
    try:
        parse_name(name)
    except UnitError as error:
        raise refusal("bad-value", str(error), error.hint) from None
    labs = Path(tempfile.gettempdir()) / f"superspine-labs-{os.getuid()}"
    labs.mkdir(mode=0o700, exist_ok=True)
    found = labs.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise MachineError(f"{labs} is not a folder of yours alone; remove it or set TMPDIR")
    return labs / name


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Commands that change one lab take turns."""
    with (folder.parent / f".{folder.name}.lock").open("w") as lock:
        lock_descriptor(lock.fileno())
        yield


def _started_at(pid: int) -> str | None:
    """With the id, this tells a process from a later one. None once it has ended."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    return None if fields[0] == "Z" else fields[19]


@dataclass(frozen=True)
class Sandbox:
    pid: int
    """Of the lab's process 1, as seen from outside."""
    started_at: str | None
    programs: Programs

    @property
    def alive(self) -> bool:
        return self.started_at is not None and _started_at(self.pid) == self.started_at

    def command(self, words: Sequence[str], node: str | None = None) -> list[str]:
        user = ["--user", "--preserve-credentials"] if self.programs.own_user else []
        on_node = [str(init.HOME / ".enter"), node] if node else []
        enter = ["nsenter", "--target", str(self.pid), *user, *NAMESPACES, "--wd=."]
        return [*enter, *on_node, *words]

    @property
    def environment(self) -> dict[str, str]:
        return os.environ | {"PATH": self.programs.path}

    def run(self, words: Sequence[str], node: str | None = None, text: str = "") -> str:
        try:
            result = subprocess.run(
                self.command(words, node),
                input=text,
                capture_output=True,
                text=True,
                env=self.environment,
                timeout=COMMAND_TIMEOUT_S,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise MachineError(f"{words[0]} hung in the lab") from None
        if result.returncode:
            last = (result.stderr or result.stdout).strip().splitlines()[-1:]
            raise MachineError(f"{words[0]} failed on {node or 'the lab'}: {''.join(last)}")
        return result.stdout

    def probe(self, action: str, request: Mapping[str, object]) -> Any:
        words = [sys.executable, "-P", "-m", "superspine.lab.probe", action]
        return json.loads(self.run(words, text=json.dumps(request)))

    def stop(self) -> None:
        with suppress(ProcessLookupError):
            handle = os.pidfd_open(self.pid)
            try:
                if self.alive:
                    signal.pidfd_send_signal(handle, signal.SIGKILL)
                    select.select([handle], [], [], STOP_TIMEOUT_S)
            finally:
                os.close(handle)


def build_request(topology: Topology, programs: Programs) -> dict[str, object]:
    nodes = {name: asdict(node) for name, node in topology.nodes.items()}
    wiring = {"nodes": nodes, "links": topology.links, "mtu_bytes": topology.mtu_bytes}
    return {"topology": wiring, "daemons": programs.daemons}


@contextmanager
def starting(folder: Path, topology: Topology, programs: Programs) -> Iterator[Sandbox]:
    """Start the routers. They outlive this process only if the block ends well."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / "boot.json").write_text(json.dumps(build_request(topology, programs)))
    user = ["--map-root-user"] if programs.own_user else []
    command = ["unshare", *user, *NAMESPACES, "--fork", "--kill-child", "--mount-proc"]
    command += [sys.executable, "-I", init.__file__, str(folder / "boot.json")]
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
            cwd="/",
            env=os.environ | {"PATH": programs.path},
            start_new_session=True,
        )
    assert process.stdin is not None
    assert process.stdout is not None
    with process.stdin, process.stdout:
        try:
            answered = select.select([process.stdout], [], [], START_TIMEOUT_S)[0]
            answer = process.stdout.readline().strip() if answered else "it timed out"
            if answer != "ready":
                cause = answer or (folder / "log").read_text().strip()[-600:]
                raise MachineError(f"the lab did not start: {cause}")
            pid = _child_of(process.pid)
            yield Sandbox(pid, _started_at(pid), programs)
            process.stdin.write("stay\n")
        except BaseException:
            process.stdin.close()
            process.wait()
            shutil.rmtree(folder, ignore_errors=True)
            raise


def _child_of(parent: int) -> int:
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(path.read_text().rpartition(")")[2].split()[1]) == parent:
                return int(path.parent.name)
    raise MachineError("the lab ended as soon as it had started")
