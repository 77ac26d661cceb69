# The first flow goes to an idle host, but shares its way into the spine with an incast.
version: 1
graph:
  switches:
    source: {hosts: 5}
    spine: {chip: tomahawk5}
    busy: {hosts: 1}
    idle: {hosts: 1}
  links:
    - {between: [source, spine], link: 4T}
    - {between: [spine, busy]}
    - {between: [spine, idle]}
pfc: {xoff: unlimited}   # only the dynamic threshold, so that each chip uses the buffer it has
buffer: {alpha: 0.125}
flows:
  - {src: source/5, dst: idle/1, size: 100MB}
traffic:
  - {kind: incast, hosts: source/1-4, to: busy/1, size: 100MB}
vary:
  graph.switches.spine.chip: [tomahawk5, jericho3]
