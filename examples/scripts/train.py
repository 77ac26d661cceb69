"""One replica of a job that outlives the loss of others, with torchft and delta checkpoints.

Drill it with `superspine lab train --script train.py`. It needs the extra `drill`.
"""

import os
from typing import Any

import torch
from torchft import Manager, ProcessGroupGloo

from superspine.checkpoints import Checkpointer

REPLICA = int(os.environ.get("REPLICA_GROUP_ID", "0"))
REPLICAS = int(os.environ.get("NUM_REPLICA_GROUPS", "1"))
STEPS = int(os.environ.get("SUPERSPINE_STEPS", "1000"))
CHECKPOINT_EVERY = int(os.environ.get("SUPERSPINE_CHECKPOINT_EVERY", "20"))
WIDTH = 256

# A small network learns a fixed random function. Put your own model and data here.
torch.manual_seed(0)
layers = [torch.nn.Linear(WIDTH, WIDTH), torch.nn.LeakyReLU(0.9), torch.nn.Linear(WIDTH, WIDTH)]
model = torch.nn.Sequential(*layers)
optimizer = torch.optim.AdamW(model.parameters(), lr=2e-3)
teacher = torch.randn(WIDTH, WIDTH) / WIDTH**0.5


def state() -> dict[str, Any]:
    return {"model": model.state_dict(), "optimizer": optimizer.state_dict()}


def restore(saved: dict[str, Any]) -> None:
    model.load_state_dict(saved["model"])
    optimizer.load_state_dict(saved["optimizer"])


# A replica that joins late gets `state` from a peer.
manager = Manager(
    pg=ProcessGroupGloo(),
    state_dict=state,
    load_state_dict=restore,
    min_replica_size=1,  # the lighthouse sets the quorum
    replica_id=f"replica_{REPLICA}",
    use_async_quorum=False,
)

# When no peer is left, all start from the last checkpoint.
checkpointer = Checkpointer(os.environ.get("SUPERSPINE_CHECKPOINTS", "checkpoints"))
saved: dict[str, Any] = {}
if checkpointer.load(saved):
    restore(saved)
    manager.load_state_dict(saved["torchft"])

while manager.current_step() < STEPS:
    manager.start_quorum()
    batch = torch.Generator().manual_seed(manager.current_step() * REPLICAS + REPLICA)
    inputs = torch.randn(64, WIDTH, generator=batch)
    optimizer.zero_grad()
    (model(inputs) - inputs @ teacher).square().mean().backward()
    for weights in model.parameters():
        manager.allreduce(weights.grad).wait()
    # If a replica was lost in this step, the others take it again.
    if manager.should_commit():
        optimizer.step()
        step = manager.current_step()
        if step % CHECKPOINT_EVERY == 0 and manager.participating_rank() == 0:
            checkpointer.save(step, state() | {"torchft": manager.state_dict()})

checkpointer.wait()
manager.shutdown()
