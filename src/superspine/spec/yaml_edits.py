"""Changing one value of a YAML text, and leaving the rest as it was typed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from superspine.spec.document import LOADER
from superspine.spec.origin import KeyPath


@dataclass
class _Node:
    """Where a value stands in the text."""

    start: int
    end: int
    anchor: str | None = None
    style: str = "scalar"
    """Or `flow`, or `block`. An alias is a scalar here."""
    key_start: int = 0
    children: dict[str | int, "_Node"] = field(default_factory=dict)


def _tree(event: yaml.Event, events: Iterator[yaml.Event]) -> _Node:
    assert event.start_mark
    assert event.end_mark
    node = _Node(event.start_mark.index, event.end_mark.index)
    if isinstance(event, yaml.ScalarEvent | yaml.CollectionStartEvent):
        node.anchor = event.anchor
    if not isinstance(event, yaml.CollectionStartEvent):
        return node
    node.style = "flow" if event.flow_style else "block"
    while not isinstance(item := next(events), yaml.CollectionEndEvent):
        child = first = _tree(item, events)
        key: str | int = len(node.children)
        if isinstance(event, yaml.MappingStartEvent):
            key, child = getattr(item, "value", ""), _tree(next(events), events)
        node.children[key], child.key_start, node.end = child, first.start, child.end
    if event.flow_style and item.end_mark:
        node.end = item.end_mark.index
    return node


def _typed(value: Any) -> str:
    if isinstance(value, dict):
        pairs = [f"{_typed(key)}: {_typed(own)}" for key, own in value.items() if own is not None]
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_typed, value)) + "]"
    if value is None:
        return "~"
    is_plain = re.fullmatch(r"[\w./][\w./+%-]*( [\w./+%-]+)*", value)
    return str(value) if is_plain else json.dumps(value, ensure_ascii=False)


class YamlText:
    """Each method returns the new text. One that edits an anchor changes its aliases too."""

    def __init__(self, text: str) -> None:
        self.text = text
        events = yaml.parse(text, Loader=LOADER)
        self.root = _tree(next(own for own in events if isinstance(own, yaml.NodeEvent)), events)

    def written_part(self, path: KeyPath) -> KeyPath:
        """As much of the path as is typed out, and not absent, merged in or behind an alias."""
        node = self.root
        for depth, key in enumerate(path):
            if key not in node.children:
                return path[:depth]
            node = node.children[key]
        return path

    def _node(self, path: KeyPath) -> _Node:
        node = self.root
        for key in path:
            node = node.children[key]
        return node

    def style(self, path: KeyPath) -> str:
        return self._node(path).style

    def has_anchor(self, path: KeyPath) -> bool:
        return self._node(path).anchor is not None

    def _line_start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def _line_end(self, at: int) -> int:
        return (self.text + "\n").index("\n", at - 1)

    def _spliced(self, start: int, end: int, new: str) -> str:
        """A comment on the same line stays in its column."""
        rest, longer = self.text[end:], len(new) - (end - start)
        if (gap := re.match(r" +(?=#)", rest)) and len(gap[0]) > 2:
            rest = " " * max(len(gap[0]) - longer, 1) + rest[gap.end() :]
        return self.text[:start] + new + rest

    def replaced(self, path: KeyPath, value: Any) -> str:
        node = self._node(path)
        new = f"&{node.anchor} {_typed(value)}" if node.anchor else _typed(value)
        if node.style == "block" and isinstance(path[-1], str):
            # Its lines become comments, so that nothing that the user wrote in them is lost.
            after_key = self.text.index(":", node.key_start) + 1
            lines = self._commented(after_key, self._line_end(node.end))
            return f"{self.text[:after_key]} {new}{lines}{self.text[self._line_end(node.end) :]}"
        return self._spliced(node.start, node.end, " " * (node.start == node.end) + new)

    def swapped(self, path: KeyPath, key: str, value: Any) -> str:
        """Another key and value take this one's place."""
        node = self._node(path)
        return self._spliced(node.key_start, node.end, f"{_typed(key)}: {_typed(value)}")

    def added(self, path: KeyPath, key: str | int, value: Any) -> str:
        """At the end of that mapping or list."""
        node = self._node(path)
        entry = _typed(value) if isinstance(key, int) else f"{_typed(key)}: {_typed(value)}"
        if not node.children:
            return self._spliced(node.end - 1, node.end - 1, entry)
        last = list(node.children.values())[-1]
        if node.style == "flow":
            return self._spliced(last.end, last.end, f", {entry}")
        if path and isinstance(key, str):
            # Below a block there may be comments that belong to it.
            last = [last, *(own for own in node.children.values() if own.style != "block")][-1]
        start = last.key_start
        if isinstance(key, int):
            start, entry = self.text.rindex("-", 0, start), f"- {entry}"
        end, indent = self._line_end(last.end), " " * (start - self._line_start(start))
        gap = "\n" if path else "\n\n"
        return f"{self.text[:end]}{gap}{indent}{entry}{self.text[end:]}"

    def removed(self, path: KeyPath) -> str:
        """An item of a block list becomes a comment, as it may be wanted again."""
        node = self._node(path)
        start, end = node.key_start, node.end
        if self.style(path[:-1]) == "flow":
            if comma := re.match(r" *, *", self.text[end:]):
                return self.text[:start] + self.text[end + comma.end() :]
            return re.sub(r", *\Z", "", self.text[:start]) + self.text[end:]
        line_end = self._line_end(end)
        if isinstance(path[-1], int) or node.style == "block":
            first = self.text.rindex("-", 0, start) if isinstance(path[-1], int) else start
            before = self._line_start(first) - 1
            return self.text[:before] + self._commented(before, line_end) + self.text[line_end:]
        if not (self.text[self._line_start(start) : start] + self.text[end:line_end]).strip():
            return self.text[: self._line_start(start)] + self.text[line_end + 1 :]
        return self.text[:start] + self.text[end:].lstrip(" ")

    def _commented(self, start: int, end: int) -> str:
        """Each line that starts in that stretch."""
        return re.sub(r"\n( *)(?=[^ #\n])", r"\n\1# ", self.text[start:end])
