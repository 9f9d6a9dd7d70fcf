# A layer for each kernel that multiplies in pairs, in pieces or without a window.
input: [12, 12, 4]
classes: 2
layers:
  - {op: conv, name: split4, filters: 4, kernel: 5, padding: same, activation: relu}
  - {op: conv, name: split4_pairs, filters: 4, kernel: 5, padding: same, activation: relu}
  - {op: conv, name: winograd4_pairs, filters: 4, kernel: 3, padding: same, activation: relu}
  - {op: conv, name: winograd2_pairs, filters: 6, kernel: 3, padding: same, activation: relu}
  - {op: conv, name: pairs, filters: 7, kernel: 3, stride: 2, activation: relu}
  - {op: conv, name: pointwise_pairs, filters: 12, kernel: 1, activation: relu}
  - {op: conv, name: pointwise, filters: 4, kernel: 1, activation: relu}
  - {op: global_avg_pool}
  - {op: dense, units: classes}
