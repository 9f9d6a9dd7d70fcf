"""`winoforge cache`: its size, and pruning it."""

import argparse
import math
import re

UNITS = {"": 1, "K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12}
DEFAULT_DAYS = 30


def register(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "cache",
        help="show the cache's size, or prune it",
        description="Shows where the cache is (set by WINOFORGE_CACHE) and how large it is.",
    )
    parser.set_defaults(run=show)
    pruning = parser.add_subparsers(metavar="[prune]").add_parser(
        "prune",
        help="remove what was used longest ago",
        description=f"Without a limit, removes what has not been used for {DEFAULT_DAYS} days.",
    )
    pruning.add_argument(
        "--max-size", type=_bytes, metavar="SIZE", help="such as 500M or 2G; 0 empties the cache"
    )
    pruning.add_argument("--max-days", type=_days, metavar="DAYS", help="since the last use")
    pruning.set_defaults(run=cut)


def show(arguments: argparse.Namespace) -> int:
    from rich.filesize import decimal

    from winoforge.runner.cache import Cache
    from winoforge.runner.places import cache_folder
    from winoforge.runner.prune import usage

    used = usage(Cache(cache_folder()))
    print(f"{cache_folder().parent}: {decimal(used.total)}")
    print(f"  {used.results:,} results: {decimal(used.result_bytes)}")
    print(f"  decoded images and other scratch files: {decimal(used.scratch_bytes)}")
    return 0


def cut(arguments: argparse.Namespace) -> int:
    from rich.filesize import decimal

    from winoforge.runner.cache import Cache
    from winoforge.runner.places import cache_folder
    from winoforge.runner.prune import prune, usage

    size, days = arguments.max_size, arguments.max_days
    if days is None:
        days = DEFAULT_DAYS if size is None else math.inf
    cache = Cache(cache_folder())
    before = usage(cache).total
    prune(cache, math.inf if size is None else size, days * 86_400)
    print(f"Freed {decimal(max(0, before - usage(cache).total))}.")
    return show(arguments)


def _bytes(text: str) -> float:
    match = re.fullmatch(r"(\d+(?:\.\d+)?) ?([KMGT]?)B?", text.upper())
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is no size. Write it like 500M or 2G.")
    return float(match[1]) * UNITS[match[2]]


def _days(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is no number of days.")
    return float(text)
