"""Where a model's graph ends: at its own outputs, or at the tensors that `outputs` names.

A front end converts each step through `attempt`. A step that we do not build then gives an
`Unbuilt` in place of a tensor, as does every step after it. Only `chosen` refuses, and only if an
output needs such a step. So any model can be cut before the steps that we lack.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from json import dumps
from typing import Any, TypeVar

from winoforge.config.complaints import suggestion
from winoforge.errors import WinoforgeError
from winoforge.frontends.builder import Unsupported

Value = TypeVar("Value")

_MOST_LISTED = 16  # of a file's tensors, where a name is not among them


@dataclass(frozen=True)
class Unbuilt:
    error: WinoforgeError  # of the first step that was refused on the way here
    last: tuple[str, ...]  # the tensors that were built, and that it would be made from


def attempt(tensors: Sequence[tuple[str, Any]], convert: Callable[[], Value]) -> Value | Unbuilt:
    """`tensors` are the step's operands, less its constants, with their names in the file."""
    errors = [value.error for _, value in tensors if isinstance(value, Unbuilt)]
    if not errors:
        try:
            return convert()
        except WinoforgeError as error:
            if not isinstance(error.__cause__, Unsupported):  # damaged, or over a limit
                raise
            errors.append(error)
    last = (
        each
        for name, value in tensors
        for each in (value.last if isinstance(value, Unbuilt) else [name])
    )
    return Unbuilt(errors[0], tuple(dict.fromkeys(last)))


def chosen(
    tensors: Mapping[str, Value | Unbuilt], names: Sequence[str], idle: Callable[[Value], bool]
) -> dict[str, Value]:
    """The outputs of these names, from all the file's tensors. No cut is offered at `idle` ones."""
    for name in names:
        if name not in tensors:
            known = list(tensors)[-_MOST_LISTED:]
            near = suggestion(name, list(tensors)) if len(tensors) <= _MOST_LISTED else ""
            raise WinoforgeError(
                f"outputs: the model computes no tensor {name!r}. "
                + (near or f"Its last are {', '.join(known)}.")
            )
    wanted = [(name, tensors[name]) for name in names]
    found = attempt(wanted, lambda: {n: v for n, v in wanted if not isinstance(v, Unbuilt)})
    if not isinstance(found, Unbuilt):
        return found
    advice = ""
    built = ((name, tensors[name]) for name in found.last)
    if last := [name for name, x in built if not isinstance(x, Unbuilt) and not idle(x)]:
        advice = (
            f"\nThe last tensors that can be built are {', '.join(map(repr, last))}. To cut "
            "the model there, and do the rest on the host, put this in project.yaml:\n"
            f"  outputs: {dumps(last, ensure_ascii=False)}"
        )
    raise WinoforgeError(f"{found.error}{advice}") from found.error.__cause__
