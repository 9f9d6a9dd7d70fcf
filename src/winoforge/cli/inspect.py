"""`winoforge inspect`: characterises a network without training it."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from winoforge.config.training import Preset
from winoforge.ops.table import OPS

if TYPE_CHECKING:
    from rich.console import Console

    from winoforge.search.characterise import Characterisation


_UNLIMITED_COLUMNS = 1000  # in a pipe or a file, nothing needs to be wrapped


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser]) -> None:
    parser = commands.add_parser(
        "inspect",
        help="characterise a network without training it",
        description="Each layer's size, reuse and Suitability Score, and the ladder of a search.",
    )
    parser.add_argument(
        "model",
        metavar="MODEL",
        help="a name such as lenet5, or a .yaml, .keras, .h5, .onnx or .tflite file",
    )
    parser.add_argument(
        "--outputs",
        action="append",
        default=[],
        metavar="TENSOR",
        help="cut a trained model here, as `outputs` in project.yaml does; may be repeated",
    )
    parser.add_argument(
        "--input-size",
        nargs="+",
        type=int,
        default=[],
        metavar="SIZE",
        help="the sizes that a trained model leaves open, as `input_size` in project.yaml",
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of tables")
    parser.add_argument(
        "--bits",
        type=int,
        choices=range(4, 17),
        default=8,
        metavar="4..16",
        help="the width at which memory is counted (default: 8)",
    )
    parser.add_argument(
        "--weights",
        choices=get_args(Preset),
        default="balanced",
        metavar="PRESET",
        help="the weights of S: %(choices)s (default: balanced)",
    )
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from winoforge.frontends.load import load_model, model_path
    from winoforge.search.characterise import characterise

    path = model_path(Path(), arguments.model)
    model = load_model(path, outputs=arguments.outputs, input_size=arguments.input_size)
    facts = characterise(model, arguments.bits, arguments.weights)
    if arguments.json:
        print(json.dumps(facts.model_dump(exclude_none=True), indent=2))
        return 0
    from rich.console import Console

    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_COLUMNS
    _show_work(console, facts)
    _show_memory(console, facts)
    _show_weights(console, facts)
    _show_search(console, facts)
    return 0


def _show_work(console: Console, facts: Characterisation) -> None:
    rows = [
        (
            layer.name,
            layer.op,
            "x".join(map(str, layer.output_shape)),
            _count(layer.macs),
            f"{layer.input_reuse:,.0f}" if layer.input_reuse else "",
            f"{layer.width_to_depth:.2f}" if layer.output_shape[:2] != (1, 1) else "",
        )
        for layer in facts.layers
    ]
    rows.append(("total", "", "", _count(facts.ladder[0].macs), "", ""))
    title = f"Work, for an input of {'x'.join(map(str, facts.input_shape))}"
    _table(console, title, ["layer", "op"], ["output", "MACs", "reuse", "width/depth"], rows)


def _show_memory(console: Console, facts: Characterisation) -> None:
    rows = [
        (
            layer.name,
            _count(layer.parameters),
            _memory(layer.parameter_bytes),
            _memory(layer.feature_map_bytes),
        )
        for layer in facts.layers
        if not OPS[layer.op].in_place
    ]
    memory = sum(layer.parameter_bytes for layer in facts.layers)
    rows.append(("total", _count(facts.ladder[0].parameters), _memory(memory), ""))
    figures = ["parameters", "their memory", "feature map"]
    _table(console, f"Memory, at {facts.bits} bits a value", ["layer"], figures, rows)


def _show_weights(console: Console, facts: Characterisation) -> None:
    rows = [
        (layer.name, f"{w.sparsity:.1%}", f"{w.near_zero:.1%}", f"{w.min:.3g}", f"{w.max:.3g}")
        for layer in facts.layers
        if (w := layer.weights)
    ]
    figures = ["zero", f"zero at {facts.bits} bits", "min", "max"]
    _table(console, "Trained weights", ["layer"], figures, rows)


def _show_search(console: Console, facts: Characterisation) -> None:
    scores = [
        (layer.name, f"{layer.s_score:.3f}", str(layer.band), f"{layer.s_prime:.3f}")
        for layer in facts.layers
        if layer.s_score is not None
    ]
    _table(console, "Suitability", ["layer"], ["S", "band", "S'"], scores)
    rungs = [
        (
            str(number),
            rung.rule,
            _runs(rung.kernels),
            _runs(rung.filters),
            _count(rung.macs),
            f"{facts.ladder[0].macs / rung.macs:,.2f}x",
            _count(rung.parameters),
        )
        for number, rung in enumerate(facts.ladder if scores else ())
    ]
    words = ["", "rule", "kernels", "filters"]
    _table(console, "The ladder of a search", words, ["MACs", "fewer", "parameters"], rungs)


def _table(
    console: Console,
    title: str,
    words: Sequence[str],
    figures: Sequence[str],
    rows: Sequence[Sequence[str]],
) -> None:
    """A narrow terminal folds the words and never cuts a figure."""
    from rich.box import SIMPLE_HEAD
    from rich.table import Table

    if not rows:
        return
    table = Table(box=SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    for heading in words:
        table.add_column(heading, overflow="fold")
    for heading in figures:
        table.add_column(heading, justify="right", no_wrap=True, overflow="fold")
    for row in rows:
        table.add_row(*(cell if cell.isprintable() else repr(cell) for cell in row))
    console.print(title, style="bold")
    console.print(table)
    console.print()


def _count(number: int) -> str:
    return f"{number:,}" if number else ""


def _memory(size: int) -> str:
    if size < 1 << 10:
        return f"{size} B" if size else ""
    return f"{size / (1 << 10):.1f} KiB" if size < 1 << 20 else f"{size / (1 << 20):.1f} MiB"


def _runs(sizes: Iterable[int]) -> str:
    """5 3 3 3 3 becomes `5 3(x4)`."""
    runs = [(size, len(list(run))) for size, run in groupby(sizes)]
    return " ".join(
        f"{size}(x{length})" if length > 3 else " ".join([str(size)] * length)
        for size, length in runs
    )
