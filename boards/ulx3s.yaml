name: ulx3s
family: ecp5
link: uart
flow: nextpnr
part: LFE5U-85F-6BG381C
clock_mhz: 50
capacity: {dsp: 156, lut: 83640, ff: 83640, bram: 208}
# The UART link, and room for the router.
reserved: {dsp: 0, lut: 14000, ff: 8000, bram: 8}
# For the array: SDRAM of 16 bits at the core's clock. The rate is that of LiteDRAM's model.
memory: {megabytes: 32, bytes_per_cycle: 1.75, latency: 16}
sdram: {chip: MT48LC16M16}
