version: 1
name: stored

demand:
  ring: 1Tbps
  maintenance_buffer: 100%
  survive: [cable, cage, device, card, plane, route, risk]
  max_rtt: 2ms

fabric_types:
  three-tier:
    kind: nsf
    gpu: gb300
    gpu_link: 400G
    leaf_model: minipack3
    spine_model: cisco-8501
    cable_length: 40m
    gpus_per_rack: 8
    pods: 2
    racks_per_pod: 1
    leaves_per_pod: 2
    spine_planes: 2
    spines_per_plane: 2
    uplinks_per_spine: 2
    uplink_speed: 400G
  scheduled:
    kind: dsf
    gpu: gb200
    zones: 1
    rdsw_per_zone: 2
    gpus_per_rdsw: 8
    fdsw_per_zone: 2
    sdsw: 2
    edge_pod: {edsw: 2, uplinks_per_edsw: 4, fdsw: 2}
  two-tier: {kind: leaf-spine, gpu: h100, rails: 2, leaves: 4, gpus_per_leaf: 4, spines: 2, oversubscription: 2:1}
  surveyed: {kind: existing, gpu: h100, borders: halls.csv}
  listed:
    kind: existing
    gpu: h100
    gpus: 64
    gpu_link: 400G
    prefixes: [10.20.0.0/16, "2001:db8::/48"]
    asns: [65210]
    uplinks: 8
    uplink_speed: 400G
    borders:
      - {name: edge1, asn: 65201, ports: swp1-6}
      - {name: edge2, asn: 65202, ports: [swp1, swp2, swp3, swp4]}

bag:
  planes: 2
  per_plane: 1
  halls: 2
  power_feeds: 2
  chassis: 7800r4
  reserve: {growth: 10%, backbone: 2, storage: 1}

sites:
  hub:
    bag: {cards: 3}
    fabrics:
      a: {type: three-tier, distance: 200m}
      old: {type: surveyed, distance: 300m}
    facility:
      power: 2MW
      ramp: 100kW
      battery: 50kWh
      battery_power: 500kW
      halls:
        north: {fabrics: [a], cooling: flc, power: 1MW, heat: 1MW, rack_heat: 150kW}
  east:
    fabrics:
      b: {type: scheduled, distance: 100m}
  far:
    fabrics:
      c: {type: two-tier, distance: 80m}
      leased: {type: listed, distance: 50m}

backbone:
  topology: hub-spoke
  hub: hub
  wiring: planar
  macsec: true
  spans:
    - {between: [hub, east], distance: 2km, protection: optical, backup_distance: 2.5km, macsec: false}
    - {between: [hub, far], distance: 200m + 60km + 200m, capacity: 12.8T, wiring: spread}

routing: {weights: bandwidth, aggregation: conditional, across_spans: sum}
addressing: {ipv6: "fd42::/32", ipv4: 100.96.0.0/11, stack: dual, asn: 4210000000-4219999999}
lossless: {priorities: 2, payload: 2048B, control_queue: lossless}
risks:
  duct: ["route:hub,far/1", "route:hub,east/1"]
availability:
  seed: 7
  samples: 50
  rates:
    route: {mtbf: 2y, repair: 12h}
catalog:
  chips:
    tomahawk5: {routes: 100000}
prices: {minipack3: 2}
