version: 1
input: [8, 8, 1]
layers:
  - {op: conv, name: stem, filters: 4, kernel: 5, padding: same, activation: relu6}
  - {op: conv, name: branch, filters: 4, kernel: 3, padding: same, bias: false}
  - {op: batch_norm, name: norm}
  - {op: add, name: joined, inputs: [stem, norm], activation: relu}
  - {op: depthwise, name: apart, kernel: 3, padding: same, activation: tanh}
  - {op: concat, inputs: [joined, apart]}
  - {op: max_pool, kernel: 2}
  - {op: avg_pool, kernel: 3, stride: 1, padding: same}
  - {op: global_avg_pool}
  - {op: dense, units: classes}
