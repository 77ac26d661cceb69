import json
import os
import shutil
import sys
import uuid
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen

from helpers import need, planned, spawn, study_of

from superspine.lab.lab import bring_up, take_down
from superspine.lab.verify import live_hosts, verify
from superspine.platforms.frr.config import kernel_name

CONVERGE_S = 90
# lldpd changes user, which a user namespace with one id does not allow.
HAS_LLDP = bool(shutil.which("lldpd", path="/usr/sbin")) and os.geteuid() == 0

_shared = ExitStack()


def need_frr():
    need(shutil.which("vtysh"), "Debian's frr")


@contextmanager
def lab_name():
    need_frr()
    # Even an idle lab takes a third of two cores.
    end_shared_lab()
    name = f"test-{uuid.uuid4().hex[:8]}"
    try:
        yield name
    finally:
        take_down(name)


@contextmanager
def running(plan, full_size=False, lldp=False):
    with lab_name() as name:
        with bring_up(study_of(plan).design, name, full_size, lldp) as lab:
            agree(lab)
        yield lab


@cache
def shared_lab():
    return _shared.enter_context(running(planned("tiny"), lldp=HAS_LLDP))


def end_shared_lab():
    shared_lab.cache_clear()
    _shared.close()


@contextmanager
def steady_traffic(lab, rate_pps=1000):
    """Round the ring, with no gap. Yields a function for the packets sent and lost so far."""
    hosts = live_hosts(lab)
    pairs = [
        (a, b)
        for own, later in zip(hosts, hosts[1:] + hosts[:1], strict=True)
        for a in own
        for b in later
    ]
    request = [[a.name, b.name, b.address] for a, b in pairs]
    command = [sys.executable, str(Path(__file__).with_name("traffic.py")), json.dumps(request)]
    options = {"stdin": PIPE, "stdout": PIPE, "text": True, "env": lab.sandbox.environment}
    with Popen(lab.sandbox.command([*command, str(rate_pps)]), **options) as sender:

        def tally():
            print(file=sender.stdin, flush=True)
            return json.loads(sender.stdout.readline())

        tally()
        yield tally


def assert_lossless(tally):
    sent, lost = tally()
    print(f"{lost} of {sent} packets lost")
    assert sent >= 10_000
    assert lost <= sent / 10_000


def agree(lab, send=False):
    result = verify(lab, CONVERGE_S, send)
    # The lab is gone by the time that anyone reads the failure.
    # Weights often differ only because a router further on has lost a next hop.
    for wrong in sorted(result.mismatches, key=lambda own: own.kind == "weights")[:2]:
        print(wrong)
        family = "ipv6" if ":" in wrong.prefix else "ipv4"
        shows = ["bgp summary", "bfd peers brief", "bgp all wide", f"bgp {family} {wrong.prefix}"]
        vtysh = ["vtysh", *(f"--command=show {own}" for own in shows)]
        lacking = set(wrong.model or ()) - set(wrong.installed or ())
        ports = lab.target.routers[wrong.router].ports
        peers = {port.peer for port in ports if kernel_name(port.name) in lacking}
        for router in (wrong.router, *sorted(peers)[:2]):
            shown = spawn("lab", "exec", "--name", lab.folder.name, router, "--", *vtysh)
            print(router, shown.stdout, shown.stderr)
    assert not result.findings, (lab.failed, lab.drained, [f.message for f in result.findings[:4]])
    assert result.routes > 0
    return result.traffic
