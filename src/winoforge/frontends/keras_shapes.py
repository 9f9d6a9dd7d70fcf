"""The Keras layers that join, cut, pad, stretch or reshape a tensor."""

from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from winoforge.frontends import moves
from winoforge.frontends.builder import Unsupported
from winoforge.frontends.keras_call import Call, Tensor
from winoforge.ir.geometry import as_shape


def concatenate(call: Call) -> Tensor:
    if len({x.rank for x in call.operands if isinstance(x, Tensor)}) > 1:
        raise Unsupported("its inputs must have the same number of axes.")
    tensors = call.tensors
    axis = call.axis(call.options.pop("axis"), tensors[0])
    return replace(tensors[0], name=call.builder.concat(call.name, [x.name for x in tensors], axis))


def zero_padding(call: Call) -> Tensor:
    pads = np.ravel(call.options.pop("padding")).tolist()
    return call.add("zero_pad", padding=(*pads, 0, 0)[:4])


def cropping(call: Call) -> Tensor:
    sides = np.reshape(call.options.pop("cropping"), (-1, 2)).tolist()
    cuts = {axis: slice(before, -after or None) for axis, (before, after) in enumerate(sides)}
    return call.result(call.builder.crop(call.name, call.x.name, cuts))


def get_item(call: Call) -> Tensor:
    """`x[...]` in Keras 3, with slices and single indices."""
    call.operands, keys = call.operands[:1], [_key(item) for item in call.operands[1:]]
    x, sizes = call.x, call.x.sizes(call.builder)
    if ... in keys:
        place = keys.index(...)
        keys[place : place + 1] = [slice(None)] * (x.rank + 2 - len(keys))
    if keys[0] != slice(None):
        raise Unsupported("it cuts the batch, but each sample is computed by itself.")
    cuts, dropped = {}, []
    for axis, size, key in zip(x.axes, sizes, keys[1:], strict=False):
        if isinstance(key, int):
            dropped.append(axis)
            key = slice(range(size)[key], range(size)[key] + 1)
        if (key.step or 1) < 0:
            raise Unsupported("a negative step reverses an axis, and a stream cannot be reordered.")
        cuts[axis] = key
    name = call.builder.crop(call.name, x.name, cuts)
    if not dropped:
        return call.result(name)
    left = [call.builder.shapes[name][axis] for axis in sorted(x.axes) if axis not in dropped]
    if not left:
        raise Unsupported("it leaves no axis beside the batch. Use a slice in place of an index.")
    name = call.builder.reshape(f"{call.name}/out", name, as_shape(left))
    return Tensor(name, len(left), x.first and 2 not in dropped and len(left) > 1)


def _key(item: Any) -> Any:
    match item:
        case {"class_name": "__slice__", "config": cut}:
            return slice(cut["start"], cut["stop"], cut["step"])
        case {"class_name": "__ellipsis__"}:
            return ...
        case int():
            return item
    raise Unsupported("a tensor may be indexed only by numbers, slices and `...`.")


def split(call: Call) -> Tensor:
    axis = call.axis(call.options.pop("axis"), call.x)
    size, stops = call.builder.shapes[call.x.name][axis], call.options.pop("indices_or_sections")
    if isinstance(stops, int):
        stops = range(size // stops, size, size // stops)
    stops = stops["config"]["value"] if isinstance(stops, dict) else stops
    cut = slice(*[0, *stops, size][call.piece : call.piece + 2])
    return call.result(call.builder.crop(f"{call.name}/{call.piece + 1}", call.x.name, {axis: cut}))


def upsampling(call: Call) -> Tensor:
    factor = [*np.ravel(call.options.pop("size")).tolist(), 1][:2]
    return call.add(_upsampling_op(call, "nearest"), factor=factor)


def resize(call: Call) -> Tensor:
    call.operands = [call.laid_out(call.x, call.options.pop("data_format", "") == "channels_first")]
    options, given = call.options, call.builder.shapes[call.x.name][:2]
    size = options.pop("size", None) or (options.pop("height"), options.pop("width"))
    size = tuple(size["config"]["value"] if isinstance(size, dict) else size)
    # Antialiasing acts only in shrinking, and the filler only with an aspect ratio that is kept.
    for key in list(options):
        if key in ("antialias", "fill_mode", "fill_value") or options[key] is False:
            del options[key]
    op, (factor, rest) = _upsampling_op(call, "bilinear"), np.divmod(size, given)
    if call.x.rank != 3 or not factor.all() or (rest.any() and op == "upsample"):
        raise Unsupported(
            f"it resizes {given} to {size}, but a map may only grow, and for `nearest` only by "
            "whole factors. Resize the images before the model."
        )
    if size == given:
        return call.x
    return call.add(op, size=size) if rest.any() else call.add(op, factor=factor.tolist())


def _upsampling_op(call: Call, usual: str) -> str:
    interpolation = call.options.pop("interpolation", usual)
    if interpolation not in ("nearest", "bilinear"):
        raise Unsupported(
            f"interpolation={interpolation!r} is not supported. Use nearest or bilinear."
        )
    return "upsample" if interpolation == "nearest" else "bilinear"


def pad(call: Call) -> Tensor:
    mode, value = call.options.pop("mode", "constant"), call.options.pop("constant_values", 0)
    widths = call.options.pop("pad_width")
    batch, *sides = np.broadcast_to(widths, (call.x.rank + 1, 2)).tolist()
    if mode.lower() != "constant" or value or any(batch):
        raise Unsupported("only padding a sample with zeros is supported.")
    cells = dict(zip(call.x.axes, sides, strict=True))
    every = [cells.get(axis, (0, 0)) for axis in range(3)]
    return call.result(moves.padded(call.builder, call.name, call.x.name, every))


def blocks(call: Call) -> Tensor:
    """DepthToSpace and SpaceToDepth."""
    if call.options.pop("data_format", "NHWC") not in ("NHWC", "channels_last") or call.x.first:
        raise Unsupported("it is supported only with the channels last.")
    side, to_space = call.options.pop("block_size"), call.kind == "DepthToSpace"
    return call.result(moves.blocks_moved(call.builder, call.name, call.x.name, side, to_space))


def single_axes(call: Call) -> Tensor:
    """ExpandDims and Squeeze."""
    whole = np.broadcast_to(0, (0, *call.x.sizes(call.builder)))  # of no sample, to mark the batch
    axes = call.options.pop("axis", None)
    change = np.expand_dims if call.kind == "ExpandDims" else np.squeeze
    batch, *sizes = change(whole, axes and tuple(np.ravel(axes).tolist())).shape
    if batch or not sizes:
        raise Unsupported("it must leave the batch first, and an axis beside it.")
    call.options["target_shape"] = sizes
    return reshape(call)


def permute(call: Call) -> Tensor:
    x, dims = call.x, call.options.pop("dims", None)
    if dims is None:  # the axes of a Transpose begin with the batch
        batch, *dims = call.options.pop("axes", None) or range(x.rank, -1, -1)
        dims = [0] if batch else dims
    axes = [call.axis(axis, x) for axis in dims]
    for result in (x, replace(x, first=not x.first)):
        if result.axes == axes:
            return result
    raise Unsupported(
        f"dims={dims} reorders the map, and a stream cannot be. It may only move the channels "
        "between first and last."
    )


def reshape(call: Call) -> Tensor:
    """Reshape, and Flatten, which with `channels_first` moves the channels last before it."""
    sizes, x = call.options.pop("target_shape", [-1]), call.x
    if (whole := call.options.pop("newshape", None)) is not None:
        batch, *sizes = whole
        if batch not in (-1, 1):
            raise Unsupported(f"the shape {whole} must begin with the batch, as -1.")
    if len(sizes) > 3:
        raise Unsupported(f"target_shape={sizes} has more than three axes.")
    *_, channels = shape = call.builder.shapes[x.name]
    planes = 0
    if call.options.pop("data_format", None) == "channels_first":
        x = call.laid_out(x, True)
    elif x.first and channels not in (1, prod(shape)):
        if len(sizes) > 1:
            raise Unsupported(
                "a map with its channels first may only be flattened, since values cannot be "
                "reordered in a stream."
            )
        planes = channels
    sizes = [prod(shape) // -prod(sizes) if size == -1 else size for size in sizes]
    name = call.builder.reshape(call.name, x.name, as_shape(sizes))
    return Tensor(name, len(sizes), planes=planes)
