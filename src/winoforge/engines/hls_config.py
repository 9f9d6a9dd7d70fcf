"""The constants of a layer's C++ Config struct, under the headings that config.h shows."""

from winoforge.pipeline.design import Design
from winoforge.pipeline.rom_layout import rom_shapes
from winoforge.pipeline.stages import WINDOWED, Stages
from winoforge.pipeline.winograd import WINOGRAD

Constants = dict[str, int]


def config_sections(design: Design) -> dict[str, Constants]:
    stages, layer = Stages.of(design), design.layer
    sections = {"The layer. Lanes are what its stages take and give in a step.": _layer(design)}
    if design.algorithm in WINDOWED:
        sections["The window. Taps, channels and pixels are those of one step."] = _window(design)
    if layer.weight_bits:
        sections["The multipliers and their ROMs."] = _weighted(stages)
    if design.algorithm in WINOGRAD:
        sections["Winograd's stages, and how much each does in a step."] = _winograd(stages)
    elif particular := _particular(stages):
        sections["The operation."] = particular
    return sections


def _layer(design: Design) -> Constants:
    stages, layer = Stages.of(design), design.layer
    height, width, channels = layer.input_shape
    return {
        "Height": height,
        "Width": width,
        "Channels": channels,
        "InputBits": layer.input_format.bits,
        "InputLanes": stages.input_lanes,
        "OutputBits": layer.output_format.bits,
        "OutputLanes": stages.output_lanes,
        "OutputValues": design.output_values,
        "Low": layer.low,
        "High": layer.high,
        "Multipliers": stages.multipliers,
    }


def _window(design: Design) -> Constants:
    stages = Stages.of(design)
    window = stages.window
    top, _, left, _ = stages.layer.padding
    pairs = {
        "Window": window.extent,
        "Stride": window.stride,
        "Position": window.positions,
        "Tap": window.taps,
    }
    return {
        **{
            name + axis: size
            for name, pair in pairs.items()
            for axis, size in zip(("Rows", "Columns"), pair, strict=True)
        },
        "WindowChannels": window.channels,
        "WindowPixels": window.pixels,
        "WritePixels": stages.unroll.write_pixels,
        "Repeats": window.repeats,
        "BufferRows": design.buffer_rows,
        "PadTop": top,
        "PadLeft": left,
        "PadValue": stages.pad_value,
    }


def _weighted(stages: Stages) -> Constants:
    shapes = rom_shapes(stages)
    weights, requantize = shapes["weights"], shapes["requantize"]
    return {
        "Filters": stages.layer.output_shape[2],
        "StepFilters": stages.unroll.filters,
        "SumBits": stages.layer.sum_bits,
        "WeightBits": weights.field_bits[0],
        "WeightWords": weights.depth,
        "WeightLanes": weights.lanes,
        "BiasBits": requantize.field_bits[0],
        "ShiftBits": requantize.field_bits[1] + 1,  # with a sign, as every ROM entry has
        "BiasWords": requantize.depth,
        "BiasLanes": requantize.lanes,
    }


def _winograd(stages: Stages) -> Constants:
    unroll = stages.unroll
    return {
        "Tile": stages.winograd.tile,
        "StepElements": unroll.elements,
        "StepChannels": unroll.channels,
        "OutputFilters": unroll.output_filters,
        "OutputRows": unroll.output_rows,
        "OutputColumns": stages.output_columns,
        "FusedPool": stages.fused_pool,
        "OutputHeight": stages.output_map[0],
        "OutputWidth": stages.output_map[1],
        "RasterFilters": unroll.raster_filters,
        "RasterPixels": unroll.pixels,
    }


def _particular(stages: Stages) -> Constants:
    layer = stages.layer
    match stages.algorithm:
        case "direct" | "depthwise":
            return {"Depthwise": stages.algorithm == "depthwise"}
        case "pool":
            return {
                "Maximum": layer.op == "max_pool",
                "CountVaries": any(layer.padding) and not layer.pad_with_zeros,
            }
        case "global_pool":
            return {"Maximum": layer.op == "global_max_pool"}
        case "lookup":
            return {"FractionBits": layer.fraction_bits}
        case "add":
            return {"Offset": layer.offset}
    return {}
