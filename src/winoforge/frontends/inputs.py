"""The one input that a trained model has, and its sizes."""

from collections.abc import Sequence
from typing import Any

from winoforge.errors import WinoforgeError
from winoforge.ops.op import refusal


def only(what: str, items: Sequence[Any], names: Sequence[str]) -> Any:
    if len(items) != 1:
        raise WinoforgeError(
            f"has {len(items)} {what}s ({', '.join(map(repr, names))}), but exactly one is "
            f"supported. Save a model with a single {what}."
        )
    return items[0]


def fixed_sizes(name: str, sizes: Sequence[int | None], given: Sequence[int]) -> list[int]:
    """`sizes` are the file's, without the batch. `given` is the key that fills the open ones."""
    is_open = [size is None or size < 1 for size in sizes]
    shown = ", ".join("?" if o else str(size) for size, o in zip(sizes, is_open, strict=True))
    if given and not any(is_open):
        raise WinoforgeError(
            f"input_size: the model's input is fixed at [{shown}] already. Remove the key."
        )
    if len(given) != sum(is_open):
        raise refusal(
            name,
            f"the input shape [{shown}] is not fixed. Give a size for each ? in project.yaml, as "
            f"in `input_size: {[96] * sum(is_open)}`.",
        )
    left = iter(given)
    return [
        next(left) if o or not size else int(size) for size, o in zip(sizes, is_open, strict=True)
    ]
