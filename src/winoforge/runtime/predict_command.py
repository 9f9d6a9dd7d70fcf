"""`winoforge predict`: runs the network on images or an array of samples."""

from __future__ import annotations

import argparse
import io
import re
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.output import can_write, write_output
from winoforge.runtime.target import Opener, add_target_options, open_target, printed_warnings

if TYPE_CHECKING:
    from winoforge.runtime.answers import Answers, Pictures


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser], opener: Opener) -> None:
    parser = commands.add_parser(
        "predict",
        help="run the built network on images or samples",
        description="Prints a line a sample: its file or row, a tab, and its class, values or "
        "shares of the pixels.",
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
        help="save the scores as a .npy: float32, a row a sample. Several outputs go in a .npz",
    )
    parser.add_argument(
        "--pictures",
        type=Path,
        metavar="FOLDER",
        help="save each mask, or each output that is a picture, as a PNG in a new or empty folder",
    )
    add_target_options(parser, opener)
    parser.add_argument(
        "--fallback", action="store_true", help="if the board cannot be opened, use the reference"
    )
    parser.set_defaults(run=predict)


def predict(arguments: argparse.Namespace) -> int:
    from winoforge.runtime.samples import read_samples

    samples = read_samples(arguments.inputs)
    if arguments.out:
        _check_output(arguments.out, samples if isinstance(samples, list) else arguments.inputs)
    with open_target(arguments, arguments.fallback) as accelerator, printed_warnings():
        answers = accelerator._answers
        _check_options(arguments, answers)
        if isinstance(samples, list):
            names, scores = list(map(str, samples)), accelerator.predict_files(samples)
        else:
            scores = accelerator.predict(samples)
            names = list(map(str, range(len(samples))))
    if arguments.out:
        write_output(arguments.out, _saved(scores))
    if arguments.pictures:
        _save_pictures(arguments.pictures, names, answers.pictures(scores))
    for row in zip(names, *answers.columns(scores), strict=True):
        print("\t".join(map(_printable, row)))
    return 0


def _check_options(arguments: argparse.Namespace, answers: Answers) -> None:
    import numpy as np

    model, out, folder = answers.model, arguments.out, arguments.pictures
    if out and len(model.parts) > 1 and out.suffix.lower() == ".npy":
        raise WinoforgeError(
            f"--out {out}: the model has {len(model.parts)} outputs, and a .npy holds one array. "
            "Name a .npz."
        )
    if not folder:
        return
    if not answers.pictures(answers.result(np.zeros((1, model.outputs), np.float32))):
        raise WinoforgeError(
            "--pictures: this network gives no mask, and no map of one or three channels. "
            "Use --out."
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise WinoforgeError(f"--pictures {folder}: is not empty. Name a new folder.")
    except OSError as error:
        raise WinoforgeError(f"--pictures {folder}: cannot be made ({error.strerror}).") from error


def _saved(result: Any) -> bytes:
    import numpy as np

    content = io.BytesIO()
    if not isinstance(result, dict):
        np.save(content, result)
        return content.getvalue()
    with zipfile.ZipFile(content, "w") as archive:  # savez would take the name `file` for its own
        for name, values in result.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), _saved(values))
    return content.getvalue()


def _save_pictures(folder: Path, names: list[str], by_output: dict[str, Pictures]) -> None:
    """Each is named after its sample and, if there are several, its output."""
    from PIL import Image

    taken: set[str] = set()
    for output, pictures in by_output.items():
        ending = "." + re.sub(r"[^\w-]", "_", output) if len(by_output) > 1 else ""
        for number, (name, picture) in enumerate(zip(names, pictures, strict=True)):
            stem = Path(name).stem + ending
            while stem.casefold() in taken:
                stem += f"_{number}"
            taken.add(stem.casefold())
            content = io.BytesIO()
            Image.fromarray(picture if picture.shape[2] > 1 else picture[..., 0]).save(
                content, "PNG"
            )
            write_output(folder / f"{stem}.png", content.getvalue())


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
