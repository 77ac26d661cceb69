"""Following an unchanged script's steps, through subclasses of what it imports.

Reports go to the director on stdout, and a line on stdin lets the replica past two gates: its first
step, and its last.
"""

import hashlib
import json
import os
import queue
import threading
import time
from collections.abc import Callable
from dataclasses import asdict
from datetime import timedelta
from typing import Any

import torch
import torchft

from superspine import checkpoints
from superspine.checkpoints import state as nested
from superspine.lab.drill.script import DrillSettings, Report


class Watcher:
    def __init__(self, plan: DrillSettings) -> None:
        self.plan = plan
        self.manager: Any = None
        self.states: list[Callable[[], object]] = []
        self.savers: list[checkpoints.Checkpointer] = []
        self.loss: float | None = None
        self.sent_bytes, self._began_at = 0, 0.0
        self._started = self._released = False
        self._orders: queue.Queue[str] = queue.Queue()
        self._printing = threading.Lock()
        # What the script prints goes to its log, and it has no input.
        self._reports, self._input = os.fdopen(os.dup(1), "w"), os.fdopen(os.dup(0))
        os.dup2(2, 1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._follow, daemon=True).start()

    def _follow(self) -> None:
        """The end of the input means that the director is gone."""
        for line in self._input:
            self._orders.put(line)
        os._exit(1)

    def tell(self, report: Report) -> None:
        with self._printing:
            print(json.dumps(asdict(report)), file=self._reports, flush=True)

    def begin_step(self) -> None:
        step = self.manager.current_step()
        if step >= self.plan.steps:
            self.finish()
        if not self._started:
            self.tell(Report("ready"))
            self._started = bool(self._orders.get())
        elif step == self.plan.steps - 1 and not self._released:
            # The last step waits for the events to end.
            self._released = bool(self._orders.get())
        self.sent_bytes, self._began_at = 0, time.monotonic()

    def pad(self) -> None:
        """A stand-in for the time that GPUs would take."""
        time.sleep(max(self._began_at + self.plan.step_s - time.monotonic(), 0))

    def finish(self) -> None:
        """It never returns, as a peer may still need this replica's store."""
        step = self.manager.current_step() if self.manager else 0
        for saver in self.savers:
            saver.wait()
        tensors = list(_tensors_in([state() for state in self.states]))
        digests = "".join(nested.digest(nested.words_of(tensor)) for tensor in tensors)
        weights = hashlib.sha256(digests.encode()).hexdigest() if tensors else ""
        self.tell(Report("done", step, weights=weights))
        threading.Event().wait()


def _tensors_in(value: object) -> list[torch.Tensor]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=str)]
    if isinstance(value, list | tuple):
        return [tensor for own in value for tensor in _tensors_in(own)]
    return [value] if isinstance(value, torch.Tensor) else []


def watch(watcher: Watcher) -> None:
    plan, backward = watcher.plan, torch.Tensor.backward

    class Manager(torchft.Manager):  # type: ignore[misc]
        def __init__(self, pg: Any, *arguments: Any, **options: Any) -> None:
            pg.set_timeout(timedelta(seconds=plan.timeout_s))
            super().__init__(pg, *arguments, **options)
            watcher.manager = self

        def register_state_dict_fn(self, key: str, load_state_dict: Any, state_dict: Any) -> None:
            watcher.states.append(state_dict)
            super().register_state_dict_fn(key, load_state_dict, state_dict)

        def start_quorum(self, *arguments: Any, **options: Any) -> None:
            watcher.begin_step()
            super().start_quorum(*arguments, **options)

        def allreduce(self, tensor: torch.Tensor, *arguments: Any, **options: Any) -> Any:
            watcher.pad()
            watcher.sent_bytes += tensor.nbytes
            return super().allreduce(tensor, *arguments, **options)

        def should_commit(self, *arguments: Any, **options: Any) -> bool:
            watcher.pad()
            members = self.num_participants()
            step = self.current_step() + 1
            # All take the last step together, so that their weights can be compared.
            is_early = step == plan.steps and members < plan.replicas
            if is_early or (members < plan.replicas and not plan.paft):
                self.report_error(RuntimeError("the drill waits for every replica"))
            if committed := bool(super().should_commit(*arguments, **options)):
                watcher.tell(Report("step", step, members, watcher.loss, watcher.sent_bytes))
            elif not is_early:
                watcher.tell(Report("failed", step))
            return committed

        def shutdown(self, wait: bool = True) -> None:
            """A peer may still need it, and the director ends every replica."""

    class Checkpointer(checkpoints.Checkpointer):
        def __init__(self, folder: Any, on_saved: Any = None, deltas: bool = True) -> None:
            def saved(step: int, size_bytes: int) -> None:
                watcher.tell(Report("saved", step, size_bytes=size_bytes))
                if on_saved:
                    on_saved(step, size_bytes)

            super().__init__(folder, saved, deltas)
            watcher.savers.append(self)

    def noting_loss(loss: torch.Tensor, *arguments: Any, **options: Any) -> None:
        watcher.loss = loss.item() if loss.numel() == 1 else None
        backward(loss, *arguments, **options)

    torchft.Manager = torchft.manager.Manager = Manager
    torch.Tensor.backward = noting_loss
    checkpoints.Checkpointer = Checkpointer  # type: ignore[misc]
