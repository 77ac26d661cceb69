# Every figure has an entry under `sources`. One that starts with "assumed" is shown to the user
# as assumed. Headroom fits are to the pg_profile_lookup.ini tables in sonic-net/sonic-buildimage
# (086b03b); chip limits are from fboss/agent/hw/switch_asics in facebook/fboss (14ec47e).

gpus:
  a100: {link: 200G, sources: {link: "assumed: one 200G NIC for each GPU"}}
  h100: {link: 400G, sources: {link: "Meta's Llama 3 paper"}}
  b200: {link: 400G, sources: {link: "assumed: one 400G NIC for each GPU"}}
  b300: {link: 800G, sources: {link: "assumed: one 800G NIC for each GPU"}}
  gb200:
    link: 800G
    per_host: 4
    rack_scale: true
    sources: {link: "Meta's Catalina rack: 2 x 400G", per_host: assumed}
  gb300:
    link: 800G
    per_host: 4
    rack_scale: true
    sources: {link: "Meta's Clemente rack", per_host: assumed}
  vera-rubin:
    link: 1600G
    per_host: 4
    rack_scale: true
    sources: {link: "assumed: 2 x 800G", per_host: assumed}

chips:
  tomahawk5: &tomahawk5
    buffer: 173268640B
    headroom: {factor: 3.04, fixed: 128000B, per_gbps: 730B, min_speed: 400G}
    latency: 0.8us
    group_width: 512
    routes: 100000
    group_members: 32768
    sources:
      buffer: "FBOSS: 2 x 341,080 cells of 254 B"
      headroom: "fit to SONiC's table for the Arista 7060X6, which ends at 500 m"
      latency: assumed
      group_width: "FBOSS; a DLB group holds 64"
      routes: assumed
      group_members: assumed
  tomahawk4:
    <<: *tomahawk5
    buffer: 113MB
    group_width: 128
    sources: &like-tomahawk5
      buffer: assumed
      headroom: "assumed: as Tomahawk5"
      latency: assumed
      group_width: assumed
      routes: assumed
      group_members: assumed
  g200:
    <<: *tomahawk5
    buffer: 256MB
    sources: *like-tomahawk5
  spectrum4:
    buffer: 150MiB
    headroom: {factor: 1.06, fixed: 80000B, per_gbps: 20B}
    latency: 0.8us
    group_width: 128
    routes: 100000
    group_members: 32768
    sources:
      buffer: "assumed: that FBOSS's Chenab is Spectrum-4"
      headroom: "fit to SONiC's table for the NVIDIA SN5600, which ends at 1 km"
      latency: assumed
      group_width: "assumed: that FBOSS's Chenab is Spectrum-4"
      routes: assumed
      group_members: assumed
  jericho3: &jericho3
    buffer: 12GiB
    deep_buffer: true
    # The tables repeat their 2 km figure for shorter cables.
    headroom: {factor: 1.33, fixed: 38000B, per_gbps: 325B, min_length: 2km}
    latency: 3.8us
    group_width: 2048
    routes: 1000000
    group_members: 32768
    sources:
      buffer: "FBOSS: usable HBM"
      headroom: >-
        assumed: as its relatives; fit to SONiC's tables for the Arista 7280R4, 7280DR3A and
        7800R3 and the Nokia 7250E, which end at 120 km
      latency: "a transcription of Arista's 7800R4 datasheet"
      group_width: FBOSS
      routes: assumed
      group_members: FBOSS
  jericho2:
    <<: *jericho3
    buffer: 6.44GB
    group_width: 512
    sources:
      buffer: "SONiC's pool for the Arista 7800R3A"
      headroom: "fit to SONiC's tables for the Arista 7800R3 and 7280DR3A and the Nokia 7250E"
      latency: assumed
      group_width: assumed
      routes: assumed
      group_members: assumed
  ramon3:
    <<: *tomahawk5
    sources:
      buffer: "assumed; unused, as a cell fabric runs no PFC"
      headroom: "assumed; unused, as a cell fabric runs no PFC"
      latency: assumed
      group_width: "assumed; unused, as a cell fabric holds no routes"
      routes: "assumed; unused, as a cell fabric holds no routes"
      group_members: "assumed; unused, as a cell fabric holds no routes"

switches:
  minipack3: &fixed-51t
    description: Minipack3
    chip: tomahawk5
    os: fboss
    cages: 64
    cage_speed: 800G
    power: 900W
    sources: {cages: "51.2 Tb/s as 64 x 800G", cage_speed: "51.2 Tb/s as 64 x 800G", power: assumed}
  minipack3n: {<<: *fixed-51t, description: Minipack3N, chip: spectrum4}
  cisco-8501: {<<: *fixed-51t, description: Cisco 8501, chip: g200}
  minipack2:
    description: Minipack2
    chip: tomahawk4
    os: fboss
    cages: 64
    cage_speed: 400G
    power: 700W
    sources: {cages: "assumed: 25.6 Tb/s as 64 x 400G", cage_speed: assumed, power: assumed}
  dsf-leaf:
    description: DSF leaf (RDSW, EDSW)
    chip: jericho3
    os: fboss
    cages: 38
    cage_speed: 800G
    power: 800W
    sources: {cages: "assumed: 18 network and 20 fabric cages", cage_speed: assumed, power: assumed}
  dsf-fabric:
    description: DSF fabric switch (FDSW, SDSW)
    chip: ramon3
    os: fboss
    cages: 128
    cage_speed: 800G
    power: 1.6kW
    sources: {cages: assumed, cage_speed: assumed, power: assumed}
  existing:
    description: A border switch of an existing fabric; only its latency is used
    chip: tomahawk5
    os: frr
    cages: 1024
    cage_speed: 800G
    breakout: false
    power: 0W
    sources: {cages: unused, cage_speed: unused, power: "not counted"}

  arista-7804r4: &r4
    description: Arista 7804R4
    family: 7800r4
    chip: jericho3
    os: eos
    slots: 4
    first_slot: 3
    cages: 36
    cage_speed: 800G
    chips: 2
    power: 2kW
    card_power: 900W
    sources:
      slots: "a transcription of Arista's datasheet"
      cages: "a transcription of Arista's datasheet"
      cage_speed: "a transcription of Arista's datasheet"
      card_power: "a transcription of Arista's datasheet (typical)"
      first_slot: assumed
      chips: assumed
      power: assumed
  arista-7808r4: {<<: *r4, description: Arista 7808R4, slots: 8, power: 3.5kW}
  arista-7812r4: {<<: *r4, description: Arista 7812R4, slots: 12, power: 5.5kW}
  arista-7816r4: {<<: *r4, description: Arista 7816R4, slots: 16, power: 7kW}

  arista-7804r3: &r3
    description: Arista 7804R3
    family: 7800r3
    chip: jericho2
    os: eos
    slots: 4
    first_slot: 3
    cages: 36
    cage_speed: 400G
    chips: 2
    power: 1.6kW
    card_power: 700W
    sources:
      slots: "Arista's 7800R3 white paper"
      cages: "Arista's 7800R3 white paper"
      cage_speed: "Arista's 7800R3 white paper"
      card_power: assumed
      first_slot: assumed
      chips: assumed
      power: assumed
  arista-7808r3: {<<: *r3, description: Arista 7808R3, slots: 8, power: 3kW}
  arista-7812r3: {<<: *r3, description: Arista 7812R3, slots: 12, power: 4.5kW}
  arista-7816r3: {<<: *r3, description: Arista 7816R3, slots: 16, power: 6kW}

optics:
  FR4 LITE:
    reach: 500m
    loss_budget_db: 3
    power: 14W
    sources: {reach: "FBOSS's transceiver table", loss_budget_db: assumed, power: assumed}
  FR4:
    reach: 3km
    loss_budget_db: 4
    power: 15W
    sources:
      reach: "FBOSS's transceiver table; the standard's reach is 2 km"
      loss_budget_db: assumed
      power: assumed
  LR4:
    reach: 10km
    loss_budget_db: 6.3
    power: 16W
    sources:
      reach: "FBOSS's transceiver table; IEEE's LR4-6 reaches 6 km"
      loss_budget_db: assumed
      power: assumed
  ZR+:
    reach: 1000km
    power: 30W
    links_per_cage: 1
    wavelengths_per_pair: 64
    sources:
      reach: "Meta's OCP 2026 talk"
      power: "assumed: a vendor's figure for 800ZR"
      links_per_cage: "one wavelength for each module"
      wavelengths_per_pair: "assumed: C and L bands on a 150 GHz grid"

fibre:
  delay_ns_per_m: 5
  loss_db_per_km: 0.4
  connector_loss_db: 0.5
  protection_loss_db: 1.5
  margin_db: 1
  sources:
    delay_ns_per_m: "assumed: a group index of 1.468, rounded up"
    loss_db_per_km: "assumed: 1310 nm, with splices"
    connector_loss_db: "assumed; two on an uplink, four on a span"
    protection_loss_db: "assumed: an optical protection switch"
    margin_db: assumed
