version: 1
fat_tree: {pods: 2, leaves_per_pod: 2, hosts_per_leaf: 2, aggs_per_pod: 2, uplinks_per_agg: 1, link: 400G, delay: [100ns, 200ns, 1us]}
traffic:
  - {kind: all-to-all, size: 100kB}
