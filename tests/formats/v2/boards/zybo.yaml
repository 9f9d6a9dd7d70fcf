version: 1
name: zybo
kind: zynq
family: xc7
part: xc7z010clg400-1
clock_mhz: 100
multiplier_bits: [25, 18]
capacity: {dsp: 80, lut: 17600, ff: 35200, bram: 60}
reserved: {lut: 9000, ff: 12000, bram: 8}
