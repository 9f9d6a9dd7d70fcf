"""Merging neighbouring operations, wherever that leaves the result as it was.

Each decision rests on the graph's structure and never on a size or a trained value, so that every
candidate of a search has the same nodes.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from winoforge.ir.node import INPUT
from winoforge.ops.draft import Draft
from winoforge.ops.functions import RECTIFIERS
from winoforge.ops.table import op_of
from winoforge.ops.weighted import weighted_op


def fold(drafts: Iterable[Draft]) -> list[Draft]:
    graph = _Graph(drafts)
    for rules in (
        (_affine_into_producer, _rectifier_into_producer, _grid_into_producer),
        (_padding_into_readers,),
        (_affine_into_readers,),
        (_grid_into_host,),
    ):
        for draft in list(graph.drafts.values()):
            if any(rule(graph, draft) for rule in rules):
                graph.bypass(draft)
    return [part for draft in graph.drafts.values() for part in op_of(draft.node).parts(draft)]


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
    if "affine into producer" not in draft.folds or (draft.reshaped and not draft.uniform):
        return False
    producer = graph.private_producer(draft)
    kind = weighted_op(producer.node) if producer else None
    if producer is None or kind is None or producer.node.activation != "none":
        return False
    if producer.node.stored.grid or draft.node.stored.grid:
        return False
    producer.shifts |= draft.shifts
    producer.uniform &= draft.uniform
    if draft.arrays:
        scale, offset = _scale_and_offset(draft, producer.node.output_shape[2])
        weights = producer.arrays["weights"]
        producer.arrays = {
            "weights": weights * kind.by_filter(scale, weights),
            "bias": producer.arrays["bias"] * scale + offset,
        }
    return True


def _rectifier_into_producer(graph: _Graph, draft: Draft) -> bool:
    if "rectifier into producer" not in draft.folds:
        return False
    producer = _before_selections(graph, draft)
    if producer is None or not op_of(producer.node).takes_rectifier or producer.node.stored.rounds:
        return False
    both = (producer.node.activation, draft.node.activation)
    producer.change(activation=max(both, key=RECTIFIERS.index))
    return True


def _before_selections(graph: _Graph, draft: Draft) -> Draft | None:
    """A function that never falls and keeps zero at zero may come before a selection."""
    producer = graph.private_producer(draft)
    while producer and op_of(producer.node).selects and len(producer.node.inputs) == 1:
        producer = graph.private_producer(producer)
    return producer


def _grid_into_producer(graph: _Graph, draft: Draft) -> bool:
    grid = draft.node.stored.grid
    if "grid into producer" not in draft.folds or grid is None:
        return False
    sign = grid.rounding == "sign"
    producer = graph.private_producer(draft) if sign else _before_selections(graph, draft)
    if producer is None:
        return False
    node, kind = producer.node, op_of(producer.node)
    if earlier := node.stored.grid:
        if grid.rounds or earlier.rounds:
            return False
        least, most = (round(end / grid.step) for end in earlier.range)
        grid = grid.model_copy(
            update={"least": max(grid.least, least), "most": min(grid.most, most)}
        )
    if sign:  # a shift can give zero, unless each sum is of one product
        able = kind.terms(node) == 1 and not node.stored.weights and node.activation == "none"
    elif grid.rounds:
        able = weighted_op(node) is not None
    else:
        able = kind.ties() != "format"
    if able:
        producer.change(stored=node.stored.model_copy(update={"grid": grid}))
    return able


def _grid_into_host(graph: _Graph, draft: Draft) -> bool:
    """The host rounds to nearest, and clips only to the ends of a format."""
    grid, readers = draft.node.stored.grid, graph.readers[draft.node.name]
    if "grid into producer" not in draft.folds or grid is None or graph.readers[INPUT] != [draft]:
        return False
    full = grid.rounding == "nearest" and grid.most - grid.least + 1 == 1 << grid.bits
    if not readers or draft.node.activation != "none" or draft.padded or (grid.rounds and not full):
        return False
    for reader in readers:
        reader.change(stored=reader.node.stored.model_copy(update={"input_grid": grid}))
    return True


def _padding_into_readers(graph: _Graph, draft: Draft) -> bool:
    readers = graph.readers[draft.node.name]
    if "padding into readers" not in draft.folds or not readers:
        return False
    changes = [None if each.reshaped else op_of(each.node).zero_padded(each) for each in readers]
    if None in changes:
        return False
    for reader, change in zip(readers, changes, strict=True):
        reader.padded = True
        reader.change(
            input_shapes=draft.node.input_shapes,
            padding=tuple(map(sum, zip(reader.node.padding, draft.node.padding, strict=True))),
            **change or {},
        )
    return True


def _affine_into_readers(graph: _Graph, draft: Draft) -> bool:
    readers = graph.readers[draft.node.name]
    if "affine into readers" not in draft.folds or not readers:
        return False
    if draft.node.activation != "none" or draft.padded or draft.node.stored.grid:
        return False
    if any(reader.node.stored.whole for reader in readers):
        return False
    kinds = []
    for reader in readers:
        kind = weighted_op(reader.node)
        # Padded cells would take the offset too, though they should stay zero.
        if not kind or (reader.padded and draft.shifts) or (reader.reshaped and not draft.uniform):
            return False
        kinds.append(kind)
    for reader, kind in zip(readers, kinds, strict=True):
        reader.shifts |= draft.shifts
        reader.uniform &= draft.uniform
        if draft.arrays:
            scale, offset = _scale_and_offset(draft, reader.node.input_shape[2])
            weights = reader.arrays["weights"]
            added = weights.sum(axis=(0, 1), dtype=np.float64) * offset[:, None]
            reader.arrays = {
                "weights": weights * scale[:, None],
                "bias": reader.arrays["bias"] + kind.reduced(reader.node, added, np.add),
            }
    return True


def _scale_and_offset(draft: Draft, channels: int) -> list[Any]:
    """`channels` differs from the draft's own only if it is uniform, so that repeating is right."""
    return [np.resize(draft.arrays[key], channels) for key in ("weights", "bias")]
