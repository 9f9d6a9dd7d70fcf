"""AMD's open headers, which hls4ml carries. The product has stand-ins, which these keep honest."""

from importlib.metadata import distribution

AMD_HEADERS = distribution("hls4ml").locate_file("hls4ml/templates/vivado/ap_types")
