"""Every op, by the name that model definitions and stored networks give it."""

from winoforge.errors import WinoforgeError
from winoforge.ir.node import Node
from winoforge.ops.op import Computed, Op
from winoforge.table import Table

OPS: Table[type[Op]] = Table(
    "winoforge.ops",
    {
        "conv": "conv:Conv",
        "conv_transpose": "conv_transpose:ConvTranspose",
        "grouped_conv": "grouped_conv:GroupedConv",
        "depthwise": "depthwise:Depthwise",
        "dense": "dense:Dense",
        "batch_norm": "batch_norm:BatchNorm",
        "max_pool": "max_pool:MaxPool",
        "avg_pool": "avg_pool:AvgPool",
        "global_max_pool": "global_max_pool:GlobalMaxPool",
        "global_avg_pool": "global_avg_pool:GlobalAvgPool",
        "add": "add:Add",
        "multiply": "multiply:Multiply",
        "concat": "concat:Concat",
        "interleave": "interleave:Interleave",
        "crop": "crop:Crop",
        "upsample": "upsample:Upsample",
        "bilinear": "bilinear:Bilinear",
        "zero_pad": "zero_pad:ZeroPad",
        "reshape": "reshape:Reshape",
        "rescale": "rescale:Rescale",
        "requantize": "requantize:Requantize",
        "dropout": "dropout:Dropout",
        "activation": "activation:Activation",
        "lookup": "activation:Activation",  # the node of an activation that does not fold
        "prelu": "prelu:Prelu",
        "softmax": "softmax:Softmax",
        "outputs": "outputs:Outputs",
    },
)


def op_named(name: str) -> type[Op]:
    if name not in OPS:
        raise WinoforgeError(f"This winoforge has no op {name!r}. Upgrade winoforge.")
    return OPS[name]


def op_of(node: Node) -> type[Computed]:
    kind = op_named(node.op)
    if not issubclass(kind, Computed):
        raise WinoforgeError(f"layer {node.name!r}: {node.op} has no arithmetic of its own.")
    return kind
