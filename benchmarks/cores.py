"""The cores that `benchmarks.throughput` builds, with their targets and their peers.

The peers' cycles are computed from their published rates and clocks.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

RESNET, WAKE_WORDS = "mlperf_resnet8.h5", "mlperf_vww96.h5"
KERNEL_LAYERS = str(Path(__file__).with_name("kernels.yaml"))
OTHER_LAYERS = str(Path(__file__).with_name("other_kernels.yaml"))
DATA = {  # the shape of a sample, and the classes
    "alexnet_s": ((224, 224, 3), 2),
    "lenet5": ((28, 28, 1), 10),
    "radar": ((32, 3, 4), 2),
    "keywords": ((49, 10, 1), 12),
    RESNET: ((32, 32, 3), 10),
    WAKE_WORDS: ((96, 96, 3), 2),
    KERNEL_LAYERS: ((12, 12, 4), 2),
    OTHER_LAYERS: ((8, 8, 8), 2),
}
PUBLISHED_LIMITS = {"dsp": 85, "lut": 40_337, "bram": 125.5}
SOONEST = {"multipliers": "max", "goal": "latency"}


@dataclass(frozen=True)
class Case:
    model: str
    bits: int
    hardware: dict[str, Any]
    most: dict[str, float] = field(default_factory=dict)
    least: dict[str, float] = field(default_factory=dict)
    board: str = "kcu116"
    peer: str = ""
    quantize: dict[str, Any] = field(default_factory=dict)


CORES = {
    "alexnet_s-8": Case(
        "alexnet_s", 8, {"multipliers": 85}, {"cycles": 135_000, **PUBLISHED_LIMITS}, {"use": 6.0}
    ),
    "resnet8": Case(
        RESNET,
        8,
        {"multipliers": 220},
        {"cycles": 15_000, "lut": 46_400},
        {"use": 3.8},
        peer="NN2FPGA: 16,498 cycles, 360 DSP, 46,400 LUT, 2.10 MAC/DSP/cycle",
    ),
    "wake-words": Case(
        WAKE_WORDS, 8, {"multipliers": 220}, {"cycles": 24_000, "lut": 41_000}, {"use": 1.45}
    ),
    "wake-words-4": Case(WAKE_WORDS, 4, {"multipliers": 100}, {"dsp": 100}, {"use": 2.4}),
    "keywords": Case(
        "keywords",
        8,
        {"multipliers": 220},
        {"cycles": 8_500, "lut": 41_000},
        {"use": 1.5},
        peer="fpgaConvNet: latency 46,300, 188 DSP",
    ),
    "lenet5": Case(
        "lenet5", 8, {"multipliers": 220}, {"cycles": 1_300, "lut": 20_000}, {"use": 1.5}
    ),
    "resnet8-latency": Case(
        RESNET,
        8,
        SOONEST,
        {"latency": 36_000},
        board="zedboard",
        peer="fpgaConvNet: latency 58,800, 211 DSP",
    ),
    "wake-words-latency": Case(
        WAKE_WORDS,
        8,
        SOONEST,
        {"latency": 140_000},
        board="zedboard",
        peer="fpgaConvNet: latency about 1,057,000",
    ),
    "alexnet_s-16": Case(
        "alexnet_s", 16, {"multipliers": 85}, {"cycles": 400_000, **PUBLISHED_LIMITS}, {"use": 2.22}
    ),
    "alexnet_s-600": Case("alexnet_s", 8, {"multipliers": 600}, {"cycles": 60_000, "dsp": 600}),
    "radar": Case(
        "radar",
        8,
        {"images_per_second": 2_446_520, "clock_mhz": 300},
        {"cycles": 97, "dsp": 1_824, "lut": 216_960, "bram": 480},
    ),
}
_KERNELS = ("pairs", "pointwise", "pointwise_pairs", "winograd2_pairs", "winograd4_pairs")
_PACKED = ("pairs_packed", "depthwise_packed", "pointwise_pairs_packed")
_OTHERS = (*_PACKED, "grouped_pairs", "grouped", "depthwise")
ROUTED = {
    "ulx3s": Case(
        "alexnet_s",
        8,
        {"images_per_second": 600, "clock_mhz": 80},
        least={"fmax_mhz": 80, "images_per_second": 600},
        board="ulx3s",
    ),
    "kernels": Case(
        KERNEL_LAYERS,
        8,
        {
            "multipliers": 24,
            "clock_mhz": 90,
            "layers": {name: {"algorithm": name} for name in (*_KERNELS, "split4", "split4_pairs")},
        },
        least={"fmax_mhz": 90},
        board="ulx3s",
    ),
    "other-kernels": Case(
        OTHER_LAYERS,
        8,
        {
            "multipliers": 24,
            "clock_mhz": 90,
            "layers": {name: {"algorithm": name} for name in _OTHERS},
        },
        least={"fmax_mhz": 90},
        board="ulx3s",
        quantize={
            "input_bits": 4,
            "layers": {name: {"bits": 4} for name in _PACKED},
        },
    ),
}
