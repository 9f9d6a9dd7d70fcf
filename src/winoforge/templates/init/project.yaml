# Paths are relative to this file. `doit train.epochs=3` overrides any key for one run.
seed: 0

dataset:
  source: builtin:mnist5k  # or class folders, an .npz, a folder of IDX files, or a CSV

model: digits  # or a YAML definition, or a trained .keras, .h5 or .onnx file

train:  # leave out to use a trained file's weights as they are
  epochs: 8
  batch_size: 32
  learning_rate: 0.01  # a larger network needs less, such as the default, 0.002
  augment: {shift: 0.05}

search:  # leave out to build the network as it is given
  iterations: 1
  max_accuracy_drop: 0.01

quantize:
  bits: 8
  max_accuracy_drop: 0.01  # the build fails past this drop; 1 turns the gate off

hardware:
  multipliers: 12
  algorithm: winograd2  # routes quickly; auto does more images per DSP, with more logic

boards: [kcu116, ulx3s]  # also pynq-z1, pynq-z2, zedboard, kv260, arty-a7-100t, tangnano20k
