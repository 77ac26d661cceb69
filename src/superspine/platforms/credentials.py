"""Passwords and certificates that a file names."""

import base64
import os
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from superspine.base.files import InputFiles, read_text
from superspine.spec.origin import KeyPath, Origin

PASSWORD_VARIABLE = "SUPERSPINE_PASSWORD"
MAX_PASSWORD_BYTES = 4096


def read_password(origin: Origin, path: KeyPath, variable: str | None, file: str | None) -> str:
    """No message repeats a key's value, in case that is the password itself."""
    if variable and file:
        message = "give `password_env` or `password_file`, not both"
        raise origin.refusal((*path, "password_file"), "bad-value", message, "")
    if file:
        place = origin.beside(file)
        text = read_text(place, MAX_PASSWORD_BYTES) if place.is_file() else ""
        text = _only_line(origin, text, (*path, "password_file"))
        key, cause = "password_file", "the file that `password_file` names is missing or empty"
    else:
        text = os.environ.get(variable or PASSWORD_VARIABLE, "")
        named = "the variable that `password_env` names"
        key, cause = "password_env", f"{named if variable else PASSWORD_VARIABLE} is not set"
    if password := text.strip("\r\n"):
        return password
    hint = "A password comes from the environment or from a file of its own."
    raise origin.refusal((*path, key), "bad-value", f"no password: {cause}", hint)


def _only_line(origin: Origin, text: str, key: KeyPath) -> str:
    line, *others = [line for line in text.splitlines() if line.strip()] or [""]
    if others or line != line.strip():
        message = "the password's file has several lines, or a space at an end of its line"
        hint = "If the password really has that space, give it by `password_env`."
        raise origin.refusal(key, "bad-value", message, hint)
    return line


def basic_login(user: str | None, password: str | None) -> dict[str, str]:
    return {"Authorization": f"Basic {base64.b64encode(f'{user}:{password}'.encode()).decode()}"}


def trusting(origin: Origin, ca_file: str | None) -> ssl.SSLContext:
    if ca_file is None:
        return ssl.create_default_context()
    with reading(origin, ("ca_file",), ca_file, "Give a file of PEM certificates.") as path:
        return ssl.create_default_context(cafile=path)


@contextmanager
def reading(origin: Origin, key: KeyPath, written: str, hint: str) -> Iterator[Path]:
    InputFiles.current().add(origin.beside(written))
    try:
        yield origin.beside(written)
    except (OSError, ValueError) as error:
        raise origin.refusal(key, "unreadable", f"cannot use {written}: {error}", hint) from None
