"""Tells which `name=value` words are overrides, and which are for the user's `doit.get_var`."""

import ast
import difflib
import re
import string
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from doit import get_var

from winoforge.errors import WinoforgeError
from winoforge.runner.blueprint import Definition


def assignments(words: Iterable[str]) -> dict[str, str]:
    """By doit's rule."""
    return dict(word.split("=", 1) for word in words if "=" in word and word[0] != "-")


def overrides_among(
    variables: Mapping[str, str], definition: Definition, root: Path, has_own_tasks: bool
) -> dict[str, str]:
    """Checks them too. A name that is like a key is the user's only if their code asks for it."""
    if not variables:
        return {}
    keys = definition.keys()
    sections = {key.partition(".")[0] for key in keys}
    overrides = {}
    for name, value in variables.items():
        head = name.partition(".")[0]
        if head in sections:
            overrides[name] = value
            continue
        code = "\n".join(_own_code(root))
        if re.search(rf"get_var\(\s*(name\s*=\s*)?[\"']{re.escape(name)}[\"']", code):
            continue
        if longer := [key for key in keys if key.endswith(f".{name}")]:
            raise WinoforgeError(f"{name} is not a key. Did you mean {' or '.join(longer)}?")
        misspelt = difflib.get_close_matches(head.lower(), sections, cutoff=0.7)
        if misspelt or not (has_own_tasks or "get_var" in code):
            overrides[name] = value  # for `check` to refuse in its own words
        else:
            print(
                f"warning: {name} is not a key of the project. It is left for doit.get_var.",
                file=sys.stderr,
            )
    if overrides:
        definition.check(root, overrides)
    return overrides


def read_by_own_code(names: Iterable[str], root: Path) -> list[str]:
    """Those that dodo.py may ask `get_var` for: all, unless every call spells its name out."""
    nodes = [node for code in _own_code(root) for node in ast.walk(ast.parse(code))]
    asked = []
    for node in nodes:
        match node:
            case ast.Call(func=callee, args=[ast.Constant(value=name), *_]) if _is_get_var(callee):
                asked.append(name)
            case ast.alias(name="get_var", asname=str()):
                return list(names)
    spelt_out = len(asked) == sum(map(_is_get_var, nodes))
    return [name for name in names if name in asked or not spelt_out]


def _is_get_var(node: ast.AST) -> bool:
    return "get_var" in (getattr(node, "id", None), getattr(node, "attr", None))


def ask_doit(keys: Iterable[str]) -> dict[str, str]:
    """The variables of a doit whose arguments we cannot see. It only tells those asked for."""
    names = [*assignments(sys.argv[1:]), *(typed for key in keys for typed in _spellings(key))]
    return {name: value for name in names if (value := get_var(name)) is not None}


def _spellings(key: str) -> Iterator[str]:
    """The key, its last part, and every slip of one letter."""
    yield from (key, key.rpartition(".")[2])
    for at in range(len(key) + 1):
        before, after = key[:at], key[at:]
        yield from (before + after[1:], before + after[1:2] + after[:1] + after[2:])
        for letter in string.ascii_lowercase + "_-":
            yield from (before + letter + after, before + letter + after[1:])


def _own_code(root: Path) -> Iterator[str]:
    """Of dodo.py, and the modules that it has imported from its folder or the project's."""
    folders = (root, *map(Path, sys.path[:2]))  # doit puts the folders of -d and -f first
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if hasattr(module, "__dict__") else None
        if isinstance(file, str) and file.endswith(".py") and not name.startswith("winoforge."):
            top = Path(file).parents[name.count(".") + file.endswith("__init__.py") :][:1]
            if top and top[0] in folders and top[0].name != "site-packages":
                yield Path(file).read_text(encoding="utf-8", errors="replace")
