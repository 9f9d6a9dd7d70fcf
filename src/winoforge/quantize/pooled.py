"""The scale of tensors that end in an average, chosen by what rounding really does to it.

An average's step is tied to its input's, though it is far smaller than that input's peaks. Clipping
a peak costs it little, and often nothing where a ReLU follows. No one tensor's values show that.
"""

from collections.abc import Mapping

import numpy as np

from winoforge.ir.integer import Format
from winoforge.ir.node import batch_size
from winoforge.network.evaluate import run_node
from winoforge.ops.op import Floats
from winoforge.ops.table import op_of
from winoforge.quantize.calibration import Calibration, float_tensors
from winoforge.quantize.ties import Group, final_averages
from winoforge.runtime.coding import Coding

_FRACTIONS = np.geomspace(1, 1 / 3, 10)
_IMAGES = 256  # at most; large images make do with fewer
_BATCHES = 16
_FEWEST_IMAGES = 64  # fewer would show too little of the peaks that are to be clipped


def refined_scale(
    calibration: Calibration,
    group: Group,
    formats: Mapping[str, Format],
    gains: Mapping[str, int],
    scale: float,
) -> float:
    """`scale` or a finer one. It is unchanged unless only averages of many cells are read.

    A tensor's own step is the group's divided by its gain.
    """
    network = calibration.network
    read, size = final_averages(network.nodes, group), batch_size(network.nodes)
    inner = [n for n in network.nodes if n.name in group and op_of(n).ties() != "nothing"]
    samples = calibration.samples[: min(_IMAGES, max(_BATCHES * size, _FEWEST_IMAGES))]
    if not read or len(samples) < _FEWEST_IMAGES:
        return scale

    def rounded(x: Floats, step: float, form: Format) -> Floats:
        steps = np.rint(x / step).clip(form.low - form.zero_point, form.high - form.zero_point)
        return np.asarray(steps * step, np.float32)

    host = Coding(1, 0, 16, calibration.gains, calibration.offsets)
    entering = set(group) - {node.name for node in inner}
    errors = np.zeros(len(_FRACTIONS))
    for x in samples.batches(size):
        exact = {name: t for name, t in float_tensors(network, host.levelled(x)) if name in group}
        for number, step in enumerate((scale * _FRACTIONS).tolist()):
            got = {name: rounded(exact[name], step, formats[name]) for name in entering}
            for node in inner:
                result = run_node(node, {}, [got[name] for name in node.inputs])
                got[node.name] = rounded(result, step / gains[node.name], formats[node.name])
            errors[number] += sum(np.square(got[n.name] - exact[n.name]).sum() for n in read)
    return float(scale * _FRACTIONS[errors.argmin()])
