"""Delta checkpoints with torch.distributed.checkpoint.

Each holds only the tensors that changed. A manifest says where every tensor's newest copy is. It
is replaced only once all of them are on disk, so a kill at any moment leaves the last good one.
"""

import hashlib
import json
import shutil
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

import torch
import torch.distributed.checkpoint as dcp

from superspine.base.findings import MachineError
from superspine.base.outputs import replace_file

VERSION = 1
MANIFEST = "latest.json"

Tensors = Mapping[str, torch.Tensor]


def digest(tensor: torch.Tensor) -> str:
    raw = tensor.detach().contiguous().view(-1).view(torch.uint8)
    return hashlib.sha256(raw.numpy()).hexdigest()


class Checkpointer:
    def __init__(self, folder: Path, on_saved: Callable[[int, int], None] | None = None) -> None:
        """`on_saved` gets the step and the bytes written, from another thread."""
        self.folder, self.on_saved = folder, on_saved
        self.finisher = ThreadPoolExecutor(1)
        self.pending: Future[None] | None = None

    def _manifest(self) -> dict[str, Any]:
        path = self.folder / MANIFEST
        if not path.exists():
            return {"version": VERSION, "step": 0, "tensors": {}}
        manifest: dict[str, Any] = json.loads(path.read_text())
        if manifest["version"] != VERSION:
            raise MachineError(f"{path} has format version {manifest['version']}, not {VERSION}")
        return manifest

    def wait(self) -> None:
        if self.pending:
            self.pending.result()

    def save(self, step: int, tensors: Tensors) -> None:
        """Returns once the tensors are copied, and may then be changed."""
        self.wait()
        kept, part = self._manifest()["tensors"], f"step-{step}-{uuid.uuid4().hex[:8]}"
        entries, changed = {}, {}
        for name, tensor in tensors.items():
            entries[name] = {"part": part, "sha256": digest(tensor)}
            if name in kept and kept[name]["sha256"] == entries[name]["sha256"]:
                entries[name] = kept[name]
            else:
                changed[name] = tensor.detach()
        written = None
        if changed:
            written = dcp.async_save(changed, checkpoint_id=self.folder / part, no_dist=True)
        self.pending = self.finisher.submit(self._finish, written, step, part, entries)

    def _finish(
        self, written: Future[object] | None, step: int, part: str, entries: dict[str, Any]
    ) -> None:
        if written:
            written.result()
        size_bytes = sum(path.stat().st_size for path in (self.folder / part).glob("*"))
        manifest = {"version": VERSION, "step": step, "tensors": entries}
        replace_file(self.folder / MANIFEST, json.dumps(manifest))
        needed = {entry["part"] for entry in entries.values()}
        for old in self.folder.glob("step-*"):
            if old.name not in needed:
                shutil.rmtree(old, ignore_errors=True)
        if self.on_saved:
            self.on_saved(step, size_bytes)

    def load(self, tensors: Tensors) -> int:
        """Fill the tensors in place. The checkpoint's step, or 0 if there is none."""
        manifest = self._manifest()
        entries = manifest["tensors"]
        for part in {entry["part"] for entry in entries.values()}:
            own = {name: tensors[name] for name, entry in entries.items() if entry["part"] == part}
            dcp.load(own, checkpoint_id=self.folder / part, no_dist=True)
        if wrong := [name for name in entries if digest(tensors[name]) != entries[name]["sha256"]]:
            raise MachineError(f"the checkpoint in {self.folder} is damaged, in {wrong[0]}")
        return int(manifest["step"])
