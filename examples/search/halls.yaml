# A demand and a list of halls. `superspine optimise` chooses the BAG layer and the links.
version: 1
name: halls

demand:
  ring: 60Tbps              # what each hall must send to the next
  maintenance_buffer: 40%   # installed on top of that

fabric_types:
  hall:
    kind: leaf-spine
    gpu: h100
    rails: 8
    leaves: 32
    gpus_per_leaf: 32
    spines: 16

sites:
  main:
    fabrics:
      hall-1: {type: hall, distance: 150m}   # of fibre, to the site's BAG layer
      hall-2: {type: hall, distance: 300m}
  annex:
    fabrics:
      hall-3: {type: hall, distance: 100m}

backbone:
  spans:
    - {between: [main, annex], distance: 40km}

# These are the made-up figures of the example `metro`. Put in your own quotes, or delete both keys
# to minimise power.
prices:
  arista-7804r4: 120000
  7800r4 line card: 150000
  800G FR4 LITE optic: 900
  800G ZR+ optic: 9000
costs: {years: 5, kwh: 0.09, fibre_km_month: 600}
