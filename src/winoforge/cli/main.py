"""The `winoforge` command. Each subcommand is a module here with a `register` function."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from winoforge.errors import WinoforgeError

COMMANDS = ("init", "inspect", "status", "graph", "sweep", "predict", "selftest", "doctor", "cache")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="winoforge",
        description="From labelled images to a bit-exact CNN accelerator on an FPGA.",
        epilog="The build itself is `doit`, run in a project's folder.",
    )
    parser.add_argument("--version", action="store_true", help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in COMMANDS:
        importlib.import_module(f"winoforge.cli.{name}").register(commands)
    arguments = parser.parse_args(argv)
    if arguments.version:
        from importlib.metadata import version

        print(f"winoforge {version('winoforge')}")
        return 0
    if "run" not in arguments:
        parser.print_help(sys.stderr)
        return 2
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has gone. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (WinoforgeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    return status
