"""Where each value of a user's file was written, so that a finding can point to it."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from superspine.base.findings import Finding, InputError, Severity

KeyPath = tuple[str | int, ...]


def setting(path: KeyPath, value: object) -> str:
    """For `--set`."""
    return f"{'.'.join(map(str, path))}={value}"


def set_flags(settings: Iterable[str]) -> str:
    """For a shell. End the sentence with them, as a full stop would be pasted too."""
    return " ".join(f"--set {shlex.quote(text)}" for text in settings)


@dataclass(frozen=True)
class Origin:
    file: str
    lines: dict[KeyPath, int] = field(default_factory=dict)
    sheet_lines: dict[KeyPath, tuple[str, int]] = field(default_factory=dict)
    overrides: dict[KeyPath, str] = field(default_factory=dict)

    def beside(self, written: str) -> Path:
        """The file that this one names."""
        return Path(self.file).parent / Path(written).expanduser()

    def finding(
        self, path: KeyPath, code: str, message: str, hint: str = "", severity: Severity = "error"
    ) -> Finding:
        """A finding at `path`, or at the nearest part of it that the user wrote."""
        for end in range(len(path), 0, -1):
            if path[:end] in self.overrides:
                return Finding(code, severity, message, hint, self.overrides[path[:end]])
            if path[:end] in self.sheet_lines:
                return Finding(code, severity, message, hint, *self.sheet_lines[path[:end]])
        while path and path not in self.lines:
            path = path[:-1]
        return Finding(code, severity, message, hint, self.file, self.lines.get(path, 1))

    def refusal(self, path: KeyPath, code: str, message: str, hint: str) -> InputError:
        return InputError([self.finding(path, code, message, hint)])

    @contextmanager
    def blaming(self, path: KeyPath) -> Iterator[None]:
        """Give a refusal from inside the block the file and line of `path`."""
        try:
            yield
        except InputError as error:
            first = error.findings[0]
            raise self.refusal(path, first.code, first.message, first.hint) from None
