"""Identifiers for layers, safe in task names, paths, C++, Verilog and Tcl."""

import re
from collections.abc import Iterable

MAX_LENGTH = 40


def layer_ids(names: Iterable[str]) -> dict[str, str]:
    """Unique, also on a file system that ignores case. Code always puts a prefix before an id."""
    ids: dict[str, str] = {}
    taken: set[str] = set()
    for name in names:
        stem = "_".join(re.findall("[a-z0-9]+", name.lower()))[:MAX_LENGTH].rstrip("_") or "layer"
        candidate, copy = stem, 1
        while candidate in taken:
            copy += 1
            candidate = f"{stem}_{copy}"
        taken.add(candidate)
        ids[name] = candidate
    return ids
