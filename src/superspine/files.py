"""Reading text as people save it, and writing so that a failed run loses nothing."""

import codecs
import os
import re
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from superspine.findings import refusal
from superspine.units import show_bytes

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
    return data


def read_text(path: Path, limit_bytes: int) -> str:
    """The file's text with plain newlines, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    data = read_bytes(path, limit_bytes)
    encodings = [name for mark, name in _MARKS if data.startswith(mark)][:1]
    if not encodings and b"\0" in data[:2]:
        encodings = ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    for encoding in encodings or ["utf-8-sig", "cp1252"]:
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
    raise refusal("unreadable", "this is not a text file", "Save it as UTF-8.", str(path), 1)


def read_output(path: Path, limit_bytes: int) -> str:
    """What a program printed, without the colours that a terminal's log keeps."""
    return re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", read_text(path, limit_bytes))


def files_under(paths: Iterable[Path]) -> list[Path]:
    """Each path that is a file, and the files in each that is a folder, but for hidden ones."""
    files = []
    for path in paths:
        inside = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file() and not any(part[0] == "." for part in file.relative_to(path).parts)
        ]
        if path.is_dir() and not inside:
            raise refusal("unreadable", "the folder holds no files", "Check the path.", str(path))
        files += inside or [path]
    return files


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold Ctrl-C and SIGTERM back until the block has ended."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _frame: caught.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def check_folder(folder: Path) -> None:
    for path in (folder, *folder.parents):
        if path.exists() and not path.is_dir():
            raise refusal("bad-output", f"'{path}' is a file, not a folder", "Name a folder.")


def replace_file(path: Path, text: str) -> None:
    """Write so that a reader, or a crash, sees the old content or the new, whole."""
    path = path.resolve()
    with (
        staged_folder(path.parent, beside=False) as stage,
        (stage / path.name).open("wb") as stream,
    ):
        stream.write(text.encode())
        stream.flush()
        os.fsync(stream.fileno())


@contextmanager
def staged_folder(folder: Path, beside: bool = True) -> Iterator[Path]:
    """A scratch folder whose files replace those of `folder` only once all are written.

    Other files in `folder` are the user's, and stay.
    """
    check_folder(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    # Renames are atomic only within one file system.
    beside = beside and os.access(folder.parent, os.W_OK) and not os.path.ismount(folder)
    if not beside:
        folder.mkdir(exist_ok=True)
    stage = Path(tempfile.mkdtemp(prefix=".superspine-", dir=folder.parent if beside else folder))
    try:
        yield stage
        names = sorted(path.relative_to(stage) for path in stage.rglob("*") if path.is_file())
        parents = {folder / name.parent for name in names}
        for parent in parents:
            check_folder(parent)
        for name in names:
            if (folder / name).is_dir():
                raise refusal("bad-output", f"'{folder / name}' is a folder", "Move it away.")
        with _uninterrupted():
            for parent in parents:
                parent.mkdir(parents=True, exist_ok=True)
            for name in names:
                (stage / name).replace(folder / name)
    finally:
        shutil.rmtree(stage, ignore_errors=True)
