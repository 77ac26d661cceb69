"""One replica of a drill: it runs the training script, with torchft and checkpoints watched."""

import json
import os
import runpy
import socket
import sys
from pathlib import Path

import torch
from torch.distributed import TCPStore

from superspine.lab.drill.job.watching import Watcher, watch
from superspine.lab.drill.script import LIGHTHOUSE_PORT, START_TIMEOUT_S, DrillSettings


def main(plan: DrillSettings, number: int, lighthouse: str) -> None:
    watcher = Watcher(plan)
    watch(watcher)
    torch.set_num_threads(1)
    # As torchrun would.
    store = TCPStore(socket.gethostname(), 0, is_master=True, wait_for_workers=False)
    variables = {
        "RANK": 0,
        "LOCAL_RANK": 0,
        "WORLD_SIZE": 1,
        "MASTER_ADDR": socket.gethostname(),
        "MASTER_PORT": store.port,
        "TORCHELASTIC_USE_AGENT_STORE": True,
        "REPLICA_GROUP_ID": number,
        "NUM_REPLICA_GROUPS": plan.replicas,
        "TORCHFT_LIGHTHOUSE": f"http://{lighthouse}:{LIGHTHOUSE_PORT}",
        "TORCHFT_TIMEOUT_SEC": plan.timeout_s,
        "TORCHFT_QUORUM_TIMEOUT_SEC": START_TIMEOUT_S,
        "SUPERSPINE_STEPS": plan.steps,
        "SUPERSPINE_CHECKPOINTS": plan.checkpoints,
        "SUPERSPINE_CHECKPOINT_EVERY": plan.checkpoint_every,
    }
    os.environ.update({name: str(value) for name, value in variables.items()})
    os.chdir(plan.folder)
    sys.argv = list(plan.command)
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    try:
        runpy.run_path(sys.argv[0], run_name="__main__")
    except SystemExit as ending:
        if ending.code:
            raise
    watcher.finish()


if __name__ == "__main__":
    settings, number, lighthouse = sys.argv[1:]
    main(DrillSettings(**json.loads(settings)), int(number), lighthouse)
