# Two jobs share three halls and the span between their sites, and checkpoints go to storage.
# `superspine init two-jobs --out DIR` writes it with its two job files.
version: 1
name: two-jobs

demand:
  traffic:
    pretrain: {job: pretrain.yaml, fabrics: [hall-1, hall-3]}
    tuning: {job: tuning.yaml, fabrics: [hall-2, hall-3]}
    checkpoints: {from: hall-3, to: store, rate: 2Tbps}
  maintenance_buffer: 40%

fabric_types:
  hall:
    kind: leaf-spine
    gpu: h100
    rails: 8
    leaves: 32
    gpus_per_leaf: 32
    spines: 16
    oversubscription: 4:1
  storage:                  # an existing fabric with no GPUs
    kind: existing
    uplink_speed: 400G
    prefixes: ["2001:db8:5::/48"]
    borders:
      - {name: store-spine1, asn: 65100, ports: "swp[1-8]"}
      - {name: store-spine2, asn: 65100, ports: "swp[1-8]"}

bag: {planes: 4, per_plane: 2}

sites:
  main:
    fabrics:
      hall-1: {type: hall, distance: 150m}
      hall-2: {type: hall, distance: 300m}
      store: {type: storage, distance: 90m}
  annex:
    fabrics:
      hall-3: {type: hall, distance: 100m}

backbone:
  spans:
    - {between: [main, annex], distance: 40km}
