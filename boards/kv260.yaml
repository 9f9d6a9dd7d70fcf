name: kv260
family: xcup
link: zynq
flow: vivado
part: xck26-sfvc784-2LV-c
clock_mhz: 150
capacity: {dsp: 1248, lut: 117120, ff: 234240, bram: 144}
uram: 64
# An allowance for the DMA, the interconnects and the shell, and room for the router.
reserved: {dsp: 0, lut: 20000, ff: 24000, bram: 8}
# Its preset gives the processor's memory and clocks.
board_part: xilinx.com:kv260_som:part0:1.4
# For the array: one HP port of 128 bits, and half of Ubuntu's 1,000 MB of contiguous memory.
memory: {megabytes: 512, bytes_per_cycle: 16, latency: 60, duplex: true}
