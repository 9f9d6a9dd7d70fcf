"""ONNX's Resize and Upsample, where they interpolate or repeat pixels; and Tile and Expand."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from winoforge.frontends import moves
from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.network.check import MAX_MAP_VALUES, check_map

_HALF = Fraction(1, 2)
# Where output number i of `made` lies among the `given` inputs.
_PLACES: dict[str, Callable[[int, int, int], Fraction]] = {
    **dict.fromkeys(
        ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"],
        lambda i, given, made: (i + _HALF) * given / made - _HALF,
    ),
    "asymmetric": lambda i, given, made: Fraction(i * given, made),
    "align_corners": lambda i, given, made: Fraction(i * (given - 1), max(made - 1, 1)),
    "tf_half_pixel_for_nn": lambda i, given, made: (i + _HALF) * given / made,
}
_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "floor": floor,
    "ceil": ceil,
    "round_prefer_floor": lambda place: ceil(place - _HALF),
    "round_prefer_ceil": lambda place: floor(place + _HALF),
}
_FOR_OTHER_MODES = ("cubic_coeff_a", "exclude_outside", "extrapolation_value")


def resize(call: Call) -> Tensor:
    if (mode := call.options.pop("mode", "nearest")) not in ("nearest", "linear", "bilinear"):
        raise Unsupported(f"mode={mode!r} is not supported. Use nearest or linear.")
    smoothed = call.options.pop("antialias", 0) and mode != "nearest"
    for option in _FOR_OTHER_MODES:
        call.options.pop(option, None)
    early = call.op == "Upsample" or call.opset < 11
    place = call.options.pop(
        "coordinate_transformation_mode", "asymmetric" if early else "half_pixel"
    )
    rounding = call.options.pop("nearest_mode", "floor" if early else "round_prefer_floor")
    source, ours = call.either_map(call.x)
    factor, cuts = [1.0, 1.0], {}
    for axis, times in _factors(call, early).items():
        if times != 1:
            own = call.axis(axis)
            if ours[own] == 2:
                raise Unsupported("resizing the channels is not supported.")
            if smoothed and times < 1:
                raise Unsupported("shrinking with antialias=1 is not supported.")
            if mode == "nearest" and 0 < times < 1:
                cuts[ours[own]] = _picked(call.x.sizes[own], times, place, rounding)
                continue
            if mode == "nearest":
                _check_repeats(call.x.sizes[own], times, place, rounding)
            factor[ours[own]] = times
    if mode == "nearest":
        source = call.builder.crop(f"{call.name}/crop", source, cuts)
        if factor == [1, 1]:
            return call.map_result(source, ours)
        return call.map_result(call.builder.add("upsample", call.name, source, factor=factor), ours)
    return call.map_result(_linear(call, source, factor, place), ours)


def _linear(call: Call, source: str, factor: list[float], place: str) -> str:
    if place not in _PLACES or place == "tf_half_pixel_for_nn":
        raise Unsupported(f"coordinate_transformation_mode={place!r} is not supported.")
    made = np.multiply(call.builder.shapes[source][:2], factor)
    if set(factor) <= {0.5, 1} and "half_pixel" in place and _are_whole(made) and min(made) > 1:
        pair = [round(1 / each) for each in factor]  # each result lies halfway between two pixels
        return call.builder.add("avg_pool", call.name, source, kernel=pair, stride=pair)
    if min(factor) < 1 or not _are_whole(made):
        raise Unsupported(
            f"it resizes by {factor[0]:g} and {factor[1]:g}, but only upsampling to a whole number "
            "of pixels is supported, and halving between pixel centres."
        )
    own: dict[str, Any] = (
        {"size": np.rint(made).tolist()} if np.mod(factor, 1).any() else {"factor": factor}
    )
    grid = "half_pixel" if "half_pixel" in place else place
    return call.builder.add("bilinear", call.name, source, grid=grid, **own)


def _are_whole(sizes: NDArray[Any]) -> bool:
    """A scale such as 513 / 65 is stored as a float32, and a runtime rounds the product down."""
    return bool(np.allclose(sizes, np.floor(sizes.astype(np.float32)), 1e-7, 0))


def repeat(call: Call) -> Tensor:
    """Tile and Expand, of axes of size 1. Keras 3's UpSampling layers are exported so."""
    times, x = np.ravel(call.constant(1)).tolist(), call.x
    shape = (*[1] * (len(times) - len(call.shape)), *call.shape)
    call.operands[0] = x = call.batch.reshaped(x, shape)
    if call.op == "Expand":
        times = np.floor_divide(np.broadcast_shapes(shape, times), shape).tolist()
    check_map(call.name, (x.positions.size, prod(times), 1))
    counts = {call.axis(axis): count for axis, count in enumerate(times) if count != 1}
    if any(x.sizes[axis] > 1 for axis in counts):
        raise Unsupported("only an axis of size 1 can be repeated, since a stream passes once.")
    if counts and len(x.sizes) == 3:
        source, ours = call.either_map(x)
        if all(ours[axis] < 2 for axis in counts):
            factor = [counts.get(ours.index(side), 1) for side in (0, 1)]
            name = call.builder.add("upsample", call.name, source, factor=factor)
            return call.batch.like(call.map_result(name, ours), x)
    for axis, count in sorted(counts.items()):
        x = _repeated(call, x, axis, count)
    return call.batch.like(x, call.x)


def _repeated(call: Call, x: Tensor, axis: int, count: int) -> Tensor:
    """The copies of a run follow it. A run is what one step of the axis before passes over."""
    (_, width, channels), run = call.builder.shapes[x.name], x.positions.size
    if earlier := [each for each in range(axis) if x.sizes[each] > 1]:
        run = abs(int(np.diff(x.positions, axis=earlier[-1]).flat[0]))
    if run == width * channels != channels:
        source, factor = x.name, (count, 1)
    else:
        source, factor = call.shaped(x, moves.as_pixels(call.builder, x.name, run)), (1, count)
    outer, inner = np.divmod(x.positions, run)
    copies = np.arange(count, dtype=np.int32).reshape(-1, *[1] * (len(x.sizes) - axis - 1))
    name = call.builder.add("upsample", call.name, source, factor=factor)
    return Tensor(name, (outer * count + copies) * run + inner)


def _factors(call: Call, early: bool) -> dict[int, float]:
    """By ONNX's axis."""
    before = call.shape
    axes = call.options.pop("axes", range(len(before)))
    scales = np.ravel(call.constant(1 if early else 2, "scales", []))
    if (policy := call.options.pop("keep_aspect_ratio_policy", "stretch")) != "stretch":
        raise Unsupported(f"keep_aspect_ratio_policy={policy!r} is not supported.")
    if not scales.size:
        scales = call.constant(3) / np.take(before, axes)
    return dict(zip(axes, scales.tolist(), strict=True))


def _picked(given: int, times: float, place: str, rounding: str) -> slice:
    """The pixels that shrinking keeps."""
    made = floor(given * times)
    if place in _PLACES and made > 1 and _are_whole(np.array(given * times)):
        kept = [_ROUNDINGS[rounding](_PLACES[place](i, given, made)) for i in range(made)]
        if len(steps := set(np.diff(kept).tolist())) == 1:
            return slice(kept[0], kept[-1] + 1, *steps)
    raise Unsupported(f"it resizes by {times:g}, which does not keep evenly spaced pixels.")


def _check_repeats(given: int, times: float, place: str, rounding: str) -> None:
    if times < 1 or times % 1 or given * times > MAX_MAP_VALUES:
        raise Unsupported(f"it resizes by {times:g}, but only whole factors are supported.")
    made = given * int(times)
    # The first and last copy of each pixel decide, since the places only rise.
    for index in (*range(0, made, int(times)), *range(int(times) - 1, made, int(times))):
        nearest = place in _PLACES and _ROUNDINGS[rounding](_PLACES[place](index, given, made))
        if place not in _PLACES or min(max(nearest, 0), given - 1) != index // times:
            raise Unsupported(
                f"{place} with nearest_mode={rounding!r} does not repeat each pixel evenly. Use "
                "asymmetric with floor, as PyTorch's mode='nearest' does."
            )
