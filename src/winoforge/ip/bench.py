"""The IP's self-checking bench, with its vectors inside it."""

from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from winoforge.ip.sources import literal
from winoforge.pipeline.layout import Pipeline, Port
from winoforge.render import render

_MOST_IMAGES, _FEWEST_IMAGES = 8, 3
# Every beat is a line for the user's simulator to compile, so large images are fewer.
_AFFORDABLE_BEATS = 10_000
_ROW_BYTES = 128  # of any weights, in a line


def write_bench(
    folder: Path,
    name: str,
    pipeline: Pipeline,
    inputs: NDArray[Any],
    expected: NDArray[Any],
    weights: bytes = b"",
) -> None:
    """Takes images from both ends of the vectors: the first are real, and the last extreme."""
    given, made = pipeline.input, pipeline.output
    beats = sum(port.values // port.lanes for port in (given, made))
    count = min(max(_AFFORDABLE_BEATS // beats, _FEWEST_IMAGES), _MOST_IMAGES, len(inputs))
    chosen = [*range(count - count // 2), *range(-(count // 2), 0)]
    render(
        "ip/tb.sv.j2",
        folder / f"{name}_tb.sv",
        name=name,
        input=given,
        output=made,
        images=count,
        patience=min(4 * (pipeline.serial_cycles + beats) + 10_000, 2**31 - 2),
        inputs=_beats(inputs[chosen], given),
        expected=_beats(expected[chosen], made),
        weight_bytes=len(weights),
        weights=[
            literal(int.from_bytes(weights[start : start + _ROW_BYTES], "little"), 8 * _ROW_BYTES)
            for start in range(0, len(weights), _ROW_BYTES)
        ],
        row_bytes=_ROW_BYTES,
    )


def _beats(values: NDArray[Any], port: Port) -> list[str]:
    rows = values.astype(f"<i{port.field_bits // 8}").reshape(-1, port.lanes)
    return [literal(int.from_bytes(row.tobytes(), "little"), port.bits) for row in rows]
