"""The table in which ops, kernels, families, links and flows are listed."""

from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import Generic, TypeVar

Member = TypeVar("Member")


class Table(Mapping[str, Member], Generic[Member]):
    """Imports a member when it is first asked for.

    A step's key follows import statements, and a table has none. So a step names the members that
    it uses, with `modules`, and an edit to any other member leaves its result alone.
    """

    def __init__(self, package: str, places: Mapping[str, str]) -> None:
        """`places` gives each member as "module:attribute", the module being in `package`."""
        self._places = {name: f"{package}.{place}".split(":") for name, place in places.items()}
        self._members: dict[str, Member] = {}

    def __getitem__(self, name: str) -> Member:
        if name not in self._members:
            module, attribute = self._places[name]
            self._members[name] = getattr(import_module(module), attribute)
        return self._members[name]

    def __contains__(self, name: object) -> bool:
        return name in self._places

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def modules(self, names: Iterable[str] | None = None) -> list[str]:
        """Those of the named members, or of all, for `Step.modules`."""
        return sorted({self._places[name][0] for name in (self if names is None else names)})
