"""The code is cut by what varies. import-linter checks the direction of its imports."""

import ast
import inspect
import re

import pytest

from winoforge.families.table import FAMILIES
from winoforge.flows.table import FLOWS
from winoforge.kernels.table import KERNELS
from winoforge.links.table import LINKS
from winoforge.ops.table import OPS
from winoforge.resources import PACKAGE

OWN_PLACES = ("ops", "kernels", "frontends")
MOST_BRANCHES = 12
OP_CLASSES = {
    kind.__name__
    for each in OPS.values()
    for kind in each.__mro__
    if kind.__module__.startswith("winoforge.ops")
} - {"Op"}


def names_an_op(node):
    match node:
        case ast.Attribute(attr="op" | "algorithm"):
            return True
        case ast.Constant(value=str(text)):
            return text in OPS or text in KERNELS
    return False


def branches(node):
    match node:
        case ast.Compare() | ast.Match():
            tested = node.subject if isinstance(node, ast.Match) else node
            return any(map(names_an_op, ast.walk(tested)))
        case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, kinds]):
            return any(getattr(each, "id", "") in OP_CLASSES for each in ast.walk(kinds))
        case ast.MatchClass(cls=ast.Name(id=name)):
            return name in OP_CLASSES
    return False


def test_few_lines_elsewhere_branch_on_an_op_or_an_algorithm():
    found = set()
    for file in [*PACKAGE.rglob("*.py"), *(PACKAGE / "tasks").glob("*.py")]:
        if file.relative_to(PACKAGE).parts[0] not in OWN_PLACES:
            nodes = filter(branches, ast.walk(ast.parse(file.read_bytes())))
            found |= {f"{file.relative_to(PACKAGE)}:{node.lineno}" for node in nodes}
    for file in PACKAGE.rglob("*.j2"):
        for number, line in enumerate(file.read_text("utf-8").splitlines(), 1):
            if re.search(r"(\bif\b|\.get\().*\.(op|algorithm)\b", line):
                found.add(f"{file.relative_to(PACKAGE)}:{number}")
    assert 0 < len(found) <= MOST_BRANCHES, sorted(found)


@pytest.mark.parametrize("table", [OPS, KERNELS, FAMILIES, LINKS, FLOWS])
def test_every_listed_member_fills_in_its_whole_interface(table):
    for name, member in table.items():
        assert not inspect.isabstract(member if isinstance(member, type) else type(member)), name
