version: 1
seed: 3
dataset:
  source: stripes.npz
  validation_fraction: 0.2
  test_fraction: 0.2
  classes: [row, column]
  mean: 0.5
  std: 0.25
model: branches
train:
  epochs: 6
  batch_size: 8
  learning_rate: 0.02
  augment: {flip: horizontal}
search: {iterations: 1, max_accuracy_drop: 0.02}
quantize:
  bits: 8
  max_accuracy_drop: 1
  layers:
    stem: {weight_bits: 10}
hardware:
  multipliers: 16
  engine: rtl
  layers:
    stem: {algorithm: direct}
boards: [zybo, ulx3s]
