"""`winoforge status` and `winoforge graph`, on the toy project."""

import pytest

from tests.runner import toy_dodo
from winoforge.cli.graph import as_dot, as_text, nodes_of
from winoforge.cli.status import status_lines
from winoforge.runner.builder import Builder
from winoforge.runner.code import package_parent
from winoforge.runner.workspace import Workspace


@pytest.fixture
def builder(built, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(built.cache))
    monkeypatch.syspath_prepend(built.root)
    package_parent.cache_clear()

    def builder():
        workspace = Workspace(built.root)
        return Builder(workspace, toy_dodo.load(workspace, {}).graph, 7)

    return builder


def test_status_names_the_cause_and_changes_nothing(built, builder):
    assert status_lines(builder(), [])[:2] == ["Up to date: 6 of 6 tasks.", "Cannot run here:"]
    built.configure(parts={"a": 1, "b": 3})
    (built.root / "build/parts/a/files/mark").unlink()
    before = built.files()
    assert status_lines(builder(), ["report"]) == [
        "Would run:",
        "  part:b: setting times: 2 -> 3",
        "Would come from the cache:",
        "  part:a: output build/parts/a/files was altered",
        "Would run only if an earlier result changes:",
        "  join, report",
        "Up to date: 1 of 5 tasks.",
    ]
    assert built.files() == before
    built.write("data/2", "two")
    assert status_lines(builder(), ["gather"])[1] == "  gather: input data changed"


def test_the_graph_is_drawn_with_each_tasks_state(built, builder):
    built.configure(parts={"a": 1, "b": 3})
    drawing = nodes_of(builder(), ["bitstream"], folded=())
    assert as_text(*drawing) == [
        "●      gather            up to date",
        "├─●    part:a            up to date",
        "● │    part:b            would run",
        "└─●    join              may run",
        "  ├─●  bitstream:open    may run",
        "  ●    bitstream:vendor  lacks a tool",
    ]
    dot = as_dot(*nodes_of(builder(), [], folded=("part",)))
    assert '  "part:*" -> "join";' in dot
    assert '  "join" -> "program";' in dot
