"""YAML as plain data in which every scalar is text, with the line that each part came from."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from superspine.base.files import read_text
from superspine.base.findings import Finding, InputError, refusal
from superspine.spec.origin import KeyPath, Origin

MAX_FILE_BYTES = 2_000_000
MAX_DEPTH = 32
MAX_NODES = 200_000


_TOO_DEEP = f"nested deeper than the limit of {MAX_DEPTH} levels"
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


@dataclass(frozen=True)
class Document(Origin):
    data: Any = None
    problems: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)

    @property
    def origin(self) -> Origin:
        """All that may leave this package."""
        return Origin(self.file, self.lines, self.sheet_lines, self.overrides)

    def refused(self) -> InputError:
        return InputError(sorted(dict.fromkeys(self.problems), key=lambda found: found.line or 0))


def section(data: Any, *keys: str) -> dict[str, Any]:
    """The mapping under `keys`; empty if there is something else, which validation reports."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def read_document(path: Path) -> Document:
    return parse_document(read_text(path, MAX_FILE_BYTES), str(path))


def parse_document(text: str, file: str) -> Document:
    text = plain_typing(text)
    try:
        return _Composer(text, file).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, file) from None
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        message = "the file holds a control character"
        raise refusal("syntax", message, "Remove it.", file, line) from None


def plain_typing(text: str) -> str:
    """Undo what pasting from a web page or a word processor does to the text."""
    text = re.sub("[\u00a0\u2007\u2009\u202f\u3000]", " ", text)
    text = re.sub("[\u200b\ufeff]", "", text)
    quoted = '([:,\\[-] *)[\u201c\u2018]([^"\\\\\n\u201d\u2019]{0,200})[\u201d\u2019]'
    text = re.sub(quoted + r"(?= *(?:[,\]}#]|$))", r'\1"\2"', text, flags=re.MULTILINE)
    return re.sub(r"^([ \t]+|```\w*)$", "", text, flags=re.MULTILINE)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, file: str) -> InputError:
    lines = text.split("\n")
    row = min(error.problem_mark.line if error.problem_mark else 0, len(lines) - 1)
    hint = "Check the indentation, brackets and quotes."
    if "nesting depth" in str(error.problem):
        return refusal("limit", _TOO_DEEP, hint, file, row + 1)
    if re.match(r" *\t", lines[row]):
        hint = "YAML cannot be indented with tabs; use spaces."
    elif error.context_mark is not None and error.context_mark.line != row:
        hint += f" The part being read starts on line {error.context_mark.line + 1}."
    return refusal("syntax", f"not valid YAML: {error.problem}", hint, file, row + 1)


class _Composer:
    """Builds data from parser events, so that limits apply before anything has grown large."""

    def __init__(self, text: str, file: str) -> None:
        self.events: Iterator[yaml.Event] = yaml.parse(text, Loader=LOADER)
        self.file = file
        self.lines: dict[KeyPath, int] = {}
        self.problems: list[Finding] = []
        self.anchors: dict[str, tuple[Any, KeyPath]] = {}
        self.nodes = 0

    def document(self) -> Document:
        data = None
        for event in self.events:
            if not isinstance(event, yaml.NodeEvent):
                continue
            if data is not None and getattr(event, "value", None) != "":
                raise self._refuse(event, "syntax", "a second document starts here", "Keep one.")
            if data is None:
                data = self._node(event, ())
        return Document(self.file, self.lines, data=data, problems=self.problems)

    def _refuse(self, event: yaml.Event, code: str, message: str, hint: str) -> InputError:
        return refusal(code, message, hint, self.file, _line(event))

    def _count(self, event: yaml.Event, path: KeyPath) -> None:
        self.nodes += 1
        if len(path) > MAX_DEPTH:
            raise self._refuse(event, "limit", _TOO_DEEP, "Check the brackets.")
        if self.nodes > MAX_NODES:
            message = f"more than the limit of {MAX_NODES:,} values, with aliases expanded"
            raise self._refuse(event, "limit", message, "Use fewer nested aliases.")

    def _node(self, event: yaml.Event, path: KeyPath) -> Any:
        self._count(event, path)
        self.lines.setdefault(path, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self.anchors:
                message = f"the alias *{event.anchor} has no complete anchor above it"
                raise self._refuse(event, "syntax", message, "Quote text that starts with *.")
            value, origin = self.anchors[event.anchor]
            return self._copy(event, value, origin, path)
        if isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value in ("", "~") else event.value
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(self.events), yaml.SequenceEndEvent):
                value.append(self._node(item, (*path, len(value))))
        else:
            value = self._mapping(path)
        if isinstance(event, yaml.NodeEvent) and event.anchor:
            self.anchors[event.anchor] = (value, path)
        return value

    def _copy(self, event: yaml.Event, value: Any, origin: KeyPath, path: KeyPath) -> Any:
        self._count(event, path)
        self.lines.setdefault(path, self.lines.get(origin, _line(event)))
        if isinstance(value, dict):
            return {k: self._copy(event, v, (*origin, k), (*path, k)) for k, v in value.items()}
        if isinstance(value, list):
            return [self._copy(event, v, (*origin, i), (*path, i)) for i, v in enumerate(value)]
        return value

    def _mapping(self, path: KeyPath) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        key = ""
        previous: yaml.Event | None = None
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._refuse(event, "syntax", "a key must be plain text", "Check brackets.")
            value_event = next(self.events)
            if _split_at_comma(previous, event, value_event):
                mapping[key] += f",{event.value}"
                previous = event
                continue
            key, line = event.value, _line(event)
            if key in mapping:
                first = self.lines[(*path, key)]
                message = f"'{key}' is written twice, on line {first} and on line {line}"
                hint = "Keep one, or rename the other."
                self.problems.append(Finding("duplicate", "error", message, hint, self.file, line))
            self.lines[(*path, key)] = line
            mapping[key] = self._node(value_event, (*path, key))
            previous = value_event
        return self._merged(mapping, path, event)

    def _merged(self, mapping: dict[str, Any], path: KeyPath, event: yaml.Event) -> dict[str, Any]:
        bases = mapping.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            if not isinstance(base, dict):
                raise self._refuse(event, "syntax", "'<<' needs a mapping", "Give it an alias.")
            for key, value in base.items():
                mapping.setdefault(key, value)
                if (*path, "<<", key) in self.lines:
                    self.lines.setdefault((*path, key), self.lines[(*path, "<<", key)])
        return mapping


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _split_at_comma(previous: yaml.Event | None, key: yaml.ScalarEvent, value: yaml.Event) -> bool:
    """Inside braces, YAML reads `distance: 1,5 km` as `distance: 1` and a key `5 km`."""
    if not isinstance(previous, yaml.ScalarEvent) or not isinstance(value, yaml.ScalarEvent):
        return False
    end, start = previous.end_mark, key.start_mark
    touching = end and start and (start.line, start.column) == (end.line, end.column + 1)
    digits = previous.value[-1:].isdigit() and key.value[:1].isdigit()
    return bool(touching and digits and not value.value)
