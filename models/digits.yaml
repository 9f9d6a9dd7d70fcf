# The default project's. Each convolution is some 2,000 LUTs to route, so it has only two.
input: [28, 28, 1]
classes: 10
layers:
  - {op: conv, filters: 8, kernel: 5, padding: valid, activation: relu}
  - {op: max_pool, kernel: 2}
  - {op: conv, filters: 24, kernel: 5, padding: valid, activation: relu}
  - {op: max_pool, kernel: 2}
  - {op: flatten}
  - {op: dropout, rate: 0.2}
  - {op: dense, units: classes}
