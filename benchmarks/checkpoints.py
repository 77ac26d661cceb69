"""What compression and deltas save on a real model's checkpoints.

GPT-2's distilled model, from Hugging Face, trains on Python's own source. Its state is that of
mixed precision: bf16 weights, and fp32 master weights and moments of AdamW.
"""

import sysconfig
import tempfile
import time
from pathlib import Path

import torch
from measure import Scoreboard
from transformers import AutoModelForCausalLM, AutoTokenizer

from superspine.checkpoints import Checkpointer

MODEL = "distilbert/distilgpt2"
WARM_STEPS, TOKENS = 50, 128
# Steps between checkpoints, and how many follow the first.
SERIES = {1: 1, 10: 4, 100: 4}


def texts() -> torch.Tensor:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-m]*.py"))
    text = "".join(" ".join(path.read_text("utf-8").split()) for path in files)
    return torch.tensor(AutoTokenizer.from_pretrained(MODEL)(text, verbose=False)["input_ids"])


def main() -> None:
    torch.manual_seed(0)
    board, tokens = Scoreboard(), texts()
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.bfloat16).train()
    weights = list(model.parameters())
    master = [own.detach().float() for own in weights]
    optimizer = torch.optim.AdamW(master, lr=1e-4, betas=(0.9, 0.95), weight_decay=0.1, fused=True)
    # Most CPUs are slow at bf16, so the bf16 values are multiplied in fp32.
    model.float()
    sizes: dict[int, list[int]] = {gap: [] for gap in SERIES}
    times_s = []
    with tempfile.TemporaryDirectory() as folder:
        savers = {
            gap: Checkpointer(Path(folder, str(gap)), lambda _, size, own=own: own.append(size))
            for gap, own in sizes.items()
        }
        last = WARM_STEPS + max(gap * count for gap, count in SERIES.items())
        for step in range(1, last + 1):
            starts = torch.randint(len(tokens) - TOKENS, (2,))
            batch = torch.stack([tokens[start : start + TOKENS] for start in starts])
            loss = model(batch, labels=batch).loss
            for own, gradient in zip(master, torch.autograd.grad(loss, weights), strict=True):
                own.grad = gradient.bfloat16().float()
            optimizer.step()
            rounded = [own.bfloat16() for own in master]
            for own, value in zip(weights, rounded, strict=True):
                own.data.copy_(value)
            state = {"weights": rounded, "master": master, "optimizer": optimizer.state_dict()}
            for gap, count in SERIES.items():
                if step in range(WARM_STEPS, WARM_STEPS + gap * count + 1, gap):
                    start = time.perf_counter()
                    savers[gap].save(step, state)
                    savers[gap].wait()
                    times_s.append(time.perf_counter() - start)
        restored: dict[str, list[torch.Tensor]] = {}
        savers[max(SERIES)].load(restored)
    if not all(map(torch.equal, rounded + master, restored["weights"] + restored["master"])):
        raise SystemExit("the checkpoint does not restore")

    raw_bytes = 14 * sum(own.numel() for own in master)
    board.show("the state", raw_bytes / 1e9, "GB")
    board.show("a whole checkpoint, compressed", 100 * sizes[1][0] / raw_bytes, "%")
    for gap, own in sizes.items():
        shares = [100 * size / raw_bytes for size in own[1:]]
        print(f"every {gap} steps:", *(f"{share:.1f}%" for share in shares))
        board.show("  their mean", sum(shares) / len(shares), "%")
    board.show(
        "saved by one core, each second", raw_bytes * len(times_s) / sum(times_s) / 1e6, "MB"
    )
    board.finish()


if __name__ == "__main__":
    main()
