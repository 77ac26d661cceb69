# For `superspine dimmer`: which meters to read, and whose GPUs to limit. The figures are examples.
version: 1
prometheus: http://prometheus.example.com:9090
# ca_file: bmcs.pem              # vouches for the BMCs; default: what the system trusts

redfish:
  address: "{host}-bmc.example.com"
  user: dimmer                   # the password is in $SUPERSPINE_PASSWORD, or give password_file
  gpus:                          # as on an HGX board; check yours with `dimmer FILE --safe`
    - /redfish/v1/Systems/HGX_Baseboard_0/Processors/GPU_[0-7]/EnvironmentMetrics

breakers:
  feed-a:
    rating: 120kW
    fixed: 45kW                  # the most that all but the GPUs draw
    query: pdu_power_watts{feed="a"}
    series: 4                    # one for each PDU; with one missing, the reading is not used
    hosts: n[01-16]

jobs:                            # each host is in one; the lowest priority is dimmed first
  pretraining: {priority: 2, hosts: "n[01-12]"}
  batch: {priority: 1, hosts: "n[13-16]", least: 300W}

control:
  poll: 3s
  stale: 10s                     # make it at least twice the meters' scrape interval
