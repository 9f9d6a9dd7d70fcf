"""ONNX's Resize and Upsample, where they interpolate linearly or repeat each pixel."""

from collections.abc import Callable
from fractions import Fraction
from math import ceil, floor
from typing import Any

import numpy as np

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.onnx_call import Call
from winoforge.frontends.onnx_tensor import Tensor
from winoforge.network.check import MAX_MAP_VALUES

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
_FOR_OTHER_MODES = ("antialias", "cubic_coeff_a", "exclude_outside", "extrapolation_value")


def resize(call: Call) -> Tensor:
    if (mode := call.options.pop("mode", "nearest")) not in ("nearest", "linear", "bilinear"):
        raise Unsupported(f"mode={mode!r} is not supported. Use nearest or linear.")
    for option in _FOR_OTHER_MODES:
        call.options.pop(option, None)
    early = call.op == "Upsample" or call.opset < 11
    place = call.options.pop(
        "coordinate_transformation_mode", "asymmetric" if early else "half_pixel"
    )
    rounding = call.options.pop("nearest_mode", "floor" if early else "round_prefer_floor")
    source, ours = call.either_map(call.x)
    factor = [1.0, 1.0]
    for axis, times in _factors(call, early).items():
        if times != 1:
            own = call.axis(axis)
            if ours[own] == 2:
                raise Unsupported("resizing the channels is not supported.")
            if mode == "nearest":
                _check_repeats(call.x.sizes[own], times, place, rounding)
            factor[ours[own]] = times
    if mode == "nearest":
        return call.map_result(call.builder.add("upsample", call.name, source, factor=factor), ours)
    return call.map_result(_linear(call, source, factor, place), ours)


def _linear(call: Call, source: str, factor: list[float], place: str) -> str:
    if place not in _PLACES or place == "tf_half_pixel_for_nn":
        raise Unsupported(f"coordinate_transformation_mode={place!r} is not supported.")
    made = np.multiply(call.builder.shapes[source][:2], factor)
    if min(factor) < 1 or not np.allclose(made, np.rint(made), 0, 1e-9):
        raise Unsupported(
            f"it resizes by {factor[0]:g} and {factor[1]:g}, but only upsampling to a whole number "
            "of pixels is supported."
        )
    own: dict[str, Any] = (
        {"size": np.rint(made).tolist()} if np.mod(factor, 1).any() else {"factor": factor}
    )
    grid = "half_pixel" if "half_pixel" in place else place
    return call.builder.add("bilinear", call.name, source, grid=grid, **own)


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
