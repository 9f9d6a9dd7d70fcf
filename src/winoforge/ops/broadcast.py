"""Inputs of size 1 on an axis, which an add or a product repeats to the others' size."""

from collections.abc import Sequence

from winoforge.ir.geometry import Shape
from winoforge.ops.draft import Draft
from winoforge.ops.op import Channels, Computed, Width
from winoforge.ops.upsample import Upsample


class Broadcasting(Computed):
    """The repeating is done by `upsample` nodes, so the op's own nodes see equal shapes."""

    joins = True
    takes_rectifier = True

    def output_shape(self, inputs: Sequence[Shape]) -> Shape:
        height, width, channels = shape = [max(sizes) for sizes in zip(*inputs, strict=True)]
        if any(size not in (1, shape[axis]) for each in inputs for axis, size in enumerate(each)):
            raise self.refusal(
                f"its inputs must have the same shape, or a size of 1 where they differ, but they "
                f"are {inputs}."
            )
        return height, width, channels

    def width(self) -> Width:
        return "kept"

    def inherited_channels(
        self, inputs: Sequence[Channels], before: Sequence[Shape], after: Sequence[Shape]
    ) -> Channels | None:
        return max(inputs, key=len)

    def in_pairs(self, draft: Draft) -> list[Draft]:
        """Nodes that join two maps each. Inputs that need no repeating come first."""
        node, shape = draft.node, draft.node.output_shape
        drafts: list[Draft] = []
        whole = []
        given = zip(node.inputs, node.input_shapes, strict=True)
        for source, own in sorted(given, key=lambda each: each[1] != shape):
            steps = _repeated(draft, source, own)
            drafts += steps
            whole.append(steps[-1].node.name if steps else source)
        total = whole[0]
        for number, other in enumerate(whole[1:], start=1):
            part = "" if number == len(whole) - 1 else f"part{number}"
            drafts.append(draft.part(part, node.op, (total, other), (shape, shape), shape))
            total = drafts[-1].node.name
        return drafts


def _repeated(whole: Draft, source: str, given: Shape) -> list[Draft]:
    height, width, channels = whole.node.output_shape
    steps = []
    if given[:2] != (height, width):
        steps.append(("spread", given, (height, width, given[2])))
    if given[2] != channels:  # each pixel is seen as a row of one value
        steps.append(("fill", (height * width, 1, 1), (height * width, channels, 1)))
    drafts = []
    for part, before, after in steps:
        drafts.append(whole.part(part, Upsample.key(), (source,), (before,), after))
        source = drafts[-1].node.name
    return drafts
