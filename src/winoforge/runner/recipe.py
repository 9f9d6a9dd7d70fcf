"""Everything that decides a result, and how two such recipes differ."""

import reprlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from winoforge.runner.digests import MISSING, digest_of

# Raise this when a change to the runner itself makes earlier results wrong.
KEY_VERSION = 1


@dataclass(frozen=True)
class Recipe:
    """Holds no path of this machine, so that equal work has one key in every folder."""

    run: str
    settings: dict[str, Any]
    inputs: dict[str, list[str]]  # by role: the last part of the path, and the hash
    outputs: list[str]
    code: dict[str, str]
    sources: dict[str, str]
    tools: dict[str, str]
    packages: dict[str, str]

    @property
    def key(self) -> str:
        return digest_of([KEY_VERSION, vars(self)])


def differences(
    old: Recipe, new: Recipe, paths: dict[str, str], pending: Collection[str] = ()
) -> list[str]:
    """In words. `paths` names the inputs by role; `pending` roles are not compared."""
    found = list(_settings(old.settings, new.settings, "setting "))
    for role in _differing(old.inputs, new.inputs):
        if role in pending:
            continue
        if role not in new.inputs:
            found.append(f"input {old.inputs[role][0]} is no longer read")
        elif new.inputs[role][1] == MISSING:
            found.append(f"input {paths.get(role, role)} is missing")
        else:
            verb = "changed" if role in old.inputs else "is new"
            found.append(f"input {paths.get(role, role)} {verb}")
    found += [f"source {name} changed" for name in _differing(old.sources, new.sources)]
    found += [f"code {name} changed" for name in _differing(old.code, new.code)]
    for before, after in ((old.tools, new.tools), (old.packages, new.packages)):
        for name in _differing(before, after):
            found.append(f"{name}: {before.get(name, 'unused')} -> {after.get(name, 'unused')}")
    if not found and not pending and old.key != new.key:
        found.append("its declaration changed")
    return found


def _differing(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in old | new if old.get(name) != new.get(name)]


def _settings(old: dict[str, Any], new: dict[str, Any], prefix: str) -> Iterator[str]:
    for name in _differing(old, new):
        before, after = old.get(name), new.get(name)
        if isinstance(before or {}, dict) and isinstance(after or {}, dict) and (before or after):
            yield from _settings(before or {}, after or {}, f"{prefix}{name}.")
        elif len(change := f"{reprlib.repr(before)} -> {reprlib.repr(after)}") < 60:
            yield f"{prefix}{name}: {change}"
        else:
            yield f"{prefix}{name} changed"
