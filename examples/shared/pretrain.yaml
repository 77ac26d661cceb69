# A dense model of Llama 3.1 70B's size, in half of each of two halls.
version: 1
model: {layers: 80, hidden: 8192, ffn: 28672, heads: 64, kv_heads: 8, vocab: 128256, mlp: swiglu}
gpu: h100
gpus: 1024
parallel: {tp: 8, pp: 4}
sequence: 8192
global_batch: 1024
precision: bf16
