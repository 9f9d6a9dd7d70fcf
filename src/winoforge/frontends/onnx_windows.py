"""ONNX's operators on maps: convolution, pooling and padding."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from winoforge.frontends import moves
from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.ir.geometry import Pads, Shape, resolve_padding, spanned


def convolution(call: Call) -> Tensor:
    source = call.feature_map()
    weights, bias = call.constant(1), call.constant(2)
    kernel = np.moveaxis(weights.reshape(*weights.shape[:3], -1), (0, 1), (3, 2))
    call.options.pop("kernel_shape", None)  # the weights' shape says the same
    stride, dilation = _pair(call, "strides"), _pair(call, "dilations")
    span = spanned(kernel.shape, dilation)
    shape = call.builder.shapes[source]
    name = call.builder.convolution(
        call.name,
        source,
        [kernel] if bias is None else [kernel, bias],
        call.options.pop("group", 1),
        dilation,
        stride=stride,
        padding=_named(_pads(call, shape, span, stride), shape, span, stride),
    )
    return call.map_result(name)


def transposed_convolution(call: Call) -> Tensor:
    source = call.feature_map()
    weights, bias = call.constant(1), call.constant(2)
    kernel = np.moveaxis(weights.reshape(*weights.shape[:3], -1), (0, 1), (2, 3))
    call.options.pop("kernel_shape", None)
    if call.options.pop("group", 1) != 1 or _pair(call, "dilations") != (1, 1):
        raise Unsupported("a transposed convolution with groups or a dilation is not supported.")
    stride, rank = _pair(call, "strides"), len(call.x.sizes) - 1
    mode = call.options.pop("auto_pad", "") or "NOTSET"
    pads, extra = call.options.pop("pads", [0] * 4), call.options.pop("output_padding", [0] * 2)
    # As an input, the shape comes from TensorFlow Lite, which may compute it.
    wanted, cuts = np.ravel(call.constant(3, "output_shape", [])).tolist()[-rank:], [0] * 4
    for axis, size in enumerate(call.x.sizes[1:]):
        before, after = pads[axis], pads[rank + axis]
        if wanted or mode.startswith("SAME"):
            made = wanted[axis] if wanted else size * stride[axis]
            total = (size - 1) * stride[axis] + kernel.shape[axis] + extra[axis] - made
            before = max(total // 2 if mode == "SAME_UPPER" else total - total // 2, 0)
            after = total - before
        cuts[2 * axis : 2 * axis + 2] = before, after - extra[axis]
    name = call.builder.add(
        "conv_transpose",
        call.name,
        source,
        filters=kernel.shape[3],
        kernel=kernel.shape[:2],
        stride=stride,
        padding=cuts,
        bias=bias is not None,
        arrays=[kernel] if bias is None else [kernel, bias],
    )
    return call.map_result(name)


def pool(call: Call) -> Tensor:
    source = call.feature_map()
    shape = call.builder.shapes[source]
    kernel, stride = _pair(call, "kernel_shape"), _pair(call, "strides")
    if (dilations := _pair(call, "dilations")) != (1, 1):
        raise Unsupported(f"dilations={list(dilations)} is not supported in a pool.")
    call.options.pop("storage_order", None)  # concerns only the indices, which nothing may read
    pads = _pads(call, shape, kernel, stride)
    zeros = bool(call.options.pop("count_include_pad", 0)) and any(pads)
    if call.options.pop("ceil_mode", 0):
        bottom = _overhang(shape[0], kernel[0], stride[0], *pads[:2])
        right = _overhang(shape[1], kernel[1], stride[1], *pads[2:])
        if zeros and (bottom or right):  # the padding counts, but the overhang does not
            source = call.builder.add("zero_pad", f"{call.name}/pad", source, padding=pads)
            shape, pads, zeros = call.builder.shapes[source], (0, 0, 0, 0), False
        pads = (pads[0], pads[1] + bottom, pads[2], pads[3] + right)
    name = call.builder.add(
        _pool_op(call),
        call.name,
        source,
        kernel=kernel,
        stride=stride,
        padding=_named(pads, shape, kernel, stride),
        pad_with_zeros=zeros,
    )
    return call.map_result(name)


def global_pool(call: Call) -> Tensor:
    return call.map_result(_global(call, call.feature_map()))


def reduce(call: Call) -> Tensor:
    """ReduceMean and ReduceMax over every position of a map, or along its height or width."""
    sizes = call.x.sizes
    given = np.ravel(call.constant(1, "axes", [])).tolist()
    if not given and call.options.pop("noop_with_empty_axes", 0):
        return call.x
    reduced = {call.axis(axis) for axis in given or range(len(call.shape))}
    source, ours = call.either_map(call.x)
    positions = {axis for axis in range(len(sizes)) if ours[axis] != 2}
    if reduced <= positions and all(sizes[axis] == 1 for axis in positions - reduced):
        name = _global(call, source)
    # Channels first only, or a mean over the input's colours could pass for one over its height.
    elif ours == [2, 0, 1] and reduced in ({1}, {2}):
        op = _pool_op(call)
        kernel = (sizes[1], 1) if reduced == {1} else (1, sizes[2])
        name = call.builder.add(op, call.name, source, kernel=kernel, stride=kernel)
    else:
        raise Unsupported(
            f"axes={given} is not supported: they must be all the map's positions or, with the "
            "channels first, its height or its width."
        )
    call.options.pop("noop_with_empty_axes", None)
    result = call.map_result(name, ours)
    if call.options.pop("keepdims", 1):
        return call.batch.like(result, call.x)
    return call.batch.like(Tensor(name, result.positions.squeeze(tuple(reduced))), call.x, reduced)


def pad(call: Call) -> Tensor:
    mode, value = call.options.pop("mode", "constant"), call.constant(2, "value", 0)
    if mode != "constant" or np.any(value):
        raise Unsupported(
            f"only padding with zeros is supported, not mode={mode!r}, value {value}."
        )
    before, after = np.reshape(call.constant(1, "pads"), (2, -1)).tolist()
    source, ours = call.either_map(call.x)
    cells = [[0, 0]] * 3
    axes = call.constant(3, default=range(len(call.shape)))
    for axis, *sides in zip(axes, before, after, strict=True):
        if any(sides):
            cells[ours[call.axis(axis)]] = sides
    if not np.any(cells):
        return call.x
    return call.map_result(moves.padded(call.builder, call.name, source, cells), ours)


def blocks(call: Call) -> Tensor:
    """DepthToSpace and SpaceToDepth."""
    side, to_space = call.options.pop("blocksize"), call.op == "DepthToSpace"
    planes = to_space and call.options.pop("mode", "DCR") == "CRD"
    source = call.feature_map()
    return call.map_result(
        moves.blocks_moved(call.builder, call.name, source, side, to_space, planes)
    )


def _pool_op(call: Call) -> str:
    return "max_pool" if "Max" in call.op else "avg_pool"


def _global(call: Call, source: str) -> str:
    return call.builder.add(f"global_{_pool_op(call)}", call.name, source)


def _pair(call: Call, option: str) -> tuple[int, int]:
    sizes = [*call.options.pop(option, ()), 1, 1]
    return (sizes[0], sizes[1])


def _pads(call: Call, shape: Shape, kernel: tuple[int, int], stride: tuple[int, int]) -> Pads:
    given: Sequence[int] = call.options.pop("pads", (0, 0))
    top, bottom, left, right = resolve_padding("same", shape, kernel, stride)
    match call.options.pop("auto_pad", "") or "NOTSET":
        case "SAME_UPPER":
            return (top, bottom, left, right)
        case "SAME_LOWER":
            return (bottom, top, right, left)
        case "VALID":
            return (0, 0, 0, 0)
        case "NOTSET" if len(given) == 2:
            return (given[0], given[1], 0, 0)
        case "NOTSET":
            return (given[0], given[2], given[1], given[3])
        case other:
            raise Unsupported(f"auto_pad={other!r} is not supported.")


def _named(pads: Pads, shape: Shape, kernel: tuple[int, int], stride: tuple[int, int]) -> Any:
    """`same` and `valid` stay right when a search changes the kernel; numbers do not."""
    if not any(pads):
        return "valid"
    return "same" if pads == resolve_padding("same", shape, kernel, stride) else pads


def _overhang(size: int, kernel: int, stride: int, before: int, after: int) -> int:
    """How far ceil_mode's extra window reaches past the padding. It must start inside the map."""
    cells = -(before + size + after - kernel) % stride
    return cells if size + after + cells - kernel < size else 0
