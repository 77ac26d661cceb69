"""Writing files so that a run loses nothing: not its inputs, nor on failing its last outputs."""

import os
import shutil
import signal
import stat
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from superspine.base.files import InputFiles
from superspine.base.findings import refusal

SCRATCH_PREFIX = ".superspine-scratch-"
PRIVATE_MODE = 0o600
# Of the empty files that runs lock, so that several users can take turns in one folder.
SHARED_MODE = 0o666

Content = str | bytes | Iterable[bytes]


def check_folder(folder: Path) -> None:
    for path in (folder, *folder.parents):
        if path.exists() and not path.is_dir():
            raise refusal("bad-output", f"'{path}' is a file, not a folder", "Name a folder.")


def check_outputs(paths: Iterable[Path]) -> None:
    """Refuse unless each can be written as a file, and without replacing an input."""
    paths, inputs = list(paths), InputFiles.current()
    parents = {path.parent for path in paths}
    for parent in parents:
        check_folder(parent)
    for path in paths:
        if path.is_dir():
            raise refusal("bad-output", f"'{path}' is a folder", "Move it away.")
    # Resolved, as `new/../input` exists only once its folder has been made.
    real = {parent: parent.resolve() for parent in parents}
    targets = [real[path.parent] / path.name for path in paths]
    for path in inputs.among([*targets, *real.values()]):
        message = "this command uses the file, and its output would replace it"
        hint = "Rename the file, or write somewhere else. Nothing was written."
        raise refusal("bad-output", message, hint, str(path))


def write_files(folder: Path, files: Iterable[tuple[str, Content]], private: bool = False) -> None:
    """They replace those in `folder` only once all are written. Other files there stay."""
    check_folder(folder)
    real = folder.resolve()
    # Renames are atomic only within one file system.
    beside = not real.exists() or (os.access(real.parent, os.W_OK) and not os.path.ismount(real))
    _clear_abandoned(real)
    with _scratch(real.parent if beside else real, folder) as scratch:
        moves = {}
        for name, content in files:
            staged, target = scratch / name, folder / name
            with naming(target):
                if "/" in name:
                    staged.parent.mkdir(exist_ok=True)
                _write(staged, content, replaces=target)
                if private:
                    staged.chmod(PRIVATE_MODE)
            moves[target] = staged
        check_outputs(moves)
        with _uninterrupted():
            real.mkdir(exist_ok=True)
            for parent in {target.parent for target in moves}:
                parent.mkdir(parents=True, exist_ok=True)
            for target, staged in moves.items():
                with naming(target):
                    staged.replace(target)


@contextmanager
def replacing(path: Path, text: str) -> Iterator[None]:
    """The text is on disk before the block runs, and replaces the file if the block ends well."""
    real = path.resolve()
    with _scratch(real.parent, path) as scratch:
        staged = scratch / real.name
        with naming(path):
            _write(staged, text, replaces=real, durable=True)
        yield
        with naming(path):
            staged.replace(real)


def replace_file(path: Path, text: str) -> None:
    """A reader, or a crash, sees the old content or the new, whole."""
    with replacing(path, text):
        pass


@contextmanager
def taking_turns(path: Path) -> Iterator[None]:
    """For reading a file and writing it back, which one run at a time may do."""
    real = path.resolve()
    check_folder(real.parent)
    with _holding(real.with_name(f".{real.name}.turn"), path):
        yield


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write names no file, and a failed rename names a scratch one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def write_content(path: Path, content: Content, durable: bool) -> None:
    """In place, so only for a file that nothing reads yet."""
    if isinstance(content, str):
        content = content.encode()
    with path.open("wb") as stream:
        stream.writelines([content] if isinstance(content, bytes) else content)
        if durable:
            stream.flush()
            os.fsync(stream.fileno())


def _write(path: Path, content: Content, replaces: Path, durable: bool = False) -> None:
    write_content(path, content, durable)
    if replaces.is_file():
        old = replaces.stat()
        # Any member may keep the group, but only root the owner. Windows has neither.
        with suppress(OSError, AttributeError):
            os.chown(path, -1, old.st_gid)
            os.chown(path, old.st_uid, -1)
        path.chmod(stat.S_IMODE(old.st_mode))


@contextmanager
def _holding(lock_file: Path, output: Path, wait: bool = True) -> Iterator[None]:
    """The system lets go of the lock when its process ends, however that comes about."""
    # It is slow to import, and most commands write nothing.
    from filelock import FileLock

    lock = FileLock(lock_file, blocking=wait, mode=SHARED_MODE)
    with naming(output):
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):
            lock_file.unlink()
        lock.release()


@contextmanager
def _scratch(parent: Path, output: Path) -> Iterator[Path]:
    """A folder that has a lock beside it for as long as it is in use."""
    _clear_abandoned(parent)
    scratch = parent / f"{SCRATCH_PREFIX}{uuid.uuid4().hex}"
    with _holding(scratch.with_suffix(".lock"), output):
        try:
            with naming(output):
                scratch.mkdir(mode=0o700)
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


def _clear_abandoned(parent: Path) -> None:
    """Remove the scratch folders of runs that were killed."""
    for scratch in parent.glob(f"{SCRATCH_PREFIX}*/"):
        with suppress(OSError), _holding(scratch.with_suffix(".lock"), scratch, wait=False):
            shutil.rmtree(scratch)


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
