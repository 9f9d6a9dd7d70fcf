"""ONNX's operators that take a part of a tensor."""

from collections.abc import Mapping

import numpy as np

from winoforge.frontends import moves
from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor, channels_first, channels_last
from winoforge.ir.geometry import ceil_div

_ORDERS = (channels_first, channels_last)


def plain_slice(call: Call) -> Tensor:
    starts, ends = (np.ravel(call.constant(n, key)) for n, key in ((1, "starts"), (2, "ends")))
    axes = np.ravel(call.constant(3, "axes", range(len(starts))))
    steps = np.ravel(call.constant(4, default=[1] * len(starts)))
    cuts = zip(axes.tolist(), starts.tolist(), ends.tolist(), steps.tolist(), strict=True)
    return _part(call, call.name, {axis: slice(*cut) for axis, *cut in cuts})


def split(call: Call) -> list[Tensor]:
    axis, count = call.options.pop("axis", 0), call.options.pop("num_outputs")
    size = call.shape[axis]
    sizes = np.ravel(call.constant(1, "split", [ceil_div(size, count)] * count))
    stops = np.cumsum(sizes).tolist()
    return [
        _part(call, f"{call.name}/{number}", {axis: slice(start, stop)})
        for number, (start, stop) in enumerate(zip([0, *stops], stops, strict=False), start=1)
    ]


def gather(call: Call) -> Tensor:
    """Of one index or of evenly rising ones, which is how `x[:, 3]` is exported."""
    axis, given = call.options.pop("axis", 0), np.asarray(call.constant(1))
    indices = [range(call.shape[axis])[index] for index in given.ravel().tolist()]
    steps = set(np.diff(indices).tolist()) or {1}
    if given.ndim > 1 or len(steps) > 1:
        raise Unsupported("Gather is supported only of indices that rise in even steps.")
    part = _part(call, call.name, {axis: slice(indices[0], indices[-1] + 1, *steps)})
    if given.ndim:
        return part
    return call.batch.reshaped(part, np.delete(call.batch.shape(part), axis).tolist())


def _part(call: Call, name: str, cuts: Mapping[int, slice]) -> Tensor:
    """`cuts` is by ONNX's axis."""
    if any((cut.step or 0) < 0 for cut in cuts.values()):
        raise Unsupported("a negative step reverses an axis, and a stream cannot be reordered.")
    kept = {axis: range(call.shape[axis])[cut] for axis, cut in cuts.items()}
    kept = {axis: each for axis, each in kept.items() if len(each) < call.shape[axis]}
    if not kept:
        return call.x
    x = call.x
    in_order = len(x.sizes) <= 3 and any(x.is_in(order(x.sizes)) for order in _ORDERS)
    if not in_order and all(_stride(x, call.axis(axis)) for axis in kept):
        for axis, each in kept.items():
            x = _along(call, name, x, call.axis(axis), each)
        return call.batch.like(x, call.x)
    source, ours = call.either_map(x)
    own = {ours[call.axis(axis)]: slice(k.start, k.stop, k.step) for axis, k in kept.items()}
    return call.batch.like(call.map_result(call.builder.crop(name, source, own), ours), x)


def _stride(x: Tensor, axis: int) -> int | None:
    """The values from one index to the next, if the axis is a single loop of the stream."""
    lines, size = np.moveaxis(x.positions, axis, -1), x.sizes[axis]
    stride = int(lines.flat[1] - lines.flat[0])
    even = stride > 0 and x.positions.size % (stride * size) == 0
    return stride if even and (lines // stride % size == np.arange(size)).all() else None


def _along(call: Call, name: str, x: Tensor, axis: int, kept: range) -> Tensor:
    """A part of a tensor that is no plain map, as in a detector's head or a channel shuffle."""
    stride, size, builder = _stride(x, axis) or 1, x.sizes[axis], call.builder
    shape, cut = builder.shapes[x.name], slice(kept.start, kept.stop, kept.step)
    if stride == len(kept) == 1 and shape[2] % size == 0:
        cuts = {2: slice(kept.start, None, size)}
    elif kept.step == 1 or stride == 1:
        shape = moves.as_pixels(builder, x.name, size * stride)
        cuts = {2: slice(cut.start * stride, cut.stop * stride, cut.step)}
    else:
        shape, cuts = (x.positions.size // (size * stride), size, stride), {1: cut}
    outer, within = np.divmod(x.positions.take(kept, axis), size * stride)
    index, inner = np.divmod(within, stride)
    positions = (outer * len(kept) + (index - kept.start) // kept.step) * stride + inner
    return Tensor(builder.crop(name, call.shaped(x, shape), cuts), positions)
