"""Compressed delta checkpoints, written in the background.

A manifest names the files of every tensor. It is replaced only once all of them are on disk, so a
kill at any moment leaves the last good checkpoint.
"""

import json
import os
import shutil
import uuid
from collections.abc import Callable, Mapping, MutableMapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
import zstandard

from superspine.base.findings import MachineError
from superspine.base.outputs import replace_file, taking_turns, write_content
from superspine.checkpoints import codec
from superspine.checkpoints import state as nested
from superspine.checkpoints.codec import Words

VERSION = 2
MANIFEST = "latest.json"
# A delta keeps its base on disk, so one that saves less than this is not worth it.
LEAST_SAVING = 0.05

Entry = dict[str, Any]
_DAMAGE = (OSError, ValueError, LookupError, zstandard.ZstdError)


class Checkpointer:
    def __init__(
        self,
        folder: str | os.PathLike[str],
        on_saved: Callable[[int, int], None] | None = None,
        deltas: bool = True,
    ) -> None:
        """`on_saved` gets the step and the bytes written, from another thread.

        Deltas need one more copy of the state in the host's memory.
        """
        self._folder, self._on_saved, self._deltas = Path(folder), on_saved, deltas
        self._writer = ThreadPoolExecutor(1)
        self._pending: Future[None] | None = None
        self._bases: dict[str, Words] = {}
        """By file, what this process wrote whole."""
        self._sound: set[str] = set()

    def save(self, step: int, state: Mapping[str, Any]) -> None:
        """Returns once the tensors are copied, and may then be changed."""
        self.wait()
        tensors: nested.Tensors = {}
        manifest = {
            "version": VERSION,
            "step": int(step),
            "state": nested.outline_of(state, tensors),
        }
        copies = {name: nested.words_of(tensor) for name, tensor in tensors.items()}
        entries = {
            name: {"dtype": str(tensor.dtype).removeprefix("torch."), "shape": list(tensor.shape)}
            for name, tensor in tensors.items()
        }
        self._pending = self._writer.submit(self._write, manifest | {"tensors": entries}, copies)

    def wait(self) -> None:
        """Until the last save is on disk. If it failed, that is raised here or by the next save."""
        pending, self._pending = self._pending, None
        if pending:
            pending.result()

    def load(self, state: MutableMapping[str, Any]) -> int:
        """Fill `state`: its tensors in place, and what it lacks by adding it.

        Returns the checkpoint's step, or 0 if there is none.
        """
        self.wait()
        while manifest := self._manifest():
            try:
                saved = self._read(manifest)
            except _DAMAGE as error:
                # Another replica may just have replaced it.
                if self._manifest() != manifest:
                    continue
                raise MachineError(
                    f"the checkpoint in {self._folder} is damaged: {error}"
                ) from None
            nested.check_fit(state, saved)
            nested.filled(state, saved)
            return int(manifest["step"])
        return 0

    def _manifest(self) -> dict[str, Any]:
        path = self._folder / MANIFEST
        if not path.exists():
            return {}
        try:
            manifest: dict[str, Any] = json.loads(path.read_bytes())
            version = manifest["version"]
        except (ValueError, LookupError, TypeError):
            raise MachineError(f"{path} is damaged, or is not a checkpoint's manifest") from None
        if version not in (1, VERSION):
            raise MachineError(f"{path} has format version {version}; it needs a newer Superspine")
        return manifest

    def _write(self, manifest: dict[str, Any], copies: dict[str, Words]) -> None:
        part = self._folder / f"step-{manifest['step']}-{uuid.uuid4().hex[:8]}"
        self._folder.mkdir(parents=True, exist_ok=True)
        # Replicas take turns to save, and one may start before another has ended.
        with taking_turns(self._folder / MANIFEST):
            last = self._manifest()
            kept = last["tensors"] if last.get("version") == VERSION else {}
            part.mkdir()
            for number, (name, entry) in enumerate(manifest["tensors"].items()):
                file = f"{part.name}/{number}.zst"
                entry |= self._store(copies.pop(name), entry, kept.get(name), file)
            size_bytes = sum(path.stat().st_size for path in part.iterdir())
            _sync_folder(part)
            replace_file(self._folder / MANIFEST, json.dumps(manifest))
            _sync_folder(self._folder)
            self._clear_all_but(manifest["tensors"])
            if last.get("version") == 1:
                for old in {entry["part"] for entry in last["tensors"].values()}:
                    shutil.rmtree(self._folder / Path(old).name, ignore_errors=True)
        if self._on_saved:
            self._on_saved(manifest["step"], size_bytes)

    def _store(self, words: Words, entry: Entry, last: Entry | None, file: str) -> Entry:
        """Not at all if it is unchanged, else as a delta if that pays, else whole."""
        stored = {"sha256": nested.digest(words), "whole": file, "delta": None}
        if last and entry.items() <= last.items() and all(map(Path.exists, self._files(last))):
            if last["sha256"] == stored["sha256"] and self._is_sound(last):
                return last
            if (base := self._bases.get(last["whole"])) is not None:
                packed = codec.pack(words, base)
                if len(packed) < (1 - LEAST_SAVING) * self._files(last)[0].stat().st_size:
                    write_content(self._folder / file, packed, durable=True)
                    return stored | {"whole": last["whole"], "delta": file}
                del self._bases[last["whole"]]
        write_content(self._folder / file, codec.pack(words, None), durable=True)
        if self._deltas:
            self._bases[file] = words
        return stored

    def _is_sound(self, entry: Entry) -> bool:
        """Files that are kept are read once, or damage would outlast every save."""
        file = entry["delta"] or entry["whole"]
        if file not in self._sound:
            with suppress(*_DAMAGE):
                if nested.digest(nested.words_of(self._tensor(entry))) == entry["sha256"]:
                    self._sound.add(file)
        return file in self._sound

    def _files(self, entry: Entry) -> list[Path]:
        return [self._folder / entry[key] for key in ("whole", "delta") if entry[key]]

    def _clear_all_but(self, entries: dict[str, Entry]) -> None:
        needed = {path for entry in entries.values() for path in self._files(entry)}
        for part in self._folder.glob("step-*-" + "[0-9a-f]" * 8):
            # Whatever else is there is not ours.
            for path in set(part.glob("[0-9]*.zst")) - needed:
                path.unlink(missing_ok=True)
            with suppress(OSError):
                part.rmdir()
        self._bases = {
            file: own for file, own in self._bases.items() if self._folder / file in needed
        }

    def _read(self, manifest: dict[str, Any]) -> dict[str, Any]:
        entries = manifest["tensors"]
        if manifest["version"] == 1:
            tensors = self._read_version_1(entries)
        else:
            tensors = {name: self._tensor(entry) for name, entry in entries.items()}
        for name, tensor in tensors.items():
            if nested.digest(nested.words_of(tensor)) != entries[name]["sha256"]:
                raise ValueError(f"{name} does not match its checksum")
        return dict(nested.rebuilt(manifest["state"], tensors)) if "state" in manifest else tensors

    def _tensor(self, entry: Entry) -> torch.Tensor:
        dtype, words = getattr(torch, entry["dtype"]), None
        for path in self._files(entry):
            words = codec.unpack(path.read_bytes(), nested.word_bytes(dtype), words)
        assert words is not None
        return nested.tensor_of(words, dtype, entry["shape"])

    def _read_version_1(self, entries: dict[str, Entry]) -> nested.Tensors:
        """Each part is a checkpoint of torch.distributed.checkpoint, which is slow to import."""
        import torch.distributed.checkpoint as dcp

        tensors: nested.Tensors = {}
        for part in {entry["part"] for entry in entries.values()}:
            reader = dcp.FileSystemReader(self._folder / part)
            own = {
                name: torch.empty(about.size, dtype=about.properties.dtype)
                for name, about in reader.read_metadata().state_dict_metadata.items()
                if entries.get(name, {}).get("part") == part
            }
            dcp.load(own, storage_reader=reader, no_dist=True)
            tensors |= own
        return {name: tensors[name] for name in entries}


def _sync_folder(folder: Path) -> None:
    """A file's name is not on disk until its folder is."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
