"""Runs this folder's accelerator. See `python3 run.py --help`."""

import argparse
import sys
from pathlib import Path


def main() -> int:
    import winoforge
    from winoforge.runtime import predict_command, selftest_command

    parser = argparse.ArgumentParser()
    commands = parser.add_subparsers(dest="command", required=True)
    predict_command.register(commands, lambda: winoforge.Accelerator)
    selftest_command.register(commands, lambda: winoforge.Accelerator)
    for command in commands.choices.values():
        command.set_defaults(build=Path(__file__).parent)
    arguments = parser.parse_args()
    try:
        return int(arguments.run(arguments))
    except KeyboardInterrupt:
        return 130
    except (winoforge.WinoforgeError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.dont_write_bytecode = True  # leaves this folder as the build made it
    sys.exit(main())
