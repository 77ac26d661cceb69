"""A region file with some settings written into it, and its comments kept."""

import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from superspine.base.files import read_text
from superspine.base.findings import InputError, refusal
from superspine.spec.document import MAX_FILE_BYTES, parse_document, plain_typing, section
from superspine.spec.origin import KeyPath
from superspine.spec.reshape import apply_settings
from superspine.spec.yaml_edits import YamlText

MOST_EDITS = 10_000


def rewritten(path: Path, settings: Sequence[str], target: Path) -> str:
    """To be saved as `target`, from where it still finds its sheets and jobs."""
    text = plain_typing(read_text(path, MAX_FILE_BYTES))
    wanted = parse_document(text, str(path))
    written_ends = [span["between"] for span in _spans(wanted.data)]
    apply_settings(wanted, settings)
    # Another topology lists its spans in an order of its own.
    _spans(wanted.data).sort(
        key=lambda span: [*written_ends, span["between"]].index(span["between"])
    )
    _repoint(wanted.data, path.parent.resolve(), target.parent.resolve())
    # Once they are in the file, nothing else tells assumed spans from real ones.
    heading = "".join(f"# Not known to exist: {own.message}.\n" for own in wanted.notes)
    # It is read again after each edit, since one to an anchor may call for others.
    with suppress(InputError):
        for _ in range(MOST_EDITS):
            have = parse_document(text, str(path)).data
            if (place := _difference(have, wanted.data, ())) is None:
                return heading + text
            text = _mended(YamlText(text), place, have, wanted.data)
    hint = f"Put these in by hand: {shlex.join(settings)}"
    raise refusal(
        "bad-output", "the design cannot be written into this file's text", hint, str(path)
    )


def _spans(data: Any) -> list[dict[str, Any]]:
    return section(data, "backbone").get("spans") or []


def _repoint(data: Any, source: Path, target: Path) -> None:
    jobs = [section(data, "demand"), *section(data, "demand", "traffic").values()]
    holders = [(own, "job") for own in jobs]
    holders += [(own, "borders") for own in section(data, "fabric_types").values()]
    for holder, key in holders if source != target else ():
        name = section(holder).get(key)
        if isinstance(name, str) and not Path(name).expanduser().is_absolute():
            holder[key] = os.path.relpath(source / name.replace("\\", "/"), target)


def _difference(have: Any, wanted: Any, path: KeyPath) -> KeyPath | None:
    """The first. A key with nothing after it is the same as no key."""
    if isinstance(have, list) and isinstance(wanted, list) and _lines_up(have, wanted):
        have, wanted = dict(enumerate(have)), dict(enumerate(wanted))
    # A mapping whose last key has been taken out reads as nothing.
    if have is None and isinstance(wanted, dict) and wanted:
        have = {}
    if not isinstance(have, dict) or not isinstance(wanted, dict):
        return None if have == wanted else path
    places = (_difference(have.get(key), wanted.get(key), (*path, key)) for key in have | wanted)
    return next((place for place in places if place is not None), None)


def _lines_up(have: list[Any], wanted: list[Any]) -> bool:
    return list(map(_ends, have)) == list(map(_ends, wanted))


def _ends(item: Any) -> Any:
    """What tells one span from another."""
    return section(item).get("between")


def _at(data: Any, path: KeyPath) -> Any:
    for key in path:
        data = data[int(key)] if isinstance(data, list) else section(data).get(str(key))
    return data


def _mended(text: YamlText, path: KeyPath, have: Any, wanted: Any) -> str:
    written = text.written_part(path)
    old, new = _at(have, written), _at(wanted, written)
    if written != path and text.style(written) != "scalar":
        key = path[len(written)]
        return text.added(written, key, _at(new, (key,)))
    if new is None and not text.has_anchor(written):
        siblings = section(_at(have, written[:-1]))
        for key, value in section(_at(wanted, written[:-1])).items():
            if key not in siblings and value is not None and text.style(written) == "scalar":
                return text.swapped(written, key, value)
        return text.removed(written)
    if written == ("backbone", "spans") and text.style(written) == "block":
        kept = list(map(_ends, new))
        dropped = [at for at, span in enumerate(old) if _ends(span) not in kept]
        if missing := [span for span in new if _ends(span) not in map(_ends, old)]:
            return text.added(written, len(old), missing[0])
        if dropped:
            return text.removed((*written, dropped[0]))
    return text.replaced(written, new)
