version: 1
prometheus: https://prometheus.example.com:9090
ca_file: bmcs.pem
timeout: 4s
redfish:
  address: "{host}-bmc.example.com"
  addresses: {n4: "192.0.2.4:8443"}
  gpus: ["/redfish/v1/Systems/1/Processors/GPU_[0-7]/EnvironmentMetrics"]
  user: dimmer
  password_env: BMC_PASSWORD
  recheck: 1min
breakers:
  feed-a: {rating: 40kW, fixed: 12kW, query: 'pdu_watts{feed="a"}', series: 2, hosts: "n[1-4]"}
jobs:
  pretraining: {priority: 2, hosts: "n[1-3]"}
  batch: {priority: 1, hosts: [n4], least: 300W}
control: {poll: 3s, stale: 10s, down: 10%}
