"""Keeps Python's garbage collector from slowing a short process down."""

import gc


def collect_rarely() -> None:
    """Imports make many objects and no garbage. Looking for it takes a fifth of a short run."""
    gc.set_threshold(100_000)


def keep_what_exists() -> None:
    """What is made by now stays, so not even the exit needs to search it."""
    gc.freeze()
