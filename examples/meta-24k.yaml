# A region modelled on the 24,576-GPU RoCE cluster in Meta's Llama 3 paper.
# Published: 8 zones of 192 racks of 16 GPUs, one Minipack2 in each rack, chassis as spines, and
# about 7:1 above the zones. Meta calls this super-spine ATSW.
# Assumed: 16 spines in a zone, the chassis model, the super-spine's size, distances and demand.
version: 1
name: meta-24k

demand:
  ring: 125Tbps
  maintenance_buffer: 40%

fabric_types:
  ai-zone:
    kind: leaf-spine
    gpu: h100
    leaves: 192
    gpus_per_leaf: 16
    leaf_model: minipack2
    spines: 16
    spine_model: arista-7808r3
    uplinks_per_spine: 28

bag: {planes: 4, per_plane: 7, chassis: 7800r3}

sites:
  dc:
    fabrics:
      zone1: {type: ai-zone, distance: 300m}
      zone2: {type: ai-zone, distance: 300m}
      zone3: {type: ai-zone, distance: 300m}
      zone4: {type: ai-zone, distance: 300m}
      zone5: {type: ai-zone, distance: 300m}
      zone6: {type: ai-zone, distance: 300m}
      zone7: {type: ai-zone, distance: 300m}
      zone8: {type: ai-zone, distance: 300m}
