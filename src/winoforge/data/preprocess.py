"""From a file or a raw array to the network's input. Boards do the same, so `runtime` has it."""

from winoforge.runtime.pictures import IMAGE_SUFFIXES, MAX_PIXELS, UnreadableImage
from winoforge.runtime.preprocess import Preprocessing, radar_channels

__all__ = ["IMAGE_SUFFIXES", "MAX_PIXELS", "Preprocessing", "UnreadableImage", "radar_channels"]
