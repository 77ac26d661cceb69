# Sixteen large flows cross a non-blocking fat tree. Hashing puts some of them on the same link.
version: 1
fat_tree:
  pods: 2
  leaves_per_pod: 4
  hosts_per_leaf: 4
  aggs_per_pod: 4
  uplinks_per_agg: 4
  link: 800G
  delay: [150ns, 150ns, 150ns]
flows:
  - {src: 0, dst: 16, size: 40MB}
  - {src: 1, dst: 17, size: 40MB}
  - {src: 2, dst: 18, size: 40MB}
  - {src: 3, dst: 19, size: 40MB}
  - {src: 4, dst: 20, size: 40MB}
  - {src: 5, dst: 21, size: 40MB}
  - {src: 6, dst: 22, size: 40MB}
  - {src: 7, dst: 23, size: 40MB}
  - {src: 8, dst: 24, size: 40MB}
  - {src: 9, dst: 25, size: 40MB}
  - {src: 10, dst: 26, size: 40MB}
  - {src: 11, dst: 27, size: 40MB}
  - {src: 12, dst: 28, size: 40MB}
  - {src: 13, dst: 29, size: 40MB}
  - {src: 14, dst: 30, size: 40MB}
  - {src: 15, dst: 31, size: 40MB}
vary:
  balancing: [ecmp, dlb, dsf]
