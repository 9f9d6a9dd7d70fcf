"""The parameters that make the SystemVerilog kernels into one layer."""

from math import prod

from winoforge.pipeline.design import Design
from winoforge.pipeline.stages import Stages
from winoforge.pipeline.winograd import WINOGRAD

Parameters = dict[str, int | str | tuple[int, ...]]


def rom_file(design: Design, name: str) -> str:
    # The id comes last, so that no two layers' names can run together into the same file name.
    return f"{name}_{design.id}.mem"


def window_parameters(design: Design) -> Parameters:
    stages, layer = Stages.of(design), design.layer
    window = stages.window
    return {
        "BITS": layer.input_format.bits,
        "HEIGHT": layer.input_shape[0],
        "WIDTH": layer.input_shape[1],
        "DEPTH": layer.input_shape[2],
        "EXTENT_ROWS": window.extent[0],
        "EXTENT_COLUMNS": window.extent[1],
        "STRIDE_ROWS": window.stride[0],
        "STRIDE_COLUMNS": window.stride[1],
        "PAD_TOP": layer.padding[0],
        "PAD_LEFT": layer.padding[2],
        "PAD_VALUE": stages.pad_value,
        "OUT_HEIGHT": window.positions[0],
        "OUT_WIDTH": window.positions[1],
        "REPEATS": window.repeats,
        "BUFFER_ROWS": design.buffer_rows,
        "WRITE_PIXELS": design.unroll.write_pixels,
        "PIXELS": window.pixels,
        "ROWS": window.taps[0],
        "COLUMNS": window.taps[1],
        "CHANNELS": window.channels,
    }


def raster_parameters(design: Design) -> Parameters:
    stages, unroll = Stages.of(design), design.unroll
    return {
        "BITS": design.layer.output_format.bits,
        "TILE": stages.winograd.tile,
        "POOL": design.fused_pool,
        "COLUMNS": stages.output_columns,
        "FILTERS": unroll.output_filters,
        "OUT_HEIGHT": stages.output_map[0],
        "OUT_WIDTH": stages.output_map[1],
        "OUT_DEPTH": design.layer.output_shape[2],
        "OUT_PIXELS": unroll.pixels,
        "OUT_FILTERS": unroll.raster_filters,
    }


def kernel_parameters(design: Design) -> Parameters:
    """Of the kernel that does the layer's arithmetic."""
    layer, unroll = design.layer, design.unroll
    bits: Parameters = {"BITS": layer.input_format.bits}
    limits: Parameters = {"LOW": layer.low, "HIGH": layer.high}
    lanes: Parameters = {"LANES": unroll.channels}
    maximum: Parameters = {"MAXIMUM": layer.op.endswith("max_pool")}
    match design.algorithm:
        case "pool":
            fixed = layer.pad_with_zeros or not any(layer.padding)
            return bits | maximum | {"FIXED_COUNT": fixed} | _window_steps(design)
        case "global_pool":
            *sides, depth = layer.input_shape
            return bits | maximum | {"AREA": prod(sides), "DEPTH": depth} | lanes
        case "lookup":
            table = {"FRACTION_BITS": layer.fraction_bits, "OUT_BITS": layer.output_format.bits}
            return {**bits, **table, **limits, **lanes}
        case "add":
            return bits | {"OFFSET": layer.offset} | limits | lanes
        case "concat":
            beats = tuple(shape[2] // unroll.channels for shape in layer.input_shapes)
            return bits | lanes | {"INPUTS": len(beats), "BEATS": beats}
        case "fused":
            return {}
    return bits | limits | _weighted_parameters(design)


def _window_steps(design: Design) -> Parameters:
    layer, unroll = design.layer, design.unroll
    taps = unroll.rows * unroll.columns
    groups = layer.input_shape[2] // unroll.channels if design.algorithm == "direct" else 1
    return {
        "STEPS": groups * prod(layer.kernel) // taps,
        "PIXELS": unroll.pixels,
        "TAPS": taps,
        "CHANNELS": unroll.channels,
    }


def _weighted_parameters(design: Design) -> Parameters:
    stages, layer, unroll = Stages.of(design), design.layer, design.unroll
    shared: Parameters = {
        "WEIGHT_BITS": stages.operand_bits[1],
        "SUM_BITS": layer.sum_bits,
        "BIAS_BITS": layer.bias_bits,
        "OUT_BITS": layer.output_format.bits,
        "FILTERS": unroll.filters,
        "WEIGHTS_FILE": rom_file(design, "weights"),
        "REQUANTIZE_FILE": rom_file(design, "requantize"),
    }
    if design.algorithm not in WINOGRAD:
        return {
            **shared,
            **_window_steps(design),
            "DEPTHWISE": design.algorithm == "depthwise",
            "FILTER_GROUPS": layer.output_shape[2] * unroll.pixels // stages.output_lanes,
        }
    return {
        **shared,
        "TILE": stages.winograd.tile,
        "DEPTH": layer.input_shape[2],
        "OUT_DEPTH": layer.output_shape[2],
        "INPUT_CHANNELS": unroll.input_channels,
        "INPUT_COLUMNS": unroll.input_columns,
        "ELEMENTS": unroll.elements,
        "CHANNELS": unroll.channels,
        "OUTPUT_FILTERS": unroll.output_filters,
        "OUTPUT_ROWS": unroll.output_rows,
        "OUTPUT_COLUMNS": stages.output_columns,
    }
