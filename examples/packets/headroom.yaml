# Eight long links converge on one port. Each goes on delivering for a round trip after its pause.
# With too little headroom at 2 km the flows never finish, so the run exits 1.
version: 1
graph:
  switches:
    near-1: &sender {chip: jericho3, hosts: 1}
    near-2: *sender
    near-3: *sender
    near-4: *sender
    near-5: *sender
    near-6: *sender
    near-7: *sender
    near-8: *sender
    far: {chip: jericho3, hosts: 1}
  links:
    - {between: [near-1, far]}
    - {between: [near-2, far]}
    - {between: [near-3, far]}
    - {between: [near-4, far]}
    - {between: [near-5, far]}
    - {between: [near-6, far]}
    - {between: [near-7, far]}
    - {between: [near-8, far]}
traffic:
  - {kind: incast, to: far/1, size: 250MB}
vary:
  graph.length: [2km, 10km, 100km]
  pfc.headroom: [planned, 0.5 rtt]
