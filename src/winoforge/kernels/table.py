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


_TILED = "Winograd needs a 3x3 convolution of stride 1."
# An op's plainest kernel comes first.
_LISTED = {
    "direct": _Line("direct:Direct", ("conv", "dense"), "It builds any layer with weights."),
    "winograd2": _Line("winograd:Winograd2", ("conv",), _TILED),
    "winograd4": _Line("winograd:Winograd4", ("conv",), _TILED),
    "depthwise": _Line("depthwise:Depthwise", ("depthwise",)),
    "pool": _Line("pool:Pool", ("max_pool", "avg_pool")),
    "global_pool": _Line("global_pool:GlobalPool", ("global_max_pool", "global_avg_pool")),
    "lookup": _Line("lookup:Lookup", ("lookup",)),
    "add": _Line("add:Add", ("add",)),
    "concat": _Line("concat:Concat", ("concat", "outputs")),
    "upsample": _Line("upsample:Upsample", ("upsample",)),
    "fused": _Line("fused:Fused", ()),  # never chosen: the layer before it hands it over
}

KERNELS: "Table[type[Kernel]]" = Table(
    "winoforge.kernels", {name: line.place for name, line in _LISTED.items()}
)
NEEDS = {name: line.needs for name, line in _LISTED.items() if line.needs}


def kernels_for(ops: Iterable[str]) -> list[str]:
    wanted = set(ops)
    return [name for name, line in _LISTED.items() if wanted.intersection(line.ops)]
