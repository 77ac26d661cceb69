# Two senders, 50 km away, share one port. After a resume, new data takes a round trip to come.
version: 1
graph:
  length: 50km
  switches:
    near-1: {chip: jericho3, hosts: 1}
    near-2: {chip: jericho3, hosts: 1}
    far: {chip: jericho3, hosts: 1}
  links:
    - {between: [near-1, far]}
    - {between: [near-2, far]}
traffic:
  - {kind: incast, to: far/1, size: 400MB}
vary:
  pfc.xon: [planned, 320kB]
