"""`winoforge selftest`: runs the stored vectors on a board."""

from __future__ import annotations

import argparse

from winoforge.runtime.target import Opener, add_target_options, open_target

_BUSY = 0.9  # of its own rate, at which the core counts as what holds a board up


def register(commands: argparse._SubParsersAction[argparse.ArgumentParser], opener: Opener) -> None:
    parser = commands.add_parser(
        "selftest",
        help="check a board against the reference, and time it",
        description="Runs the build's stored vectors. Any mismatch gives exit status 1.",
    )
    add_target_options(parser, opener)
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from winoforge.runtime.selftest import selftest

    with open_target(arguments) as accelerator:
        outcome = selftest(accelerator, arguments.build.absolute())
    print(f"{accelerator.on}: {outcome.images:,} images, {outcome.wrong_scores:,} mismatches")
    if outcome.wrong_scores:
        print(f"{outcome.wrong_images:,} images are wrong. The first is {outcome.first_wrong}.")
    print(f"{outcome.images_per_second:,.1f} images/s, measured at the host, transfers included")
    if core := outcome.core_images_per_second:
        busy = outcome.images_per_second > _BUSY * core
        slower = "the core is" if busy else "the link and the host are"
        print(f"{core:,.1f} images/s in the core alone (estimated): {slower} the slower part")
    return 1 if outcome.wrong_scores else 0
