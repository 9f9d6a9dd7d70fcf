"""The Keras layers that have weights, or that pool a map."""

from dataclasses import replace
from math import prod

import numpy as np

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.keras_call import Call, Tensor


def convolution(call: Call) -> Tensor:
    options, builder = call.options, call.builder
    size, dilation = call.pair("kernel_size"), call.pair("dilation_rate")
    window = {
        "dilation": dilation,
        "stride": call.pair("strides"),
        "padding": options.pop("padding"),
    }
    if window["padding"] == "causal":
        window["padding"] = ((size[0] - 1) * dilation[0], 0, 0, 0)
    separable = call.kind.startswith("Separable")
    count = 1 + separable + bool(options.pop("use_bias"))
    if len(call.arrays) != count:
        raise Unsupported(f"the file holds {len(call.arrays)} arrays for it, but it needs {count}.")
    kernel, *rest = call.arrays
    kernel = kernel.reshape(*size, *kernel.shape[-2:])
    groups = options.pop("groups", 1)
    for key in ("filters", "depth_multiplier"):  # the kernel's shape says the same
        options.pop(key, None)
    if not call.kind.startswith("Conv"):
        groups, kernel = kernel.shape[2], kernel.reshape(*size, 1, -1)
    if separable:
        name = builder.convolution(
            f"{call.name}/depthwise", call.x.name, [kernel], groups, **window
        )
        pointwise = rest[0].reshape(1, 1, *rest[0].shape[-2:])
        name = builder.convolution(call.name, name, [pointwise, *rest[1:]])
    else:
        name = builder.convolution(call.name, call.x.name, [kernel, *rest], groups, **window)
    return call.result(name)


def transposed_convolution(call: Call) -> Tensor:
    options = call.options
    size, stride, padding = call.pair("kernel_size"), call.pair("strides"), options.pop("padding")
    options.setdefault("dilation_rate", (1, 1))  # older files leave it out
    if call.pair("dilation_rate") != (1, 1) or options.pop("groups", 1) != 1:
        raise Unsupported("a transposed convolution with groups or a dilation is not supported.")
    if (extra := options.pop("output_padding", None)) is not None:
        extra = np.resize(extra, call.x.rank - 1).tolist()
        totals = [2 * (k // 2) * (padding == "same") - n for k, n in zip(size, extra, strict=False)]
        sides = [cells for n in totals for cells in (max(n, 0) // 2, n - max(n, 0) // 2)]
        padding = (*sides, 0, 0)[:4]
    kernel, *bias = call.arrays
    return call.add(
        "conv_transpose",
        filters=options.pop("filters"),
        kernel=size,
        stride=stride,
        padding=padding,
        bias=options.pop("use_bias"),
        arrays=[kernel.reshape(*size, *kernel.shape[-2:]).swapaxes(2, 3), *bias],
    )


def dense(call: Call) -> Tensor:
    units, bias = call.options.pop("units"), call.options.pop("use_bias")
    call.operands = [call.laid_out(call.x, False)]
    if call.x.planes and call.arrays and len(call.arrays[0]) == prod(call.x.sizes(call.builder)):
        rows = np.argsort(call.x.positions(call.builder))
        call.arrays = [call.arrays[0][rows], *call.arrays[1:]]
    made = call.add("dense", units=units, bias=bias, arrays=call.arrays)
    return replace(made, planes=0)


def batch_norm(call: Call) -> Tensor:
    call.require_channel_axis()
    fields = {key: call.options.pop(key) for key in ("epsilon", "center", "scale")}
    return call.add("batch_norm", arrays=call.arrays, **fields)


def pool(call: Call) -> Tensor:
    return call.add(
        "max_pool" if "Max" in call.kind else "avg_pool",
        kernel=call.pair("pool_size"),
        stride=call.pair("strides"),
        padding=call.options.pop("padding"),
    )


def global_pool(call: Call) -> Tensor:
    made = call.add("global_max_pool" if "Max" in call.kind else "global_avg_pool")
    return made if call.options.pop("keepdims", False) else Tensor(made.name, 1)


def reduce(call: Call) -> Tensor:
    """Mean and Max, where they are a global pool."""
    given, x = call.options.pop("axis", None), call.x
    axes = {call.axis(axis, x) for axis in np.ravel(0 if given is None else given).tolist()}
    if axes != set(x.axes) - {2}:
        raise Unsupported(f"axis={given} is not supported: it must be all the map's positions.")
    return global_pool(call)
