# The keyword spotter of MLPerf Tiny (DS-CNN): 49 frames of 10 cepstral coefficients.
input: [49, 10, 1]
classes: 12
layers:
  - {op: conv, filters: 64, kernel: [10, 4], stride: 2, padding: same, activation: relu}
  - {op: depthwise, kernel: 3, padding: same, activation: relu}
  - {op: conv, filters: 64, kernel: 1, activation: relu}
  - {op: depthwise, kernel: 3, padding: same, activation: relu}
  - {op: conv, filters: 64, kernel: 1, activation: relu}
  - {op: depthwise, kernel: 3, padding: same, activation: relu}
  - {op: conv, filters: 64, kernel: 1, activation: relu}
  - {op: depthwise, kernel: 3, padding: same, activation: relu}
  - {op: conv, filters: 64, kernel: 1, activation: relu}
  - {op: global_avg_pool}
  - {op: dense, units: classes}
