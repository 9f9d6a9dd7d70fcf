"""Digests by which Vivado's IP cache is made to tell one version of a cell from another.

That cache knows an IP by its name, revision and parameters, and cannot be relied on to notice a
changed source or ROM. So the digest goes into a top module's name, and into an HLS IP's revision.
"""

import hashlib
from collections.abc import Iterable
from pathlib import Path


def digest(files: Iterable[Path], salt: str = "") -> str:
    """Of the files' names and contents, wherever they lie."""
    entries = sorted((file.name, hashlib.sha256(file.read_bytes()).digest()) for file in files)
    return hashlib.sha256(repr((salt, entries)).encode()).hexdigest()
