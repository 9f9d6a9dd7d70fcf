"""The options by which `predict` and `selftest` choose where the network runs."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from winoforge.runtime.accelerator import Accelerator

# Gives the class that opens the folder. It is called late, so that `--help` need not load NumPy.
Opener = Callable[[], "type[Accelerator]"]


def add_target_options(parser: argparse.ArgumentParser, opener: Opener) -> None:
    parser.set_defaults(opener=opener)
    parser.add_argument(
        "--on",
        metavar="TARGET",
        help="reference, csim, sim, emulator or a board (default: the reference, or a deployment's "
        "board)",
    )
    parser.add_argument(
        "--build",
        type=Path,
        default=Path("build"),
        metavar="FOLDER",
        help="a build or deployment folder (default: %(default)s)",
    )
    parser.add_argument("--device", help="the serial port, or XDMA's nodes, such as /dev/xdma1")
    parser.add_argument(
        "--timeout",
        type=float,
        default=10.0,
        metavar="SECONDS",
        help="how late a board may be (default: %(default)g)",
    )


@contextmanager
def printed_warnings() -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RuntimeWarning)
        yield
    for warning in caught:
        print(f"warning: {warning.message}", file=sys.stderr)


def open_target(arguments: argparse.Namespace, fallback: bool = False) -> Accelerator:
    opener: Opener = arguments.opener
    accelerator_class = opener()
    with printed_warnings():
        return accelerator_class.open(
            arguments.build,
            arguments.on,
            device=arguments.device,
            fallback=fallback,
            timeout=arguments.timeout,
        )
