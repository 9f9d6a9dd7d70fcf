"""Follows the tutorial: saves the files that it shows, types its commands, and reads the output."""

import os
import re
import subprocess
import sys
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/tutorial.md"
PERCENTAGE = r"\d+\.\d\d%"


def as_pattern(shown):
    """`...` is any lines. An accuracy may be 90% or more, since training rounds by processor."""
    pattern = ""
    for line in shown.splitlines():
        exact = r"(?:9\d|100)\.\d\d%".join(map(re.escape, re.split(PERCENTAGE, line)))
        pattern += r"(?:.*\n)*" if line == "..." else rf"{exact} *\n"
    return pattern


def without_progress(printed):
    """A task that takes long says so, in lines that depend on the machine's load."""
    return re.sub(r"(?m)^   \S+ (\[\d+:\d\d\]|took ).*\n", "", printed)


def test_every_command_prints_what_the_page_shows(tmp_path):
    environment = os.environ | {
        "WINOFORGE_CACHE": str(tmp_path / "cache"),
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
    }
    folder, printed = tmp_path, {}
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", PAGE.read_text("utf-8")):
        if language != "console":
            (folder / re.match(r"# (\S+)\n", block)[1]).write_text(block, "utf-8")
            continue
        for step in re.split(r"(?m)^\$ ", block)[1:]:
            command, _, shown = step.partition("\n")
            if command.startswith("cd "):
                folder /= command.removeprefix("cd ")
                continue
            done = subprocess.run(
                command, shell=True, cwd=folder, env=environment, capture_output=True, text=True
            )
            assert done.returncode == 0, f"$ {command}\n{done.stdout}{done.stderr}"
            printed[command] = without_progress(done.stdout)
            assert re.fullmatch(as_pattern(shown), printed[command]), (
                f"$ {command}\n{done.stdout}\nThe page shows:\n{shown}"
            )

    drawn = re.findall(r'draw\("(\w+)", "(new/.*?)"\)', (folder / "draw.py").read_text("utf-8"))
    predicted = printed["winoforge predict new --on sim"].splitlines()
    assert predicted == [f"{path}\t{shape}" for shape, path in drawn]
