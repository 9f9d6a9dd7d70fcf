# The versions on a PYNQ 3.0 board, whose image is Ubuntu 22.04.
name: pynq
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.10
  - pip
