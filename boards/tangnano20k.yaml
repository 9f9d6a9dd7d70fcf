name: tangnano20k
family: gw2a
link: uart
flow: nextpnr
part: GW2AR-LV18QN88C8/I7
clock_mhz: 54
capacity: {dsp: 48, lut: 20736, ff: 15552, bram: 46}
# The serial link, and room for the router.
reserved: {dsp: 0, lut: 6000, ff: 3000, bram: 4}
# The adapter is a microcontroller, not a real FTDI chip, so it is given an easy rate.
serial: {leds: 6, leds_lit_low: true, reset_button: none, max_baud: 1000000, find_port: false}
