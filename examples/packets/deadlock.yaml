# Five switches in a ring, and flows that each go two steps round it: every buffer waits for the next.
version: 1
graph:
  switches: {a: {hosts: 1}, b: {hosts: 1}, c: {hosts: 1}, d: {hosts: 1}, e: {hosts: 1}}
  links: [{between: [a, b]}, {between: [b, c]}, {between: [c, d]}, {between: [d, e]}, {between: [e, a]}]
flows:
  - {src: a, dst: c, size: 20MB}
  - {src: b, dst: d, size: 20MB}
  - {src: c, dst: e, size: 20MB}
  - {src: d, dst: a, size: 20MB}
  - {src: e, dst: b, size: 20MB}
