"""The two engines, `hls` and `rtl`: their generated sources, and their simulation."""
