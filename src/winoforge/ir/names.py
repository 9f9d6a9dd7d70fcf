"""Names for layers that the user did not name."""

from collections.abc import Container


def unused_name(wanted: str, taken: Container[str]) -> str:
    name, copy = wanted, 1
    while name in taken:
        copy += 1
        name = f"{wanted}_{copy}"
    return name
