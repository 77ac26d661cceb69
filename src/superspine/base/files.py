"""Reading text as people save it, and remembering which files were read."""

import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from superspine.base.findings import refusal
from superspine.base.units import show_bytes


@dataclass(frozen=True)
class InputFiles:
    """The files that a command has used, which none of its outputs may replace."""

    paths: set[str] = field(default_factory=set)

    @staticmethod
    def current() -> "InputFiles":
        return _current.get() or InputFiles()

    @contextmanager
    def in_use(self) -> Iterator["InputFiles"]:
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def add(self, path: Path) -> None:
        self.paths.add(os.path.realpath(path))

    def among(self, paths: Iterable[Path]) -> Iterator[Path]:
        """Under any name: through a link, or in another case where the disk ignores that."""
        used = [Path(path) for path in self.paths]
        existing = {_identity(path) for path in used if path.exists()}
        # Such as a new lock. Resolving is slow, so it is done only if there are any.
        absent = {path for path in used if not path.exists()}
        for path in paths:
            if path.exists():
                if _identity(path) in existing:
                    yield path
            elif absent and path.resolve() in absent:
                yield path


_current: ContextVar[InputFiles | None] = ContextVar("input_files", default=None)


def _identity(path: Path) -> tuple[int, int]:
    found = path.stat()
    return found.st_dev, found.st_ino


def read_bytes(path: Path, limit_bytes: int) -> bytes:
    try:
        with path.open("rb") as stream:
            data = stream.read(limit_bytes + 1)
    except OSError as error:
        message = f"cannot read the file: {error.strerror}"
        raise refusal("unreadable", message, "Check the path.", str(path)) from None
    if len(data) > limit_bytes:
        message = f"the file is larger than the limit of {show_bytes(limit_bytes)}"
        raise refusal("limit", message, "Check that it is the right file.", str(path))
    InputFiles.current().add(path)
    return data


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with plain newlines, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    # `--help` reads no file, and must not wait for this import.
    from charset_normalizer import from_bytes

    data = read_bytes(path, limit_bytes)
    encodings = [json.detect_encoding(data).removesuffix("-sig"), "cp1252"]
    readings = from_bytes(data, cp_isolation=encodings, threshold=math.inf)
    # The library's own choice goes by how text looks, and would misread files that users have
    # stored: short UTF-8 with a euro sign as Windows-1252, and Windows-1252 as UTF-16.
    reading = min(readings, key=lambda own: own.encoding == "cp1252", default=None)
    if reading is None or "\0" in (text := str(reading)):
        raise refusal("unreadable", "this is not a text file", "Save it as UTF-8.", str(path), 1)
    return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")


def read_output(path: Path, limit_bytes: int) -> str:
    """What a program printed, without the colours that a terminal's log keeps."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", read_text(path, limit_bytes))


def files_under(paths: Iterable[Path]) -> list[Path]:
    """Each path that is a file, and the files in each that is a folder, but for hidden ones."""
    files = []
    for path in paths:
        found = [file for file in sorted(path.rglob("*")) if file.is_file()]
        inside = [f for f in found if not any(part[0] == "." for part in f.relative_to(path).parts)]
        if path.is_dir() and not inside:
            raise refusal("unreadable", "the folder holds no files", "Check the path.", str(path))
        files += inside or [path]
    return files
