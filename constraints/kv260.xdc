# KV260. The design uses only the processor's own pins, which need no constraints.
