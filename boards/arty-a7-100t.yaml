name: arty-a7-100t
family: xc7
link: uart
flow: vivado
part: xc7a100tcsg324-1
loader_name: arty_a7_100t
clock_mhz: 100
capacity: {dsp: 240, lut: 63400, ff: 126800, bram: 135}
# The serial link, and room for the router.
reserved: {dsp: 0, lut: 8000, ff: 8000, bram: 4}
serial: {leds: 4, reset_button: low, find_port: false}
