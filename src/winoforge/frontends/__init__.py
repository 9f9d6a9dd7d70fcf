"""Reads model files into networks: YAML definitions, Keras and ONNX."""
