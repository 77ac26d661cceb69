version: 1
graph:
  length: 100m
  switches:
    a: {chip: tomahawk5, hosts: 3, host_link: 400G, host_length: 10m}
    b: {chip: jericho3, hosts: 2}
  links:
    - {between: [a, b], count: 2, link: 400G, length: 1km}
packet: {payload: 2048B, header: 60B, ack: 70B, ack_every: 2, cell: 512B}
pfc: {xon: 0.5 rtt, xoff: 1MB, headroom: planned, response: 1us, on_full: pause, watchdog: 10ms, restore: 20ms}
buffer: {shared: 30MB, alpha: 2, lossy_alpha: 0.25}
ecn: {min: 100kB, max: 900kB, probability: 10%}
balancing: flowlet
flowlet_gap: 20us
congestion_control: dcqcn
control_queue: lossy
timeout: 30ms
seed: 3
flows:
  - {src: a/1, dst: b/1, size: 1MB, start: 5us, queue: lossy}
traffic:
  - {kind: incast, hosts: a, to: b/2, size: 500kB, start: 1us, queue: lossless}
  - {kind: all-reduce, size: 1MB}
vary:
  balancing: [flowlet, ecmp]
