version: 1
region:
  file: region.yaml
  lock: region.lock
  set: [routing.weights=equal]
  hosts: {a: 2, c: 2}
  fail: [device:a-stsw-1-1]
  drain: [plane:hub/1]
flows:
  - {src: a, dst: c, size: 100kB}
