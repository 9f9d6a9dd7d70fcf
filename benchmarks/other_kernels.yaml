# A layer for each kernel that kernels.yaml leaves out. The packed ones get 4 bits.
input: [8, 8, 8]
classes: 2
layers:
  - {op: conv, name: pairs_packed, filters: 8, kernel: 3, padding: same, activation: relu}
  - {op: depthwise, name: depthwise_packed, kernel: 3, padding: same, activation: relu}
  - {op: conv, name: pointwise_pairs_packed, filters: 8, kernel: 1, activation: relu}
  - {op: conv, name: grouped_pairs, filters: 8, kernel: 3, groups: 2, padding: same, activation: relu}
  - {op: conv, name: grouped, filters: 8, kernel: 3, groups: 2, padding: same, activation: relu}
  - {op: depthwise, name: depthwise, kernel: 3, padding: same, activation: sigmoid}
  - {op: multiply, name: multiply, inputs: [grouped, depthwise]}
  - {op: crop, name: crop, rows: [1, 7, 2], columns: [1, 7, 2], channels: [0, 4]}
  - {op: conv_transpose, name: interleave, filters: 4, kernel: 2, stride: [2, 1], activation: relu}
  - {op: upsample, name: upsample, factor: [1, 2]}
  - {op: bilinear, name: bilinear, factor: 2}
  - {op: global_avg_pool}
  - {op: dense, units: classes}
