version: 1
model:
  layers: 24
  hidden: 2048
  ffn: 8192
  heads: 16
  kv_heads: 4
  head_dim: 128
  vocab: 32000
  mlp: swiglu
  tied_embeddings: false
  experts: 8
  top_k: 2
  expert_ffn: 1024
  shared_experts: 1
  dense_layers: 2
gpu: gb300
gpus: 24
parallel: {tp: 2, cp: 1, pp: 2, vp: 2, ep: 2, sharding: optimizer, replica: 4}
sequence: 4096
global_batch: 96
micro_batch: 2
precision: fp8
recompute: selective
attention: flash
placement: spread
hardware: {link: 400G}
efficiency: {network: 80%}
calibrate: {step: 2s}
sync: {slack: 2%, gradient_bytes: 4, in_flight: 8MB}
faults:
  mtbf: 900h
  sources: {gpu: 10, hbm: 5, host: 4, network: 3, software: 2, nvlink: 1}
  burstiness: 2
  burst: 1h
  wide: 4%
  repair_median: 2h
  repair_mean: 4h
  relapses: 8%
  relapse: 6h
  latent: 12%
spares:
  domain: 8
  active: 8
  reserve: 30%
  swap: 1min
  quarantine: 1h
  screening: 50%
  screening_time: 2min
  retirement: 20%
  retirement_stall: 20s
  nvlink_mended: 10%
recovery: {mode: paft, stall: 1min, restart: 5min, rejoin: 8min, quorum: 60%}
checkpoint:
  mode: async
  interval: 10min
  bytes_per_parameter: 14
  changed: 50%
  staging: 200G
  pause: 1s
  near: 2T
  far: 100G
  far_every: 2h
run: {duration: 5d, runs: 3, seed: 2}
power:
  swing: 30%
  quiet: 20%
  idle: 12%
  least_limit: 55%
  slowdown: 0.3
  racks_per_feed: 8
  oversubscription: 1.15
  rack_limit: 140kW
  rack_overload: 15min
  overload: 4min
  priority: 2
  neighbours: [{name: other, share: 25%, priority: 1, load: 80%}]
  dimmer: {poll: 2s, lag: 2s, worst_lag: 5s, missing: 4%, stale: 12s, cap: 100%, target: 99%, uncap: 98%, down: 3%, up: 1%}
  floor: 10%
  capacitor: 4kJ
  battery: 2kWh
  battery_power: 80kW
  ramp: 15%
  duration: 10min
