# The processor owns every pin.
