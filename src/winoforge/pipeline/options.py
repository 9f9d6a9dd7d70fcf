"""Every way in which the kernels can build a layer."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from math import gcd, isqrt, prod

from winoforge.ir.integer import IntLayer
from winoforge.pipeline.design import Algorithm, Design, Unroll
from winoforge.pipeline.stages import WINDOWED, Stages, ceil_div
from winoforge.pipeline.winograd import WINOGRAD

MAX_PIXELS = 16  # in one beat or step; beyond this the rotators cost more than they give
MAX_BEAT_BITS = 4096  # the widest AXI-Stream that Vivado takes
MAX_BANKS = 256  # of one line buffer

_ALGORITHMS: dict[str, Algorithm] = {
    "conv": "direct",
    "dense": "direct",
    "depthwise": "depthwise",
    "max_pool": "pool",
    "avg_pool": "pool",
    "global_max_pool": "global_pool",
    "global_avg_pool": "global_pool",
    "lookup": "lookup",
    "add": "add",
    "concat": "concat",
}


@cache
def divisors(number: int) -> tuple[int, ...]:
    small = [factor for factor in range(1, isqrt(number) + 1) if number % factor == 0]
    return tuple(sorted({*small, *(number // factor for factor in small)}))


def algorithms(layer: IntLayer) -> tuple[Algorithm, ...]:
    """The plain one first."""
    if layer.op == "conv" and layer.kernel == (3, 3) and layer.stride == (1, 1):
        return ("direct", "winograd2", "winograd4")
    return (_ALGORITHMS[layer.op],)


def datapaths(layer: IntLayer, algorithm: Algorithm, fused_pool: bool = False) -> Iterator[Stages]:
    """The choices for the arithmetic stage. `complete` then sizes the stages around it."""
    for unroll in _arithmetic_unrolls(layer, algorithm):
        yield Stages(layer, algorithm, unroll, fused_pool)


def complete(datapath: Stages, pace: int) -> Stages | None:
    """The narrowest stages around `datapath` that take at most `pace` cycles an image."""
    if datapath.algorithm in WINOGRAD:
        found = _first_in_pace(datapath, _output_transforms(datapath), pace, "output_transform")
        found = found and _first_in_pace(found, _rasters(found), pace, "raster")
        found = found and _first_in_pace(found, _tile_windows(found), pace, "window", "write")
    elif datapath.algorithm in WINDOWED:
        writes = _writes(datapath, datapath.unroll.channels)
        found = _first_in_pace(datapath, writes, pace, "write")
    else:
        found = datapath
    return found if found and found.cycles <= pace and _buildable(found) else None


def designs(
    layer: IntLayer, algorithm: Algorithm | None = None, fused_pool: bool = False
) -> list[Design]:
    """A layer's designs, with the least buffer that works and ports as wide as the stages."""
    found: dict[tuple[Algorithm, Unroll], Stages] = {}
    for chosen in (algorithm,) if algorithm else algorithms(layer):
        for datapath in datapaths(layer, chosen, fused_pool and chosen in WINOGRAD):
            for slack in (1, 2, 4, prod(layer.input_shape) * prod(layer.output_shape)):
                if stages := complete(datapath, datapath.compute_steps * slack):
                    found[chosen, stages.unroll] = stages
    return [to_design("dut", stages) for stages in found.values()]


def to_design(identifier: str, stages: Stages) -> Design:
    windowed = stages.algorithm in WINDOWED
    return Design(
        id=identifier,
        layer=stages.layer,
        algorithm=stages.algorithm,
        unroll=stages.unroll,
        fused_pool=stages.fused_pool,
        buffer_rows=stages.window.extent[0] if windowed else 0,
        input_lanes=(stages.input_lanes,) * len(stages.layer.inputs),
        output_lanes=stages.output_lanes,
    )


def column_banks(stages: Stages) -> int:
    """A step reads each bank at most once, and a beat fills whole banks."""
    window, written = stages.window, stages.unroll.write_pixels
    span = (window.pixels - 1) * window.stride[1] + window.taps[1]
    return ceil_div(span, written) * written


def _buildable(stages: Stages) -> bool:
    layer = stages.layer
    widest = max(
        stages.input_lanes * layer.input_format.field_bits,
        stages.output_lanes * layer.output_format.field_bits,
    )
    if widest > MAX_BEAT_BITS:
        return False
    return (
        stages.algorithm not in WINDOWED
        or stages.window.taps[0] * column_banks(stages) <= MAX_BANKS
    )


def _arithmetic_unrolls(layer: IntLayer, algorithm: Algorithm) -> Iterator[Unroll]:
    channels, filters = layer.input_shape[2], layer.output_shape[2]
    if algorithm in WINOGRAD:
        size = WINOGRAD[algorithm].size
        groups = sorted({*divisors(size), *(size * rows for rows in divisors(size))})
        for elements, inner, outer in product(groups, divisors(channels), divisors(filters)):
            yield Unroll(elements=elements, channels=inner, filters=outer)
    elif algorithm in WINDOWED:
        outers = divisors(filters) if algorithm == "direct" else (filters // channels,)
        taps = product(divisors(layer.kernel[0]), divisors(layer.kernel[1]))
        for (rows, columns), inner, outer in product(taps, divisors(channels), outers):
            whole_pixel = outer == filters if algorithm == "direct" else inner == channels
            for pixels in _pixel_groups(layer.output_shape[1], whole_pixel):
                yield Unroll(inner, outer, rows, columns, pixels)
    else:
        whole = {
            "global_pool": channels,
            "concat": gcd(*(shape[2] for shape in layer.input_shapes)),
        }.get(algorithm, prod(layer.output_shape))
        yield from (Unroll(channels=lanes) for lanes in divisors(whole))


def _pixel_groups(width: int, whole_pixel: bool) -> list[int]:
    return [pixels for pixels in divisors(width) if pixels <= MAX_PIXELS] if whole_pixel else [1]


def _first_in_pace(
    stages: Stages, unrolls: Iterable[Unroll], pace: int, *names: str
) -> Stages | None:
    for unroll in unrolls:
        candidate = replace(stages, unroll=unroll)
        steps = candidate.steps
        if all(steps[name] <= pace for name in names):
            return candidate
    return None


def _nested(first: int, second: int) -> bool:
    """A regroup stage needs one side's group to be a whole number of the other's."""
    return first % second == 0 or second % first == 0


def _writes(stages: Stages, lanes: int) -> Iterator[Unroll]:
    _, width, channels = stages.layer.input_shape
    for pixels in _pixel_groups(width, lanes == channels):
        yield replace(stages.unroll, write_pixels=pixels)


def _transform_sizes(stages: Stages, lanes: Iterable[int]) -> list[tuple[int, int]]:
    """(lanes, lines a step), the cheapest first. A lane costs more, having its own transposer."""
    size = stages.winograd.size
    lines = [count for count in divisors(size) if _nested(count * size, stages.unroll.elements)]
    return sorted(product(lanes, lines), key=lambda pair: (pair[0] * pair[1], pair[0]))


def _output_transforms(stages: Stages) -> Iterator[Unroll]:
    for filters, rows in _transform_sizes(stages, divisors(stages.unroll.filters)):
        yield replace(stages.unroll, output_filters=filters, output_rows=rows)


def _rasters(stages: Stages) -> Iterator[Unroll]:
    total = stages.layer.output_shape[2]
    for filters in divisors(total):
        if filters % stages.unroll.output_filters == 0:
            width = gcd(stages.output_tile, stages.output_map[1])
            for pixels in _pixel_groups(width, filters == total):
                yield replace(stages.unroll, raster_filters=filters, pixels=pixels)


def _tile_windows(stages: Stages) -> Iterator[Unroll]:
    total = stages.layer.input_shape[2]
    lanes = [count for count in divisors(total) if _nested(count, stages.unroll.channels)]
    for channels, columns in _transform_sizes(stages, lanes):
        for unroll in _writes(stages, channels):
            yield replace(unroll, input_channels=channels, input_columns=columns)
