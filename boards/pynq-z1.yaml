name: pynq-z1
family: xc7
link: zynq
flow: vivado
part: xc7z020clg400-1
clock_mhz: 100
capacity: {dsp: 220, lut: 53200, ff: 106400, bram: 140}
# An allowance for the DMA, the interconnects and the shell, and room for the router.
reserved: {dsp: 0, lut: 12000, ff: 14000, bram: 8}
# For the array: one HP port of 64 bits, and most of PYNQ's 128 MB of contiguous memory.
memory: {megabytes: 112, bytes_per_cycle: 8, latency: 40, duplex: true}
