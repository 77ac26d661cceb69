# A region modelled on Meta's cluster of about 100,000 GPUs.
# Published: 38 zones in five buildings within 3 km, and 2.8:1 above the zones.
# Assumed: 168 racks in a zone, the zones in each building, the switches, the mesh, each distance
# and the demand.
version: 1
name: meta-100k

demand:
  ring: 270Tbps
  maintenance_buffer: 40%

fabric_types:
  ai-zone:
    kind: leaf-spine
    gpu: h100
    leaves: 168
    gpus_per_leaf: 16
    leaf_model: minipack2
    spines: 16
    spine_model: arista-7808r3
    oversubscription: 2.8:1

bag: {planes: 6, per_plane: 10}

sites:
  b1:
    fabrics:
      zone1: {type: ai-zone, distance: 300m}
      zone2: {type: ai-zone, distance: 300m}
      zone3: {type: ai-zone, distance: 300m}
      zone4: {type: ai-zone, distance: 300m}
      zone5: {type: ai-zone, distance: 300m}
      zone6: {type: ai-zone, distance: 300m}
      zone7: {type: ai-zone, distance: 300m}
      zone8: {type: ai-zone, distance: 300m}
  b2:
    fabrics:
      zone9: {type: ai-zone, distance: 300m}
      zone10: {type: ai-zone, distance: 300m}
      zone11: {type: ai-zone, distance: 300m}
      zone12: {type: ai-zone, distance: 300m}
      zone13: {type: ai-zone, distance: 300m}
      zone14: {type: ai-zone, distance: 300m}
      zone15: {type: ai-zone, distance: 300m}
      zone16: {type: ai-zone, distance: 300m}
  b3:
    fabrics:
      zone17: {type: ai-zone, distance: 300m}
      zone18: {type: ai-zone, distance: 300m}
      zone19: {type: ai-zone, distance: 300m}
      zone20: {type: ai-zone, distance: 300m}
      zone21: {type: ai-zone, distance: 300m}
      zone22: {type: ai-zone, distance: 300m}
      zone23: {type: ai-zone, distance: 300m}
      zone24: {type: ai-zone, distance: 300m}
  b4:
    fabrics:
      zone25: {type: ai-zone, distance: 300m}
      zone26: {type: ai-zone, distance: 300m}
      zone27: {type: ai-zone, distance: 300m}
      zone28: {type: ai-zone, distance: 300m}
      zone29: {type: ai-zone, distance: 300m}
      zone30: {type: ai-zone, distance: 300m}
      zone31: {type: ai-zone, distance: 300m}
  b5:
    fabrics:
      zone32: {type: ai-zone, distance: 300m}
      zone33: {type: ai-zone, distance: 300m}
      zone34: {type: ai-zone, distance: 300m}
      zone35: {type: ai-zone, distance: 300m}
      zone36: {type: ai-zone, distance: 300m}
      zone37: {type: ai-zone, distance: 300m}
      zone38: {type: ai-zone, distance: 300m}

backbone:
  topology: mesh
  spans:
    - {between: [b1, b2], distance: 600m}
    - {between: [b1, b3], distance: 1.2km}
    - {between: [b1, b4], distance: 1.8km}
    - {between: [b1, b5], distance: 2.4km}
    - {between: [b2, b3], distance: 600m}
    - {between: [b2, b4], distance: 1.2km}
    - {between: [b2, b5], distance: 1.8km}
    - {between: [b3, b4], distance: 600m}
    - {between: [b3, b5], distance: 1.2km}
    - {between: [b4, b5], distance: 600m}
