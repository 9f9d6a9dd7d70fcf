"""ONNX's operators that take a part of a tensor."""

from collections.abc import Mapping

import numpy as np

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.ir.geometry import ceil_div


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
    source, ours = call.either_map(call.x)
    own = {ours[call.axis(axis)]: slice(k.start, k.stop, k.step) for axis, k in kept.items()}
    return call.batch.like(call.map_result(call.builder.crop(name, source, own), ours), call.x)
