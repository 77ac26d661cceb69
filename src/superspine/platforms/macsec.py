"""MACsec keys, from the environment or a file. No message or repr ever shows one."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from superspine.base.files import read_text
from superspine.base.findings import refusal

NAME_VARIABLE = "SUPERSPINE_MACSEC_CKN"
KEY_VARIABLE = "SUPERSPINE_MACSEC_CAK"
REKEY_S = 3600
# The public pad of "type 7", the reversible form in which EOS and SONiC store a key.
_TYPE_7_PAD = b"dsfd;kfoA,.iyewrkldJKDHSUBsgvca69834ncxv9873254k;fg87"


@dataclass(frozen=True)
class Keys:
    ckn: str = field(repr=False)
    cak: str = field(repr=False)


def type_7(key: str) -> str:
    hidden = (byte ^ _TYPE_7_PAD[at % len(_TYPE_7_PAD)] for at, byte in enumerate(key.encode()))
    return "00" + bytes(hidden).hex().upper()


def read_keys(path: Path | None) -> Keys | None:
    """The file has the same two NAME=VALUE settings as the environment."""
    settings = {name: os.environ.get(name, "") for name in (NAME_VARIABLE, KEY_VARIABLE)}
    lines: dict[str, int] = {}
    if path is not None:
        settings = dict.fromkeys(settings, "")
        for number, line in enumerate(read_text(path, 100_000).splitlines(), 1):
            if match := re.fullmatch(r"\s*(?:export\s+)?(\w+)\s*[=:]\s*([^#]*)(#.*)?", line):
                settings[match[1].upper()] = match[2].strip().strip("\"'")
                lines[match[1].upper()] = number
    elif not any(settings.values()):
        return None

    for name, lengths in ((NAME_VARIABLE, (32, 64)), (KEY_VARIABLE, (64,))):
        if len(settings[name]) not in lengths or not re.fullmatch("[0-9a-fA-F]+", settings[name]):
            message = f"{name} must be {' or '.join(map(str, lengths))} hexadecimal digits"
            hint = "`openssl rand -hex 32` makes one."
            raise refusal("bad-key", message, hint, str(path) if path else None, lines.get(name))
    return Keys(settings[NAME_VARIABLE].lower(), settings[KEY_VARIABLE].lower())
