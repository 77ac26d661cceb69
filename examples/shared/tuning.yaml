# A dense model of Llama 3.1 8B's size.
version: 1
model: {layers: 32, hidden: 4096, ffn: 14336, heads: 32, kv_heads: 8, vocab: 128256, mlp: swiglu}
gpu: h100
gpus: 768
parallel: {tp: 4}
sequence: 8192
global_batch: 768
precision: bf16
