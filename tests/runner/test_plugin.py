"""The ways in which doit comes to our tasks, and what we may ask of doit."""

import ast
import json
import re
import shutil
from pathlib import Path

import doit
import pytest

from tests.runner import toy_dodo
from tests.runner.project import Project
from winoforge.resources import PACKAGE
from winoforge.runner.code import package_parent
from winoforge.runner.commands import Main

COPY = """
def task_copy():
    return {"file_dep": ["build/parts/a/files/text"], "actions": ["cp %(dependencies)s copy"]}
"""
FETCH = """
def task_fetch():
    return {"file_dep": ["stock"], "targets": ["data/1"], "actions": ["cp stock data/1"]}
"""


def add(toy, text, before=""):
    toy.write("dodo.py", before + (toy.root / "dodo.py").read_text() + text)


def in_a_program(toy, *arguments):
    """sys.argv is the program's own, and `run` must return."""
    code = f"import doit.doit_cmd as d; print('status', d.DoitMain().run({list(arguments)}))"
    run = toy.command("-c", code, "not-for-doit", program="python")
    assert run.status == 0, run.text
    return run.text


def trees(folder):
    return {file: ast.parse(file.read_text()) for file in folder.glob("*.py")}


def imports(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def private_names(tree):
    fields = ("attr", "id", "name")
    names = (getattr(node, field, None) for node in ast.walk(tree) for field in fields)
    return {name for name in names if isinstance(name, str) and re.match("_[a-zA-Z]", name)}


def test_no_private_name_of_doits_is_used_and_nothing_of_it_is_patched():
    private = set().union(*map(private_names, trees(Path(doit.__file__).parent).values()))
    assert {"_execute", "_CMDLINE_VARS", "_handle_task_error", "_stop_running"} <= private
    ours = trees(PACKAGE / "runner") | trees(PACKAGE / "tasks") | trees(PACKAGE / "cli")
    users = {f: t for f, t in ours.items() if any(n.startswith("doit") for n in imports(t))}
    assert users
    assigned = set()
    for file, tree in users.items():
        assert not private_names(tree) & private, file
        assert not {name.partition(".")[0] for name in imports(tree)} & {"inspect", "gc"}, file
        assert not re.search(r"_getframe|f_back|tb_frame|__globals__|setattr", file.read_text())
        stores = (n for n in ast.walk(tree) if isinstance(n, ast.Attribute))
        assigned |= {ast.unparse(n) for n in stores if isinstance(n.ctx, ast.Store)}
    # Data that doit publishes for its commands and runners to set. No function is among it.
    assert {name.rpartition(".")[2] for name in assigned if not name.startswith("self.")} == {
        *("STRING_FORMAT", "pm_pdb", "dep_manager", "run_status", "task_dep", "targets", "say")
    }


def test_the_runner_imports_little_of_ours():
    names = {name for tree in trees(PACKAGE / "runner").values() for name in imports(tree)}
    packages = {name.split(".")[1] for name in names if name.startswith("winoforge.")}
    assert packages <= {"runner", "errors", "frozen", "resources"}


def test_an_unrelated_project_never_loads_us(tmp_path):
    other = Project(tmp_path, tmp_path / "cache")
    other.write(
        "dodo.py",
        "import sys\ndef task_a(): return {'actions': [lambda: 'winoforge' not in sys.modules]}\n",
    )
    assert other.command("x=1").text == ".  a\n"


def test_importing_a_dodo_file_does_nothing(tmp_path):
    project = Project(tmp_path, tmp_path / "cache")
    shutil.copy(PACKAGE / "templates/init/dodo.py.txt", tmp_path / "dodo.py")
    code = "import dodo, inspect; inspect.getmembers(dodo.task_winoforge)"
    run = project.command("-B", "-c", code, program="python")
    assert (run.status, run.text) == (0, "")
    assert [file.name for file in tmp_path.iterdir()] == ["dodo.py"]


@pytest.mark.parametrize(
    "start",
    [
        ("doit", "-f", "toy/dodo.py"),
        ("doit", "run", "-f", "toy/dodo.py", "-d", "toy"),
        ("python", "-m", "doit", "-f", "toy/dodo.py"),
    ],
)
def test_the_users_code_runs_once_and_the_status_survives(toy, start):
    early = "print('top level')\ndef task_early():\n    print('creator')\n"
    add(toy, "def task_fail(): return {'actions': ['false'], 'task_dep': ['gather']}\n", early)
    run = Project(toy.root.parent, toy.cache).command(*start[1:], "fail", program=start[0])
    assert run.status == 1
    assert run.text.startswith("top level\ncreator\n.  gather\n.  fail\n")
    assert toy.files() == {"all.txt": b"one"}


@pytest.mark.parametrize(
    "config",
    [
        "DOIT_CONFIG = {'default_tasks': ['copy']}",
        "DOIT_CONFIG.update(default_tasks=['copy'], backend='sqlite3')",
    ],
)
def test_the_users_own_doit_config_counts(toy, config):
    add(toy, COPY + config)
    assert toy.build().ran == {"gather", "part:a", "copy"}
    assert toy.build().ran == set()
    assert toy.command("forget", "copy", "gather").status == 0
    assert toy.build().ran == {"gather", "copy"}


def test_doit_selects_the_users_tasks_and_gives_them_their_options(toy):
    add(
        toy,
        """
from doit import create_after

def task_fetch():
    word = {"name": "word", "long": "word", "default": "none"}
    return {"params": [word], "targets": ["data/1"], "actions": ["printf %(word)s > data/1"]}

@create_after("gather")
def task_late():
    yield {"name": "a", "file_dep": ["build/parts/b/files/text"], "actions": ["true"]}

def task_all_parts():
    return {"task_dep": ["part:*"], "actions": ["true"]}
""",
    )
    assert toy.build("fetch", "--word", "two", "gather").ran == {"fetch", "gather"}
    assert toy.files() == {"all.txt": b"two"}
    assert toy.build("late:a").ran == {"fetch", "gather", "part:b", "late:a"}
    assert toy.build("all_*").ran == {"fetch", "part:a", "all_parts"}


def test_nothing_is_built_on_a_source_whose_task_failed(toy):
    add(toy, FETCH + "def task_other(): return {'actions': ['true']}\n")
    run = toy.attempt("-c")
    assert (run.status, run.results) == (2, {"fetch": "fail", "other": "success"})


def test_a_source_cannot_be_made_from_a_result(toy):
    add(toy, FETCH.replace('["stock"]', '["build/all.txt"]'))
    run = toy.command()
    assert run.status == 3
    assert "fetch makes a file that the build starts from" in run.text


@pytest.mark.parametrize("damage", [b"", b'{"copy": {"_val', b"\xff\x00\x9c", b"[]", b'{"copy":1}'])
def test_a_damaged_database_costs_only_time(toy, damage):
    add(toy, COPY)
    toy.build("copy")
    (toy.root / ".doit.json").write_bytes(damage)
    assert toy.build("copy").ran == {"copy"}
    assert "copy" in json.loads((toy.root / ".doit.json").read_text())


def test_a_program_may_start_doits_own_main(toy):
    add(toy, COPY + FETCH)
    toy.write("stock", "fetched")
    assert "status 0" in in_a_program(toy, "part")
    assert toy.files()["all.txt"] == b"fetched"
    text = in_a_program(toy, "-n", "2")
    assert "the closing line\nstatus 0" in text
    assert toy.results() == toy.expected()
    assert not (toy.root / "programmed").exists()
    assert "U report" in in_a_program(toy, "list", "-s")
    assert "status 1" in in_a_program(toy, "bitstream:vendor")
    assert "status None" in in_a_program(toy, "forget", "join")
    assert toy.build().ran == {"join"}
    toy.write("kernel.txt", "k1")
    assert "may be stale" in in_a_program(toy, "run", "-s", "join")
    assert "status 0" in in_a_program(toy, "copy")
    assert (toy.root / "copy").read_text() == "fetchedk1"
    assert "status None" in in_a_program(toy, "clean")
    assert toy.files() == {}


def test_our_main_builds_any_folder_from_any_other(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(toy.cache))
    monkeypatch.syspath_prepend(toy.root)
    package_parent.cache_clear()
    (elsewhere := tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(elsewhere)
    assert Main(toy_dodo.DEFINITION, toy.root).run(["gather"]) == 0
    assert Main(toy_dodo.DEFINITION, toy.root).run(["jion"]) == 3
    assert toy.files() == {"all.txt": b"one"}
    assert Path.cwd() == elsewhere
    assert not any(elsewhere.iterdir())
