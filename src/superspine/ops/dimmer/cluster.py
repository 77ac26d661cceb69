"""From a Dimmer's file to its meters and BMCs, with every host in one job and behind a breaker."""

import re
from dataclasses import dataclass
from pathlib import Path

from superspine.interop.hostlist import compress, expand
from superspine.ops.dimmer.meters import Meter
from superspine.ops.dimmer.redfish import Bmc
from superspine.platforms.credentials import basic_login, read_password, trusting
from superspine.platforms.https import Https
from superspine.spec.dimmer import DimmerFile, Hosts, read_dimmer
from superspine.spec.origin import KeyPath, Origin

_ADDRESS = re.compile(r"(?:([\w.-]+)|\[([0-9a-fA-F:.]+)\])(?::(\d{1,5}))?", re.ASCII)


@dataclass(frozen=True)
class Cluster:
    file: DimmerFile
    origin: Origin
    job_of: dict[str, str]
    hosts_behind: dict[str, list[str]]
    """By breaker."""
    meters: dict[str, Meter]
    bmcs: dict[str, Bmc]


def open_cluster(path: Path) -> Cluster:
    """Nothing is contacted yet."""
    file, origin = read_dimmer(path)
    control = file.control
    if not control.uncap <= control.target <= control.cap:
        message = "control needs uncap <= target <= cap"
        raise origin.refusal(("control",), "bad-value", message, "Give all three.")
    if control.stale_s <= control.poll_s:
        message = "control.stale is not above control.poll, so no reading could be fresh"
        raise origin.refusal(("control",), "bad-value", message, "Make it a few polls long.")
    if not re.match(r"https?://[^/@\s]+(/\S*)?$", file.prometheus):
        message, hint = "this is not a URL without a login", "Write it like http://HOST:9090."
        raise origin.refusal(("prometheus",), "bad-value", message, hint)
    behind = {
        name: _hosts(origin, ("breakers", name, "hosts"), breaker.hosts)
        for name, breaker in file.breakers.items()
    }
    job_of = _jobs(file, origin, behind)
    paths, redfish = _paths(file, origin), file.redfish
    password = read_password(origin, ("redfish",), redfish.password_env, redfish.password_file)
    login, tls = basic_login(redfish.user, password), trusting(origin, file.ca_file)
    bmcs = {
        host: Bmc(
            Https(*address, tls, file.timeout_s), login, paths, file.timeout_s, redfish.recheck_s
        )
        for host, address in _addresses(file, origin, job_of).items()
    }
    meters = {
        name: Meter(breaker, file.prometheus, tls, file.timeout_s)
        for name, breaker in file.breakers.items()
    }
    return Cluster(file, origin, job_of, behind, meters, bmcs)


def _hosts(origin: Origin, key: KeyPath, written: Hosts) -> list[str]:
    with origin.blaming(key):
        hosts = expand(written if isinstance(written, str) else ",".join(written))
    if not hosts or not all(re.fullmatch(r"[\w.-]+", host, re.ASCII) for host in hosts):
        raise origin.refusal(key, "bad-value", "this is not a list of hosts", "Write n[01-16],m1.")
    return list(dict.fromkeys(host.lower() for host in hosts))


def _jobs(file: DimmerFile, origin: Origin, behind: dict[str, list[str]]) -> dict[str, str]:
    job_of: dict[str, str] = {}
    fed = {host for hosts in behind.values() for host in hosts}
    for name, job in file.jobs.items():
        key = ("jobs", name, "hosts")
        hosts = _hosts(origin, key, job.hosts)
        if twice := [host for host in hosts if host in job_of]:
            message = f"already in another job: {compress(twice)}"
            raise origin.refusal(key, "bad-value", message, "Put each host in one job.")
        if unfed := set(hosts) - fed:
            message = f"behind no breaker: {compress(unfed)}"
            raise origin.refusal(key, "unknown-name", message, "Add them to a breaker's hosts.")
        job_of |= dict.fromkeys(hosts, name)
    for name, hosts in behind.items():
        if idle := set(hosts) - set(job_of):
            hint = "Give idle hosts a job of their own, as they may start to draw at any time."
            message = f"in no job: {compress(idle)}"
            raise origin.refusal(("breakers", name, "hosts"), "unknown-name", message, hint)
    return job_of


def _paths(file: DimmerFile, origin: Origin) -> tuple[str, ...]:
    paths: list[str] = []
    for at, written in enumerate(file.redfish.gpus):
        parts = re.fullmatch(
            r"(/[\w/.-]*)(?:\[(\d{1,3})-(\d{1,3})\]([\w/.-]*))?", written, re.ASCII
        )
        if not parts or int(parts[2] or 0) > int(parts[3] or 0):
            hint = "Write it like /redfish/v1/Systems/1/Processors/GPU_[0-7]/EnvironmentMetrics."
            raise origin.refusal(("redfish", "gpus", at), "bad-value", "this is no path", hint)
        if parts[2]:
            numbers = range(int(parts[2]), int(parts[3]) + 1)
            paths += [f"{parts[1]}{number:0{len(parts[2])}}{parts[4]}" for number in numbers]
        else:
            paths.append(written)
    return tuple(dict.fromkeys(paths))


def _addresses(
    file: DimmerFile, origin: Origin, hosts: dict[str, str]
) -> dict[str, tuple[str, int]]:
    named = {host.lower(): host for host in file.redfish.addresses}
    for host in named.keys() - hosts.keys():
        key: KeyPath = ("redfish", "addresses", named[host])
        raise origin.refusal(key, "unknown-name", f"{host} is in no job", "Check its name.")
    host_at: dict[tuple[str, int], str] = {}
    for host in hosts:
        key, written = ("redfish", "address"), file.redfish.address
        if host in named:
            key, written = (
                ("redfish", "addresses", named[host]),
                file.redfish.addresses[named[host]],
            )
        parts = _ADDRESS.fullmatch(written.removeprefix("https://").replace("{host}", host))
        if not parts or int(parts[3] or 0) > 65535:
            hint = 'Write it like "{host}-bmc" or "10.0.0.7:8443". Only HTTPS is spoken.'
            raise origin.refusal(key, "bad-value", "this is not a BMC's address", hint)
        other = host_at.setdefault((parts[1] or parts[2], int(parts[3] or 443)), host)
        if other != host:
            message = f"{other} and {host} have the same BMC"
            raise origin.refusal(key, "bad-value", message, "Put {host} in the address.")
    return {host: address for address, host in host_at.items()}
