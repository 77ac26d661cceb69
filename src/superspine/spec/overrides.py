"""`--set PATH=VALUE`: changes to a document from the command line."""

import copy
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from superspine.base.findings import InputError, for_each, refusal
from superspine.spec.document import Document, parse_document, read_document
from superspine.spec.origin import KeyPath


def read_changed(path: Path, settings: Iterable[str], what: str, example: str) -> Document:
    document = read_document(path)
    if not isinstance(document.data, dict):
        hint = f"`superspine init {example}` prints one to start from."
        raise document.refusal((), "bad-value", f"this is not a {what} file", hint)
    for_each(partial(apply_override, document), settings)
    return document


def changed_copy(document: Document, settings: Iterable[str]) -> Document:
    document = copy.deepcopy(document)
    for setting in settings:
        apply_override(document, setting)
    return document


def apply_override(document: Document, setting: str) -> None:
    origin = f"--set {setting}"
    path_text, equals, value_text = setting.partition("=")
    steps = re.sub(r"\[(\d+)\]", r".\1", path_text.strip()).split(".")
    if not equals or not all(steps):
        hint = "Write PATH=VALUE, such as routing.weights=equal."
        raise refusal("bad-set", "this is not a path and a value", hint, origin)

    node = document.data
    path: KeyPath = ()
    while True:
        key = _take_key(node, steps, origin)
        path = (*path, key)
        if not steps:
            break
        if isinstance(node, dict) and node.get(key) is None:
            node[key] = {}
            document.overrides[path] = origin
        node = node[key]
    node[key] = _value(value_text.strip(), origin, document)
    document.overrides[path] = origin


def _take_key(node: Any, steps: list[str], origin: str) -> str | int:
    if isinstance(node, list):
        step = steps.pop(0)
        if not re.fullmatch(r"[0-9]{1,9}", step) or int(step) >= len(node):
            hint = f"The list has {len(node)} items, numbered from 0."
            raise refusal("bad-set", f"'{step}' is not an item of the list", hint, origin)
        return int(step)
    if not isinstance(node, dict):
        message = f"'{steps[0]}' is inside something that has no keys"
        raise refusal("bad-set", message, "Shorten the path.", origin)
    # A name may itself hold dots.
    length = next((n for n in range(len(steps), 1, -1) if ".".join(steps[:n]) in node), 1)
    key = ".".join(steps[:length])
    del steps[:length]
    return key


def _value(text: str, origin: str, document: Document) -> Any:
    if not text.startswith(("[", "{", '"', "'")):
        return None if text in ("", "~") else text
    try:
        value = parse_document(text, origin)
    except InputError as error:
        raise refusal("bad-set", error.findings[0].message, "Check the value.", origin) from None
    document.problems.extend(value.problems)
    return value.data
