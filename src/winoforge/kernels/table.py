"""Every kernel, by the name that a plan gives it under `algorithm`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

from winoforge.table import Table

if TYPE_CHECKING:
    from winoforge.kernels.kernel import Kernel


class _Line(NamedTuple):
    place: str
    ops: tuple[str, ...]  # those of which it builds some layers
    needs: str = ""  # if `hardware.algorithm` may name it: which layers it builds, as a sentence


_WEIGHTED = "It needs a convolution or a dense layer, in which filters share their inputs."
_POINTWISE = "It needs a 1x1 convolution of stride 1 with no padding."
_TILED = "Winograd needs a 3x3 convolution of stride 1."
_NARROW = "Its sums need three terms or more, and inputs and weights of at most 4 bits."
_SPLIT = "It needs a convolution of stride 1 that is larger than 3x3."
# An op's plainest kernel comes first, and the one whose weights take the most memory last.
_LISTED = {
    "direct": _Line("direct:Direct", ("conv", "dense"), _WEIGHTED),
    "pointwise": _Line("direct:Pointwise", ("conv",), _POINTWISE),
    "pairs": _Line("direct:Pairs", ("conv", "dense"), _WEIGHTED),
    "pointwise_pairs": _Line("direct:PointwisePairs", ("conv",), _POINTWISE),
    "pairs_packed": _Line("packed:PairsPacked", ("conv", "dense"), f"{_WEIGHTED} {_NARROW}"),
    "pointwise_pairs_packed": _Line(
        "packed:PointwisePairsPacked", ("conv",), f"{_POINTWISE} {_NARROW}"
    ),
    "winograd2": _Line("winograd:Winograd2", ("conv",), _TILED),
    "winograd2_pairs": _Line("winograd:Winograd2Pairs", ("conv",), _TILED),
    "winograd4": _Line("winograd:Winograd4", ("conv",), _TILED),
    "winograd4_pairs": _Line("winograd:Winograd4Pairs", ("conv",), _TILED),
    "split4": _Line("split:Split4", ("conv",), _SPLIT),
    "split4_pairs": _Line("split:Split4Pairs", ("conv",), _SPLIT),
    "grouped": _Line("grouped:Grouped", ("grouped_conv",)),
    "grouped_pairs": _Line("grouped:GroupedPairs", ("grouped_conv",)),
    "depthwise": _Line("depthwise:Depthwise", ("depthwise",)),
    "depthwise_packed": _Line("packed:DepthwisePacked", ("depthwise",)),
    "pool": _Line("pool:Pool", ("max_pool", "avg_pool")),
    "global_pool": _Line("global_pool:GlobalPool", ("global_max_pool", "global_avg_pool")),
    "lookup": _Line("lookup:Lookup", ("lookup",)),
    "add": _Line("add:Add", ("add",)),
    "concat": _Line("concat:Concat", ("concat", "outputs")),
    "interleave": _Line("concat:Interleave", ("interleave",)),
    "multiply": _Line("multiply:Multiply", ("multiply",)),
    "crop": _Line("crop:Crop", ("crop",)),
    "upsample": _Line("upsample:Upsample", ("upsample",)),
    "bilinear": _Line("bilinear:Bilinear", ("bilinear",)),
    "fused": _Line("fused:Fused", ()),  # never chosen: the layer before it hands it over
}

KERNELS: "Table[type[Kernel]]" = Table(
    "winoforge.kernels", {name: line.place for name, line in _LISTED.items()}
)
NEEDS = {name: line.needs for name, line in _LISTED.items() if line.needs}


def kernels_for(ops: Iterable[str]) -> list[str]:
    wanted = set(ops)
    return [name for name, line in _LISTED.items() if wanted.intersection(line.ops)]
