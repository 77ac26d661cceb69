# 32 senders burst at once. Each stays below its port's threshold, but together they fill the buffer.
version: 1
graph:
  switches:
    leaf: {hosts: 33}
pfc: {xoff: 1MB}
buffer: {shared: 16MB, alpha: off}
timeout: 4ms
traffic:
  - {kind: incast, to: leaf/33, size: 900kB}
vary:
  pfc.on_full: [pause, drop]
