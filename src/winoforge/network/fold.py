"""Merging neighbouring operations, wherever that leaves the result as it was.

Each decision rests on the graph's structure and never on a size or a trained value, so that every
candidate of a search has the same nodes.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from winoforge.ir.bundle import Arrays
from winoforge.ir.node import WEIGHTED, Node

_RECTIFIERS = ("none", "relu", "relu6")  # each one absorbs those before it


@dataclass(eq=False)
class Draft:
    """A node that may yet take in a neighbour, or go into one."""

    node: Node
    arrays: Arrays = field(default_factory=dict)  # empty when only the structure is lowered
    origin: Literal["batch_norm", "rescale", "zero_pad", "other"] = "other"
    reshaped: bool = False  # a reshape stands between it and its first input
    padded: bool = False  # its window has padding, at least at some sizes
    shifts: bool = True  # a rescale that does not keep zero at zero
    uniform: bool = False  # a rescale that treats all channels alike

    def change(self, **fields: Any) -> None:
        self.node = self.node.model_copy(update=fields)


def fold(drafts: Iterable[Draft]) -> list[Draft]:
    graph = _Graph(drafts)
    for rules in (
        (_affine_into_producer, _rectifier_into_producer),
        (_padding_into_readers,),
        (_rescale_into_readers,),
    ):
        for draft in list(graph.drafts.values()):
            if any(rule(graph, draft) for rule in rules):
                graph.bypass(draft)
    return list(graph.drafts.values())


class _Graph:
    def __init__(self, drafts: Iterable[Draft]) -> None:
        self.drafts = {draft.node.name: draft for draft in drafts}
        self.readers: dict[str, list[Draft]] = defaultdict(list)
        for draft in self.drafts.values():
            for name in draft.node.inputs:
                self.readers[name].append(draft)

    def private_producer(self, draft: Draft) -> Draft | None:
        """What feeds `draft` and nothing else."""
        source = draft.node.inputs[0]
        return self.drafts.get(source) if len(self.readers[source]) == 1 else None

    def bypass(self, draft: Draft) -> None:
        name, source = draft.node.name, draft.node.inputs[0]
        del self.drafts[name]
        self.readers[source].remove(draft)
        for reader in self.readers.pop(name, []):
            reader.change(inputs=tuple(source if i == name else i for i in reader.node.inputs))
            reader.reshaped |= draft.reshaped
            self.readers[source].append(reader)


def _affine_into_producer(graph: _Graph, draft: Draft) -> bool:
    if draft.origin not in ("batch_norm", "rescale") or (draft.reshaped and not draft.uniform):
        return False
    producer = graph.private_producer(draft)
    if producer is None or producer.node.op not in WEIGHTED or producer.node.activation != "none":
        return False
    producer.shifts |= draft.shifts
    producer.uniform &= draft.uniform
    if draft.arrays:
        scale, offset = _scale_and_offset(draft, producer.node.output_shape[2])
        weights = producer.arrays["weights"]
        by_filter = scale.reshape(weights.shape[2:]) if producer.node.op == "depthwise" else scale
        producer.arrays = {
            "weights": weights * by_filter,
            "bias": producer.arrays["bias"] * scale + offset,
        }
    return True


def _rectifier_into_producer(graph: _Graph, draft: Draft) -> bool:
    if draft.node.op != "lookup" or draft.node.activation not in _RECTIFIERS:
        return False
    producer = graph.private_producer(draft)
    # A rectifier never falls and keeps zero at zero, so it commutes with any maximum.
    while producer is not None and producer.node.op in ("max_pool", "global_max_pool"):
        producer = graph.private_producer(producer)
    if producer is None or producer.node.op not in (*WEIGHTED, "add"):
        return False
    both = (producer.node.activation, draft.node.activation)
    producer.change(activation=max(both, key=_RECTIFIERS.index))
    return True


def _padding_into_readers(graph: _Graph, draft: Draft) -> bool:
    readers = graph.readers[draft.node.name]
    if draft.origin != "zero_pad" or not readers or not all(map(_can_pad_with_zeros, readers)):
        return False
    for reader in readers:
        reader.padded = True
        reader.change(
            input_shapes=draft.node.input_shapes,
            padding=tuple(map(sum, zip(reader.node.padding, draft.node.padding, strict=True))),
            pad_with_zeros=reader.node.op not in WEIGHTED,
        )
    return True


def _can_pad_with_zeros(draft: Draft) -> bool:
    if draft.reshaped:
        return False
    if draft.node.op in ("max_pool", "avg_pool"):
        return draft.node.pad_with_zeros or not draft.padded
    return draft.node.op in WEIGHTED


def _rescale_into_readers(graph: _Graph, draft: Draft) -> bool:
    readers = graph.readers[draft.node.name]
    if draft.origin != "rescale" or draft.node.activation != "none" or draft.padded or not readers:
        return False
    for reader in readers:
        # Padded cells would take the offset too, though they should stay zero.
        if reader.node.op not in WEIGHTED or (reader.padded and draft.shifts):
            return False
        if reader.reshaped and not draft.uniform:
            return False
    for reader in readers:
        reader.shifts |= draft.shifts
        reader.uniform &= draft.uniform
        if draft.arrays:
            scale, offset = _scale_and_offset(draft, reader.node.input_shape[2])
            weights = reader.arrays["weights"]
            added = weights.sum(axis=(0, 1), dtype=np.float64) * offset[:, None]
            by_filter = added.ravel() if reader.node.op == "depthwise" else added.sum(axis=0)
            reader.arrays = {
                "weights": weights * scale[:, None],
                "bias": reader.arrays["bias"] + by_filter,
            }
    return True


def _scale_and_offset(draft: Draft, channels: int) -> list[Any]:
    """`channels` differs from the draft's own only if it is uniform, so that repeating is right."""
    return [np.resize(draft.arrays[key], channels) for key in ("weights", "bias")]
