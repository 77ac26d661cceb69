# The region of the scenario across-bag: two small fabrics, with as much uplink as their GPUs have.
version: 1
name: dsf-and-nsf
demand: {ring: 3Tbps, maintenance_buffer: 100%}
fabric_types:
  dsf:
    kind: dsf
    gpu: gb300
    zones: 2
    rdsw_per_zone: 2
    gpus_per_rdsw: 2
    fdsw_per_zone: 2
    sdsw: 2
    edge_pod: {edsw: 2, uplinks_per_edsw: 4}
  nsf:
    kind: nsf
    gpu: gb300
    gpus_per_rack: 4
    pods: 2
    racks_per_pod: 1
    leaves_per_pod: 2
    spine_planes: 2
    spines_per_plane: 2
bag: {planes: 2, per_plane: 2}
sites:
  west: {fabrics: {scheduled: {type: dsf, distance: 200m}}}
  east: {fabrics: {sprayed: {type: nsf, distance: 200m}}}
backbone:
  spans:
    - {between: [west, east], distance: 2km, protection: optical}
