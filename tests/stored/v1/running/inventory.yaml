version: 1
region: region.yaml
lock: region.lock
key: key
known_hosts: known_hosts
concurrency: 8
timeout: 5s
keep: [ip route 0.0.0.0/0]
routers:
  - {select: "device:*-bag-*", host: 127.0.0.1, port: 2222, user: admin, platform: frr, sudo: true}
  - {select: "site:east", platform: sonic}
