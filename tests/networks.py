"""Integer layers and networks with random weights, for tests of the planner and both engines."""

from dataclasses import replace
from math import prod

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from winoforge.ir.geometry import resolve_padding, window_output
from winoforge.ir.integer import Format, IntGraph, IntLayer, IntNetwork
from winoforge.ir.node import INPUT
from winoforge.kernels.kernel import divisors
from winoforge.kernels.table import KERNELS
from winoforge.ops.activation import fraction_bits
from winoforge.ops.table import op_of
from winoforge.ops.weighted import accumulator_bits, bias_bits
from winoforge.pipeline.options import possible_kernels

WEIGHTED = ("conv", "depthwise", "dense")


def int_layer(
    op,
    shape,
    *,
    name="dut",
    inputs=(INPUT,),
    filters=None,
    kernel=(1, 1),
    stride=(1, 1),
    padding="valid",
    pad_with_zeros=False,
    bits=8,
    weight_bits=None,
    output_bits=None,
    zero_point=0,
    limits=None,
):
    """`shape` is the input's, or for add and concat a list with each input's."""
    shapes = list(shape) if op in ("add", "concat") else [shape]
    pads = resolve_padding(padding, shapes[0], kernel, stride)
    size = (1, 1) if op.startswith("global") else window_output(shapes[0], kernel, stride, pads)
    channels = sum(each[2] for each in shapes) if op == "concat" else filters or shapes[0][2]
    given = Format(bits=bits, zero_point=zero_point)
    rescales = op in (*WEIGHTED, "lookup")
    made = Format(bits=output_bits or bits, zero_point=0 if output_bits else zero_point)
    made = made if rescales else given
    low, high = limits or (made.low, made.high)
    return IntLayer(
        name=name,
        op=op,
        inputs=inputs if len(inputs) == len(shapes) else (INPUT,) * len(shapes),
        input_shapes=tuple(shapes),
        output_shape=(*size, channels),
        kernel=kernel,
        stride=stride,
        padding=pads,
        pad_with_zeros=pad_with_zeros,
        activation="tanh" if op == "lookup" else "none",
        input_formats=(given,) * len(shapes),
        output_format=made,
        weight_bits=(weight_bits or bits) if op in WEIGHTED else 0,
        low=low,
        high=high,
    )


def random_arrays(layer, rng):
    """Most filters give outputs that span their range; some have the largest sums and biases."""

    def signed(bits, size):
        return rng.integers(-(1 << (bits - 1)), 1 << (bits - 1), size)

    if layer.op == "lookup":
        entries = 1 << (layer.input_format.bits - fraction_bits(layer))
        bits = layer.output_format.bits
        return {"base": signed(bits, entries), "slope": signed(bits + 1, entries)}
    if not layer.weight_bits:
        return {}
    channels, filters = layer.input_shape[2], layer.output_shape[2]
    last_axis = filters // channels if layer.op == "depthwise" else filters
    weights = signed(layer.weight_bits, (*layer.kernel, channels, last_axis))
    spread = (
        layer.input_format.bits
        + layer.weight_bits
        - 2
        + op_of(layer).terms(layer).bit_length() // 2
    )
    shift = np.maximum(spread - layer.output_format.bits + rng.integers(-1, 2, filters), 0)
    bias = signed(spread - 2, filters)
    by_filter = weights.reshape(-1, filters)
    for index in np.flatnonzero(rng.random(filters) < 0.25):
        by_filter[:, index] = rng.choice([-1, 1]) * 2 ** (layer.weight_bits - 1)
        bias[index] = signed(bias_bits(layer), None)
        shift[index] = max(accumulator_bits(layer) - layer.output_format.bits, 0)
    if filters > 3:
        shift[-1] = rng.choice([0, accumulator_bits(layer) - 1])
    weights = np.minimum(weights, 2 ** (layer.weight_bits - 1) - 1)
    return {"weights": weights, "bias": bias, "shift": shift}


def samples(shape, form, rng, count=3):
    """Random images, then the extremes: all low, all high, and a random mix of the two."""
    ordinary = rng.integers(form.low, form.high + 1, (count, *shape))
    flat = [np.full(shape, form.low), np.full(shape, form.high)]
    return np.concatenate([ordinary, flat, rng.choice([form.low, form.high], (1, *shape))])


def int_network(layers, seed=0):
    rng = np.random.default_rng(seed)
    graph = IntGraph(
        input_shape=layers[0].input_shape,
        input_format=layers[0].input_format,
        layers=tuple(layers),
        scales={INPUT: 2**-7} | {layer.name: 2**-4 for layer in layers},
    )
    arrays = {layer.name: random_arrays(layer, rng) for layer in layers}
    return IntNetwork(graph, {name: each for name, each in arrays.items() if each})


def stack(shape, *specs, **common):
    """Layers from (name, op, options). An option `inputs` names others than the layer before."""
    shapes, layers, previous = {INPUT: shape}, [], INPUT
    for name, op, options in specs:
        options = {"inputs": (previous,)} | common | options
        given = [shapes[source] for source in options["inputs"]]
        if op == "dense":
            given = [(1, 1, prod(given[0]))]
        layers.append(int_layer(op, given if len(given) > 1 else given[0], name=name, **options))
        shapes[name], previous = layers[-1].output_shape, name
    return layers


def tiny_network(bits=8, seed=0):
    """6x6x1 to three scores, through a 3x3 convolution, a pool and a dense layer."""
    layers = stack(
        (6, 6, 1),
        ("conv", "conv", {"filters": 2, "kernel": (3, 3), "padding": "same"}),
        ("pool", "max_pool", {"kernel": (2, 2), "stride": (2, 2)}),
        ("dense", "dense", {"filters": 3}),
        bits=bits,
    )
    return int_network(layers, seed)


def designs(layer, algorithm=None, fused_pool=False):
    """A layer's designs, with the least buffer that works and ports as wide as the stages."""
    halving = int_layer("max_pool", layer.output_shape, kernel=(2, 2), stride=(2, 2))
    found = {}
    for kind in (KERNELS[name] for name in ([algorithm] if algorithm else possible_kernels(layer))):
        for unroll in kind.unrollings(layer):
            option = kind(layer, unroll, fused_pool and kind.fuses(layer, halving))
            for slack in (1, 2, 4, prod(layer.input_shape) * prod(layer.output_shape)):
                if kernel := option.complete(option.compute_steps * slack):
                    found[kind, kernel.unroll] = kernel
    return [kernel.design("dut") for kernel in found.values()]


def finer_means():
    """Global means with fraction bits. Their zero points make them clip at either end or both."""
    cases = [
        ((8, 8, 4), 8, -128, 2),
        ((7, 7, 2), 8, 3, 2),
        ((1, 3, 3), 4, 5, 1),
        ((2, 2, 1), 7, 0, 2),
        ((8, 8, 1), 4, -8, 3),
    ]
    return [
        int_layer("global_avg_pool", shape, bits=bits, zero_point=zero).model_copy(
            update={"fraction_bits": fraction}
        )
        for shape, bits, zero, fraction in cases
    ]


@st.composite
def layers_for(draw, algorithm):
    """Small layers, mostly odd and non-square, that `algorithm` can build."""
    if algorithm.endswith("_packed"):
        return draw(narrow_layers_for(algorithm))
    widths = st.sampled_from([8, 16, 4, 7, 11])
    bits = draw(widths)
    options = {"bits": bits, "zero_point": draw(st.sampled_from([-(1 << (bits - 1)), 0, 3]))}
    channels = draw(
        st.sampled_from([3, 2, 4, 5, 6] if "pairs" in algorithm else [3, 1, 2, 4, 5, 6])
    )
    height, width = draw(st.integers(1, 9)), draw(st.integers(1, 12))
    if algorithm not in ("pool", "global_pool", "add", "concat"):
        options["output_bits"] = draw(st.none() | widths)
        options["weight_bits"] = draw(widths)
    if algorithm not in ("pool", "global_pool", "concat"):
        options["limits"] = draw(st.sampled_from([None, None, None, (0, 5)]))
    if algorithm in ("add", "concat"):
        ways = 2 if algorithm == "add" else draw(st.integers(2, 4))
        factors = [1 if algorithm == "add" else draw(st.integers(1, 3)) for _ in range(ways)]
        return int_layer(algorithm, [(height, width, channels * n) for n in factors], **options)
    if algorithm in ("lookup", "global_pool"):
        pools = st.sampled_from(["global_avg_pool", "global_max_pool"])
        op = "lookup" if algorithm == "lookup" else draw(pools)
        return int_layer(op, (height, width, channels), **options)

    kernel, stride = (3, 3), (1, 1)
    if algorithm.startswith("split"):
        kernel = draw(st.sampled_from([(5, 5), (6, 6), (3, 6), (6, 5), (7, 7)]))
        height, width = draw(st.sampled_from([(4, 4), (8, 4), (7, 8), (4, 11)]))
    elif algorithm.startswith("pointwise"):
        kernel, height = (1, 1), height + 1
    elif not algorithm.startswith("winograd"):
        kernel = draw(st.tuples(st.integers(1, 4), st.integers(1, 5)))
        stride = draw(st.tuples(st.integers(1, 3), st.integers(1, 3)))
    if algorithm == "pool":
        op = draw(st.sampled_from(["avg_pool", "max_pool"]))
        options["pad_with_zeros"] = draw(st.booleans())
    elif algorithm == "depthwise":
        op, options["filters"] = "depthwise", channels * draw(st.integers(1, 2))
    else:
        op, options["filters"] = "conv", draw(st.sampled_from([4, 1, 2, 3, 5, 6]))
    # Zeros may pad further than the window reaches; a pool that ignores padding must see a cell.
    if algorithm.startswith(("split", "pointwise")):
        padding = draw(st.sampled_from(["same", "valid"]))
        grown = np.add((height, width), np.subtract(kernel, 1) * (padding == "valid")).tolist()
        return int_layer(op, (*grown, channels), kernel=kernel, padding=padding, **options)
    ignores_padding = algorithm == "pool" and not options["pad_with_zeros"]
    rows, columns = (st.integers(0, taps - ignores_padding) for taps in kernel)
    padding = draw(st.sampled_from(["same", "valid"]) | st.tuples(rows, rows, columns, columns))
    if padding != "same":
        height, width = height + kernel[0] - 1, width + kernel[1] - 1
    shape = (height, width, channels)
    return int_layer(op, shape, kernel=kernel, stride=stride, padding=padding, **options)


@st.composite
def narrow_layers_for(draw, algorithm):
    """The layers of the kernel that it packs, at the widths that fit."""
    layer = draw(layers_for(algorithm.removesuffix("_packed")))
    both = [(4, 4)] if "pairs" in algorithm else [(4, 4), (8, 4), (5, 5), (4, 8)]
    bits, weight_bits = draw(st.sampled_from(both))
    form = Format(bits=bits, zero_point=draw(st.sampled_from([-(1 << (bits - 1)), 0, 3])))
    layer = layer.model_copy(update={"input_formats": (form,), "weight_bits": weight_bits})
    assume(KERNELS[algorithm].accepts(layer))
    return layer


@st.composite
def designs_for(draw, algorithm, max_multipliers=48):
    """A random valid design, with spare buffer rows and ports of other widths than its stages'."""
    layer = draw(layers_for(algorithm))
    fused = min(layer.output_shape[:2]) > 1 and draw(st.booleans())
    choices = [
        design
        for design in designs(layer, algorithm, fused)
        if max(design.kernel.multipliers, *design.input_lanes) <= max_multipliers
    ]
    design = draw(st.sampled_from(choices))

    def lanes(own, values):
        return draw(st.just(own) | st.sampled_from([n for n in divisors(values) if n <= 8]))

    changes = {
        "input_lanes": tuple(map(lanes, design.input_lanes, design.input_values)),
        "output_lanes": lanes(design.output_lanes, design.output_values),
    }
    if design.buffer_rows:
        changes["unroll"] = replace(design.unroll, eager=draw(st.booleans()))
        spare = design.kernel.window.taps[0] * draw(st.integers(0, 3))
        changes["buffer_rows"] = design.buffer_rows + spare
    return design.model_copy(update=changes)
