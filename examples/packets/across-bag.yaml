# Eight large flows from a DSF to an NSF at another site, over the region's own links and weights.
version: 1
region:
  file: dsf-and-nsf.yaml   # `superspine init across-bag --out DIR` writes both
  hosts: {scheduled: 8, sprayed: 8}
flows:
  - {src: scheduled/1, dst: sprayed/1, size: 80MB}
  - {src: scheduled/2, dst: sprayed/2, size: 80MB}
  - {src: scheduled/3, dst: sprayed/3, size: 80MB}
  - {src: scheduled/4, dst: sprayed/4, size: 80MB}
  - {src: scheduled/5, dst: sprayed/5, size: 80MB}
  - {src: scheduled/6, dst: sprayed/6, size: 80MB}
  - {src: scheduled/7, dst: sprayed/7, size: 80MB}
  - {src: scheduled/8, dst: sprayed/8, size: 80MB}
vary:
  balancing: [ecmp, dlb]
