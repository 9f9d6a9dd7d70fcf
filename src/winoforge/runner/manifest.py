"""The account of what went into a result: each task's settings, hashes and tool versions."""

import json
from typing import Any

from winoforge.runner.code import package_version
from winoforge.runner.digests import EXECUTABLE, digest_of, listing_digest
from winoforge.runner.graph import Graph
from winoforge.runner.places import write_atomically
from winoforge.runner.records import Record
from winoforge.runner.step import Step
from winoforge.runner.workspace import Workspace

VERSION = 1


def write_manifest(workspace: Workspace, graph: Graph, step: Step, seed: int) -> None:
    """Kept out of the cache: a result can stay the same while something behind it changes."""
    if step.manifest is None:
        return
    records = list(filter(None, map(workspace.records.get, graph.upstream([step.name]))))
    manifest = {
        "version": VERSION,
        "winoforge": package_version("winoforge"),
        "seed": seed,
        "outputs": _outputs(records[-1]),
        "tools": {name: v for record in records for name, v in record.recipe.tools.items()},
        "packages": {name: v for record in records for name, v in record.recipe.packages.items()},
        "tasks": {record.name: _task(record) for record in records},
    }
    content = json.dumps(manifest, indent=1, sort_keys=True).encode() + b"\n"
    path = workspace.root / step.manifest
    if not path.is_file() or path.read_bytes() != content:
        write_atomically(path, content)


def _task(record: Record) -> dict[str, Any]:
    recipe = record.recipe
    return {
        "key": recipe.key,
        "settings": recipe.settings,
        "inputs": {role: _plain(digest) for role, (_, digest) in recipe.inputs.items()},
        "sources": {name: _plain(digest) for name, digest in recipe.sources.items()},
        "code": digest_of(recipe.code),
        "outputs": _outputs(record),
    }


def _outputs(record: Record) -> dict[str, str]:
    return {path: _plain(listing_digest(listing)) for path, listing in record.outputs.items()}


def _plain(digest: str) -> str:
    return digest.removesuffix(EXECUTABLE)
