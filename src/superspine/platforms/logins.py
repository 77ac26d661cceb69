"""A driver for each of an inventory's routers, with the credentials that it names."""

import getpass
import re
import ssl
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from superspine.platforms.credentials import read_password, reading, trusting
from superspine.platforms.cumulus.driver import CumulusDriver
from superspine.platforms.driver import Address, Driver
from superspine.platforms.eos.driver import EosDriver
from superspine.platforms.eos.eapi import Eapi
from superspine.platforms.frr.driver import FrrDriver
from superspine.platforms.sonic.driver import SonicDriver
from superspine.spec.inventory import Inventory, Login
from superspine.spec.origin import Origin

OVER_SSH = {"frr": FrrDriver, "sonic": SonicDriver, "cumulus": CumulusDriver}


@dataclass
class Logins:
    inventory: Inventory
    origin: Origin
    _passwords: dict[int, str] = field(default_factory=dict, repr=False)

    def driver(self, name: str, system: str, entries: list[int]) -> Driver:
        """From the entries that select the router, of which a later one wins."""
        inventory, given = self.inventory, dict[str, Any]()
        for at in entries:
            given |= inventory.routers[at].model_dump(exclude_none=True)
        login = Login.model_construct(**given)
        # Inventories from before the other two drivers reach every other router as FRR.
        platform = login.platform or ("sonic" if system == "sonic" else "frr")
        host = (login.host or name).replace("{name}", name)
        with_password = [at for at in entries if _names_password(inventory.routers[at])]

        if platform == "eos":
            self._check_host(host, entries)
            password = self._password((with_password or entries)[-1])
            address = Address(host, login.port, login.user or getpass.getuser(), password)
            eapi = Eapi(address, self._tls, inventory.timeout, inventory.commit_timer)
            return EosDriver(eapi, inventory.keep)

        from superspine.platforms.ssh import SshShell

        optional = self._password(with_password[-1]) if with_password else None
        address = Address(host, login.port, login.user, optional, bool(login.sudo))
        return OVER_SSH[platform](SshShell(address, self._ssh_options), inventory.keep)

    def _check_host(self, host: str, entries: list[int]) -> None:
        if not re.fullmatch(r"[\w.-]+|[0-9a-fA-F.]*(:[0-9a-fA-F.]*){2,7}", host, re.ASCII):
            at = max((at for at in entries if self.inventory.routers[at].host), default=entries[-1])
            message, hint = "this is not a host's name or address", "A port goes under `port`."
            raise self.origin.refusal(("routers", at, "host"), "bad-value", message, hint)

    def _password(self, at: int) -> str:
        if at not in self._passwords:
            login, key = self.inventory.routers[at], ("routers", at)
            password = read_password(self.origin, key, login.password_env, login.password_file)
            self._passwords[at] = password
        return self._passwords[at]

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        return trusting(self.origin, self.inventory.ca_file)

    @cached_property
    def _ssh_options(self) -> dict[str, object]:
        from superspine.platforms.ssh import key_option, known_hosts_option

        hint = "Check the path. For a key with a passphrase, use the SSH agent."
        with reading(self.origin, ("known_hosts",), self.inventory.known_hosts, hint) as path:
            options = known_hosts_option(path)
        if self.inventory.key:
            with reading(self.origin, ("key",), self.inventory.key, hint) as path:
                options |= key_option(path)
        return options


def _names_password(login: Login) -> bool:
    return bool(login.password_env or login.password_file)
