"""Checks that a config defines all that it refers to. The vendors' validators do not."""

from collections.abc import Iterable, Mapping


class UndefinedNameError(Exception):
    """A fault in an exporter, never in the user's input."""


def require(what: str, used: Iterable[object], defined: Iterable[object]) -> None:
    missing = set(used) - set(defined) - {None}
    if missing:
        raise UndefinedNameError(f"the {what} {min(map(str, missing))} is used but not defined")


def names_of(items: Iterable[Mapping[str, object]], key: str = "name") -> list[object]:
    return [item.get(key) for item in items]
