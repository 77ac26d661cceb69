# An AllReduce between two leaves, while an incast fills the shared buffer of one of them.
# A lossy queue may hold only a share of the free buffer, so it then drops even small packets.
version: 1
graph:
  switches:
    left: {hosts: 4}
    right: {hosts: 21}
  links:
    - {between: [left, right], count: 4}
packet: {ack_every: 4}
pfc: {xoff: unlimited}
buffer: {shared: 8MB, alpha: off}
balancing: dlb
timeout: 4ms
traffic:
  - {kind: all-reduce, hosts: [left/1, right/1, left/2, right/2, left/3, right/3, left/4, right/4], size: 64MB}
  - {kind: incast, hosts: right/5-20, to: right/21, size: 4MB}
vary:
  control_queue: [lossless, lossy]
