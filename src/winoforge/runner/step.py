"""What a task declares. Its work is a function of a `Job`, run in a process of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True, kw_only=True)
class Step:
    """A result's key covers `run`, `params`, the inputs, outputs, sources, tools and packages."""

    name: str  # the task's name, such as "plan" or "rtl:conv1"
    summary: str
    # "module:function". The key covers that module and every winoforge module that it imports.
    run: str
    # Further modules that it takes from a `Table`. A function is called once the inputs are made.
    modules: Sequence[str] | Callable[[], Sequence[str]] = ()
    params: Mapping[str, Any] = field(default_factory=dict)  # plain JSON values
    # Files or folders by role, relative to the project. One that is, or lies in, another step's
    # output makes this step follow that one.
    inputs: Mapping[str, Path] = field(default_factory=dict)
    # Other steps' outputs, each absent from `Job.inputs` if a missing tool leaves it unmade.
    optional_inputs: Mapping[str, Path] = field(default_factory=dict)
    # Further files that count by content, such as the images that a CSV names.
    listed_files: Sequence[str] = ()
    outputs: Sequence[Path]  # files or folders under build/, each owned by this step alone
    # Packaged kernels, templates and scripts. A function is called once the inputs are made.
    sources: Sequence[Path] | Callable[[], Sequence[Path]] = ()
    tools: Sequence[str] = ()  # programs, by their names in `runner.tools`
    packages: Sequence[str] = ()  # Python distributions whose version can change the result
    missing_tool_hint: str = ""  # added to the message when a tool is missing
    # Tasks still run, before the failure, when this one is asked for and lacks a tool.
    without_tools: Sequence[str] = ()
    comes_with: Sequence[str] = ()  # later tasks that are run whenever this one is asked for
    always: bool = False  # acts on the world, as loading a device does: never skipped or cached
    default: bool = True  # part of a plain `doit`
    threads: int = 1  # cores that it can keep busy; `Job.threads` says how many it was given
    fixed_threads: bool = False  # it uses them all regardless, so it waits until they are free
    effort: int = 1  # very roughly its seconds: the longest chain of work is started first
    manifest: Path | None = None  # where the runner writes an account of all that is behind it
