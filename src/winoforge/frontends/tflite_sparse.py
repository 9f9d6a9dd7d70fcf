"""The weights of a pruned TensorFlow Lite file, which stores only some blocks of them.

The axes, and then the axes within a block, are walked in a stated order. Each level either holds
every index, or lists its indices as a compressed sparse row matrix does.
"""

from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

_VECTORS = {
    tflite.SparseIndexVector.Int32Vector: tflite.Int32Vector,
    tflite.SparseIndexVector.Uint16Vector: tflite.Uint16Vector,
    tflite.SparseIndexVector.Uint8Vector: tflite.Uint8Vector,
}


def densified(values: NDArray[Any], shape: tuple[int, ...], layout: Any, zero: Any) -> NDArray[Any]:
    """`layout` is the schema's SparsityParameters, and `zero` what fills the rest."""
    order = layout.TraversalOrderAsNumpy().tolist()
    blocked = [layout.BlockMap(number) for number in range(layout.BlockMapLength())]
    indices: dict[int, NDArray[Any]] = {}  # by axis, of every entry so far
    count = 1
    for level, axis in enumerate(order):
        stored = layout.DimMetadata(level)
        if stored.Format() == tflite.DimensionType.DENSE:
            if count * stored.DenseSize() > np.prod(shape):
                raise ValueError("more entries than the tensor holds")
            repeats, own = stored.DenseSize(), np.tile(np.arange(stored.DenseSize()), count)
        else:
            repeats = np.diff(_vector(stored.ArraySegmentsType(), stored.ArraySegments()))
            own = _vector(stored.ArrayIndicesType(), stored.ArrayIndices())
            if repeats.sum() != len(own):
                raise ValueError("the segments do not cover the indices")
        indices = {key: each.repeat(repeats) for key, each in indices.items()} | {axis: own}
        count = len(own)
    for inner, axis in enumerate(blocked, start=len(shape)):
        size = layout.DimMetadata(order.index(inner)).DenseSize()
        indices[axis] = indices[axis] * size + indices[inner]
    dense = np.full(shape, zero, values.dtype)
    dense[tuple(indices[axis] for axis in range(len(shape)))] = values
    return dense


def _vector(kind: int, table: Any) -> NDArray[np.int64]:
    vector = _VECTORS[kind]()
    vector.Init(table.Bytes, table.Pos)
    return np.asarray(vector.ValuesAsNumpy() if vector.ValuesLength() else [], np.int64)
