version: 1
name: tiny

demand:
  ring: 3Tbps
  maintenance_buffer: 100%   # room to drain one of the two planes

fabric_types:
  mini:
    kind: nsf
    gpu: gb300
    gpus_per_rack: 8
    pods: 2
    racks_per_pod: 1
    leaves_per_pod: 2
    spine_planes: 2
    spines_per_plane: 2

bag: {planes: 2, per_plane: 2}

sites:
  hub:
    fabrics:
      a: {type: mini, distance: 200m}
  east:
    fabrics:
      b: {type: mini, distance: 200m}
  far:
    fabrics:
      c: {type: mini, distance: 200m}

backbone:
  topology: hub-spoke
  hub: hub
  wiring: planar
  spans:
    - {between: [hub, east], distance: 2km, protection: optical}
    - {between: [hub, far], distance: 100km, protection: none}

routing:
  weights: bandwidth         # or: equal
  aggregation: conditional   # or: always, none
