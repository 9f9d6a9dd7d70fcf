"""`winoforge predict`: classifies images or an array of samples."""

from __future__ import annotations

import argparse
import io
from pathlib import Path

from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.output import can_write, write_output
from winoforge.runtime.target import Opener, add_target_options, open_target, printed_warnings


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser], opener: Opener) -> None:
    parser = commands.add_parser(
        "predict",
        help="classify images with the built network",
        description="Prints a line a sample: its file or row, a tab, and its class.",
    )
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="INPUT",
        help="image files, folders of them, or one .npy of raw samples",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="save the scores as a .npy: float32, a row a sample",
    )
    add_target_options(parser, opener)
    parser.add_argument(
        "--fallback", action="store_true", help="if the board cannot be opened, use the reference"
    )
    parser.set_defaults(run=predict)


def predict(arguments: argparse.Namespace) -> int:
    import numpy as np

    from winoforge.runtime.samples import read_samples

    samples = read_samples(arguments.inputs)
    if arguments.out:
        _check_output(arguments.out, samples if isinstance(samples, list) else arguments.inputs)
    with open_target(arguments, arguments.fallback) as accelerator, printed_warnings():
        if isinstance(samples, list):
            names, scores = list(map(str, samples)), accelerator.predict_files(samples)
        else:
            scores = accelerator.predict(samples)
            names = list(map(str, range(len(scores))))
    if arguments.out:
        content = io.BytesIO()
        np.save(content, scores)
        write_output(arguments.out, content.getvalue())
    for name, label in zip(names, accelerator.classify(scores), strict=True):
        print(f"{_printable(name)}\t{_printable(label)}")
    return 0


def _check_output(out: Path, inputs: list[Path]) -> None:
    """Before the work, which can take long."""
    if not can_write(out):
        raise WinoforgeError(
            f"--out {out}: must name a writable file in a folder that can be written."
        )
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise WinoforgeError(f"--out {out}: is an input, and would be overwritten. Name another.")


def _printable(text: str) -> str:
    """Keeps a name with a tab, a line break or undecodable bytes to its own column."""
    return text if text.isprintable() else repr(text)
