"""The manual's links lead somewhere, and nothing that a user sees sends them to `docs/`."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").rglob("*.md"))
# The folders that hold the product. `src` links to the others, but rglob follows no link.
PRODUCT = ["src", "tasks", "hls_src", "rtl_src", "vivado_tcl", "boards", "constraints", "models"]
# A comment in a template is not here: it is written into the user's project.
COMMENTS = {
    **dict.fromkeys([".sv", ".svh", ".v", ".h", ".cpp"], r"^\s*//.*"),
    **dict.fromkeys([".tcl", ".sh"], r"^\s*#.*"),
    ".j2": r"\{#[\s\S]*?#\}",
}


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link or picture."""
    for target in re.findall(r"\]\(([^)]+)\)", prose(page)):
        if not re.match(r"[a-z]+:", target):
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def visible_text(source):
    """A file without the comments and docstrings that only a reader of the source sees."""
    text = source.read_text("utf-8", errors="replace")
    if source.suffix != ".py":
        return re.sub(COMMENTS.get(source.suffix, ""), "", text, flags=re.M)
    nodes = list(ast.walk(ast.parse(text)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node for node in nodes if isinstance(node, ast.Constant)]
    return "\n".join(str(node.value) for node in constants if node not in docstrings)


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: str(page.relative_to(ROOT)))
def test_every_link_anchor_and_picture_resolves(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_the_readme_lists_every_page():
    assert set(PAGES) - {file for file, _ in links(README)} == set()


@pytest.mark.parametrize("folder", PRODUCT)
def test_nothing_that_a_user_sees_points_to_the_docs_folder(folder):
    """A user's project has no such folder. Give the fact, or a command that prints it."""
    files = [f for f in (ROOT / folder).rglob("*") if f.is_file() and "__pycache__" not in f.parts]
    assert files
    assert [file for file in files if "docs/" in visible_text(file)] == []


@pytest.mark.parametrize(
    ("name", "text", "seen"),
    [
        ("a.py", 'raise Error(f"{x}: see docs/a.md")', True),
        ("a.py", '"""See docs/a.md."""\nx = 1  # docs/a.md', False),
        ("a.tcl", 'error "see docs/a.md"', True),
        ("a.sh", "  # see docs/a.md", False),
        ("a.yaml.j2", "# see docs/a.md", True),
        ("a.yaml.j2", "{# see docs/a.md #}", False),
    ],
)
def test_messages_count_as_seen_and_comments_do_not(tmp_path, name, text, seen):
    (tmp_path / name).write_text(text)
    assert ("docs/" in visible_text(tmp_path / name)) == seen
