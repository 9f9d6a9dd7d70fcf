"""The code behind a step: its module, and all that this imports from our own packages."""

import ast
import hashlib
import importlib.util
import os
from collections.abc import Iterator
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from winoforge.runner.places import STATE, read_sealed, write_memo

# Libraries whose release can change a result's bytes, by the name under which they are imported.
DISTRIBUTIONS = {
    "PIL": "pillow",
    "jinja2": "jinja2",
    "keras": "keras",
    "matplotlib": "matplotlib",
    "numpy": "numpy",
    "onnx": "onnx",
    "tensorflow": "tensorflow",
}


class Closure(NamedTuple):
    modules: dict[str, str]  # each one's SHA-256, by name
    packages: frozenset[str]


class Code:
    """Reads sources and imports nothing, so that TensorFlow stays out of the main process."""

    def __init__(self, root: Path) -> None:
        self._memo_file = root / STATE / "hashes" / "imports.memo"
        self._memo = read_sealed(self._memo_file)  # by module: its hash, and the names it imports
        self._changed = False
        self._modules: dict[str, tuple[str, list[str]] | None] = {}
        self._closures: dict[tuple[str, ...], Closure] = {}

    def closure(self, *roots: str) -> Closure:
        if found := self._closures.get(roots):
            return found
        own = {"winoforge", *(root.partition(".")[0] for root in roots)}
        modules: dict[str, str] = {}
        packages = set()
        waiting, met = list(roots), set(roots)
        while waiting:
            name = waiting.pop()
            top = name.partition(".")[0]
            if top in DISTRIBUTIONS:
                packages.add(DISTRIBUTIONS[top])
            elif top in own:
                parent = name.rpartition(".")[0]
                further = {parent} if parent else set()
                if source := self._read(name):
                    modules[name] = source[0]
                    further.update(source[1])
                waiting += further - met
                met |= further
        found = Closure(dict(sorted(modules.items())), frozenset(packages))
        self._closures[roots] = found
        return found

    def look_again(self) -> None:
        self._modules, self._closures = {}, {}

    def save(self) -> None:
        if self._changed:
            write_memo(self._memo_file, dict(self._memo))
            self._changed = False

    def _read(self, name: str) -> tuple[str, list[str]] | None:
        """None for what is no module: `from a import b` gives the name a.b either way."""
        modules = self._modules
        if name not in modules:
            top, *rest = name.split(".")
            base = "/".join([str(package_parent(top)), top, *rest])
            # Most names are no module, and a Path for each costs more than the look itself.
            file = next(filter(os.path.isfile, (f"{base}/__init__.py", f"{base}.py")), None)
            modules[name] = self._parse(name, Path(file)) if file else None
        return modules[name]

    def _parse(self, name: str, file: Path) -> tuple[str, list[str]]:
        source = file.read_bytes()
        digest = hashlib.sha256(source).hexdigest()
        match self._memo.get(name):
            case [known, list(imports)] if known == digest:
                return digest, imports
        package = name if file.name == "__init__.py" else name.rpartition(".")[0]
        imports = sorted(set(_imports(ast.parse(source, file), package)))
        self._memo[name], self._changed = [digest, imports], True
        return digest, imports


@cache
def package_parent(top: str) -> Path:
    """The folder on Python's path that holds this top-level package or module."""
    spec = importlib.util.find_spec(top)
    if spec is None:
        raise ModuleNotFoundError(f"No module named {top!r}")
    return Path(next(iter(spec.submodule_search_locations or [str(spec.origin)]))).parent


@cache
def package_version(name: str) -> str:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return "not installed"


def _imports(node: ast.AST, package: str) -> Iterator[str]:
    """Those inside functions too, but not those for type checkers or for a lazy attribute."""
    match node:
        case ast.Import(names=names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module=module, names=names, level=level):
            base = importlib.util.resolve_name("." * level + (module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in names)
        case ast.If(test=ast.Name(id="TYPE_CHECKING"), orelse=others):
            for other in others:
                yield from _imports(other, package)
        case ast.FunctionDef(name="__getattr__", col_offset=0) | ast.expr():
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imports(child, package)
