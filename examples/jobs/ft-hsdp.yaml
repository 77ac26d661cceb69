# The inputs of Meta's FT-HSDP paper (arXiv 2602.00277): 12 replicas of 8,192 GPUs and a fault every
# 18 minutes. It gives 80% as it stands, and 44% with --set recovery.mode=restart.
# The model and its layout are stand-ins.
version: 1
model: {layers: 126, hidden: 16384, ffn: 53248, heads: 128, kv_heads: 8, vocab: 128256}
gpu: h100
gpus: 98304
parallel: {tp: 8, pp: 16, vp: 4, replica: 8192}
sequence: 8192
global_batch: 12288
recompute: full   # so that it fits in memory
faults: {every: 18min}
recovery: {mode: paft, stall: 3min, rejoin: 10min, restart: 10min}
checkpoint: {interval: 0s}   # the paper's 10 minutes include the lost work
