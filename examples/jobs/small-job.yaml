# A dense model of Llama 3.1 8B's size, on 24 GPUs. It fits the region `tiny`.
version: 1
model: {layers: 32, hidden: 4096, ffn: 14336, heads: 32, kv_heads: 8, vocab: 128256, mlp: swiglu}
gpu: gb300
gpus: 24
parallel: {tp: 2}
sequence: 8192
global_batch: 96
precision: bf16
