"""Each layer's algorithm, parallelism and buffers, inside a multiplier budget."""
