# A region to start from. Check it with: superspine plan THIS_FILE --out plan
version: 1
name: starter

demand:
  ring: 60Tbps              # what each fabric must send to the next
  maintenance_buffer: 40%   # installed on top of that
  # max_rtt: 1ms
  # survive: [cable, cage, device, card, route]   # also: plane, hall, power, risk

fabric_types:
  hall:
    kind: leaf-spine        # or: nsf, dsf; see `superspine init prometheus`
    gpu: h100
    rails: 8
    leaves: 32
    gpus_per_leaf: 32
    spines: 16
    oversubscription: 4:1   # or: uplinks, uplinks_per_spine

bag:                        # at every site, unless the site has a `bag` of its own
  planes: 4
  per_plane: 2
  # halls: 2
  # power_feeds: 2
  # reserve: {growth: 25%, backbone: 4, storage: 4}

sites:                      # fabrics form the AllReduce ring in the order written
  main:
    fabrics:
      hall-1: {type: hall, distance: 150m}   # of fibre, to the site's BAG layer
      hall-2: {type: hall, distance: 300m}
  annex:
    fabrics:
      hall-3: {type: hall, distance: 100m}

backbone:
  topology: hub-spoke       # or: mesh, ring
  hub: main
  wiring: planar            # or: spread
  spans:
    - between: [main, annex]
      distance: 40km
      protection: none      # two diverse routes; or: optical

routing:
  weights: bandwidth        # or: bag-only, equal
  aggregation: conditional  # or: always, none

# addressing: {ipv6: "fd00::/32", asn: 4200000000-4294967294}
# prices:                   # of one part, named as in bom.csv
#   minipack3: 1
# costs: {years: 5, kwh: 1, fibre_km_month: 1, gpu_hour: 1}
