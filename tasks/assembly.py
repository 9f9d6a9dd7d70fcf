"""Puts the groups' steps together into a project's graph."""

import importlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import BaseModel

from winoforge.config.library import LibraryProject
from winoforge.config.load import PROJECT_FILE, load_project
from winoforge.config.project import Project
from winoforge.errors import WinoforgeError
from winoforge.flows.boards import open_board
from winoforge.report.summary import closing_lines
from winoforge.runner.blueprint import Blueprint, Definition
from winoforge.runner.executors import Cluster
from winoforge.runner.graph import Graph
from winoforge.runner.places import BUILD
from winoforge.runner.step import Step
from winoforge.runner.tools import Tool, find_tool
from winoforge.runner.workspace import Workspace
from winoforge.tasks.context import BoardsContext, Context
from winoforge.tasks.outline import dataset_paths, images_in_tables, outline_of

_NETWORK = ("data", "training", "quantize")
GROUPS = {
    "pipeline": (
        *_NETWORK,
        "plan",
        "rtl",
        "hls",
        "shell",
        "synth",
        "boards",
        "report",
        "host",
        "ip",
    ),
    "array": (*_NETWORK, "array", "array_boards", "report"),
    "library": ("library",),
}
ALIASES: dict[str, dict[str, tuple[str, ...]]] = {
    "pipeline": {"verify": ("csim", "sim")},
    "array": {"verify": ("sim",), "rtl": ("core",)},
}
_ONLY_PIPELINES = {
    **dict.fromkeys(
        ("headers", "compile", "csim", "hls"),
        "This project is an array, which is hand-written RTL. The C++ engine does not build it.",
    ),
    "ip": "This project is an array, and only a pipeline is exported. build/rtl has its sources.",
}
_ONLY_NETWORKS = ("data", "train", "search", "quantize", "vectors")
SUMMARIES = {
    "train": "Train each candidate of the search",
    "headers": "Write each layer's C++",
    "compile": "Compile each layer's C++ for simulation",
    "hls": "Make each layer's IP with Vitis HLS",
    "rtl": "Write each layer's SystemVerilog and ROMs",
    "synth": "Synthesise each layer, or the array, with Yosys",
    "top": "Write each serial board's top",
    "route": "Place and route for each board of the open flow",
    "blockdesign": "Write each AMD board's Tcl, sources and constraints",
    "bitstream": "Make a bitstream for each listed board whose tools are present",
    "deploy": "Gather what each board's host needs into one folder",
    "program": "Load a bitstream into a board",
    "verify": "Check each engine against the integer reference",
}
BY_BOARD = ("blockdesign", "bitstream", "deploy", "program")
# Rough seconds, by the first part of a task's name. They only decide what starts first.
EFFORT = {
    "train": 60,
    "synth": 20,
    "route": 200,
    "sim": 40,
    "compile": 5,
    "hls": 200,
    "bitstream": 20,
}


def load(workspace: Workspace, overrides: Mapping[str, str]) -> Blueprint:
    root = workspace.root
    project = load_project(root, overrides)
    names = dict.fromkeys(name.lower() for name in project.boards)
    boards = tuple(open_board(root, name) for name in names)
    context, groups = BoardsContext(root, project, boards), GROUPS["library"]
    if isinstance(project, Project):
        listed = images_in_tables(workspace, project)
        outline = outline_of(workspace, project, boards, listed)
        context = Context(root, project, boards, outline, listed)
        groups = GROUPS[outline.architecture]
    architecture = "array" if context.is_array else "pipeline"
    steps = [
        _completed(step)
        for group in groups
        for step in importlib.import_module(f"winoforge.tasks.{group}").steps(context)
    ]
    settings = {"vivado": project.vendor.vivado, "vitis-hls": project.vendor.vitis_hls}
    graph = Graph(steps, ALIASES[architecture], partial(_find, root, settings))
    graph.summaries = SUMMARIES
    graph.hints = dict.fromkeys(
        BY_BOARD, "A board has tasks once project.yaml lists it in `boards`."
    )
    if architecture == "array":
        graph.hints |= _ONLY_PIPELINES
    if isinstance(project, LibraryProject):
        graph.hints |= dict.fromkeys(_ONLY_NETWORKS, "A project with `library` has no network.")
    cluster = Cluster(**project.executor.model_dump()) if project.executor else None
    return Blueprint(graph, project.seed, cluster, partial(closing_lines, root / BUILD))


def _sources(workspace: Workspace, overrides: Mapping[str, str]) -> Iterator[list[Path]]:
    yield [Path(PROJECT_FILE)]
    project = load_project(workspace.root, overrides)
    boards = [f"boards/{name.lower()}{end}" for name in project.boards for end in (".yaml", ".yml")]
    if isinstance(project, LibraryProject):
        yield [*map(Path, boards)]
        return
    named = [f"models/{project.model}{end}" for end in (".yaml", ".yml")]
    named.append(f"{project.model}.data")  # where exporters put an ONNX model's weights
    yield [*dataset_paths(project), *map(Path, [project.model, *named, *boards])]
    yield [Path(file) for file in images_in_tables(workspace, project)]


def _keys(kind: Any, prefix: str = "") -> Iterator[str]:
    """The dotted keys below a setting of this type."""
    below: dict[str, Any] = {}
    if get_origin(kind) is dict:
        below = {"*": get_args(kind)[1]}
    elif get_origin(kind):
        for member in get_args(kind):
            yield from _keys(member, prefix)
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        below = {name: field.annotation for name, field in kind.model_fields.items()}
    for name, inner in below.items():
        yield prefix + name
        yield from _keys(inner, f"{prefix}{name}.")


DEFINITION = Definition(
    load, _sources, lambda: list(dict.fromkeys([*_keys(Project), "library"])), load_project
)


def _completed(step: Step) -> Step:
    group, _, member = step.name.partition(":")
    if step.effort == 1:
        step = replace(step, effort=EFFORT.get(group, 1))
    if group == "bitstream":
        manifest = Path(BUILD, member, "manifest.json")
        step = replace(step, manifest=manifest, comes_with=[f"deploy:{member}"])
    return step


def _find(root: Path, settings: Mapping[str, str | None], name: str) -> Tool | None:
    setting = settings.get(name)
    if setting is None:
        return find_tool(name)
    tool = find_tool(name, root / Path(setting).expanduser())
    if tool is None:
        raise WinoforgeError(
            f"vendor.{name.replace('-', '_')}: there is no such program at {setting}. Give "
            "the path of the program or of its installation folder, or remove the key."
        )
    return tool
