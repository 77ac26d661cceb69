"""One data-parallel replica. It reports on stdout, and waits for a line on stdin at two points."""

import hashlib
import json
import os
import queue
import socket
import sys
import threading
import time
from dataclasses import asdict
from datetime import timedelta
from pathlib import Path

import torch
from torch.distributed import TCPStore
from torchft import Manager, ProcessGroupGloo

from superspine.lab.drill.job.checkpoints import Checkpointer, digest
from superspine.lab.drill.job.model import Learner
from superspine.lab.drill.script import (
    COLLECTIVE_TIMEOUT_S,
    LIGHTHOUSE_PORT,
    START_TIMEOUT_S,
    DrillSettings,
    Report,
)

_printing = threading.Lock()


def tell(report: Report) -> None:
    with _printing:
        print(json.dumps(asdict(report)), flush=True)


def _follow(orders: "queue.Queue[str]") -> None:
    """The end of the input means that the director is gone."""
    for line in sys.stdin:
        orders.put(line)
    os._exit(1)


def _join(
    plan: DrillSettings, number: int, lighthouse: str, learner: Learner, store: TCPStore
) -> Manager:
    timeout = timedelta(seconds=COLLECTIVE_TIMEOUT_S)
    return Manager(
        pg=ProcessGroupGloo(timeout),
        load_state_dict=learner.layers.load_state_dict,
        state_dict=learner.layers.state_dict,
        min_replica_size=plan.quorum if plan.paft else plan.replicas,
        use_async_quorum=False,
        timeout=timeout,
        quorum_timeout=timedelta(seconds=START_TIMEOUT_S),
        rank=0,
        world_size=1,
        store_addr=socket.gethostname(),
        store_port=store.port,
        lighthouse_addr=f"http://{lighthouse}:{LIGHTHOUSE_PORT}",
        replica_id=f"replica_{number}",
        init_sync=False,
    )


def main(plan: DrillSettings, number: int, lighthouse: str, from_checkpoint: bool) -> None:
    orders: queue.Queue[str] = queue.Queue()
    threading.Thread(target=_follow, args=(orders,), daemon=True).start()
    torch.set_num_threads(1)
    learner = Learner()
    weights = learner.layers.state_dict()
    saver = Checkpointer(
        Path(plan.checkpoints), lambda step, size: tell(Report("saved", step, size_bytes=size))
    )
    store = TCPStore(socket.gethostname(), 0, is_master=True, wait_for_workers=False)
    manager = _join(plan, number, lighthouse, learner, store)
    if from_checkpoint:
        manager.load_state_dict({"step": saver.load(weights), "batches_committed": 0})
    tell(Report("ready"))
    orders.get()

    held = False
    while manager.current_step() < plan.steps:
        if manager.current_step() == plan.steps - 1 and not held:
            # The last step waits for the script to end, and is taken by all together.
            held = bool(orders.get())
        start = time.monotonic()
        manager.start_quorum()
        step, members = manager.current_step() + 1, manager.num_participants()
        if step == plan.steps and members < plan.replicas:
            time.sleep(plan.step_s)
            continue
        loss, gradient = learner.gradient(step, number)
        # A stand-in for the time that GPUs would take.
        time.sleep(max(start + plan.step_s - time.monotonic(), 0))
        manager.allreduce(gradient).wait()
        if not manager.should_commit():
            tell(Report("failed", step))
            continue
        learner.update(gradient)
        if step % plan.checkpoint_every == 0 and manager.participating_rank() == 0:
            saver.save(step, weights)
        tell(Report("step", step, members, loss, gradient.nbytes))
    saver.wait()
    digests = "".join(map(digest, weights.values()))
    tell(Report("done", weights=hashlib.sha256(digests.encode()).hexdigest()))
    # A peer may still need this replica's store.
    threading.Event().wait()


if __name__ == "__main__":
    settings, number, lighthouse, source = sys.argv[1:]
    main(DrillSettings(**json.loads(settings)), int(number), lighthouse, source == "checkpoint")
