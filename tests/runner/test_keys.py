"""The parts of a key: contents, code and tools."""

import hashlib
import os
import sys
import time
from pathlib import Path

import pytest

from tests.runner.project import rewrite_unnoticed
from winoforge.errors import WinoforgeError
from winoforge.runner import digests
from winoforge.runner.code import Code
from winoforge.runner.digests import Digests
from winoforge.runner.graph import Graph
from winoforge.runner.step import Step
from winoforge.runner.tools import find_tool

DATA = Path("data")


def look(root, what):
    fresh = Digests(root)
    seen = fresh.look(what)
    fresh.save()
    return seen.digest


@pytest.mark.parametrize("what", [DATA, tuple(f"data/{n}" for n in range(301))])
def test_only_changed_files_of_a_large_dataset_are_read_again(tmp_path, monkeypatch, what):
    (tmp_path / DATA).mkdir()
    for number in range(300):
        (tmp_path / DATA / str(number)).write_bytes(b"old")
    later = time.time_ns() + 10**10
    monkeypatch.setattr(time, "time_ns", lambda: later)
    first = look(tmp_path, what)
    read, content = [], digests._content
    monkeypatch.setattr(digests, "_content", lambda *a: read.append(a[0]) or content(*a))
    assert (look(tmp_path, what), read) == (first, [])
    time.sleep(0.02)
    rewrite_unnoticed(tmp_path / DATA / "7", b"new")
    assert look(tmp_path, what) != first
    assert [Path(file).name for file in read] == ["7"]


def test_a_file_written_just_now_is_not_trusted_to_its_times(tmp_path, monkeypatch):
    (tmp_path / "file").write_bytes(b"old")
    frozen = (tmp_path / "file").stat()
    monkeypatch.setattr(time, "time_ns", lambda: frozen.st_ctime_ns)
    monkeypatch.setattr(digests, "_status", lambda _: frozen)
    look(tmp_path, Path("file"))
    (tmp_path / "file").write_bytes(b"new")
    assert look(tmp_path, Path("file")) == hashlib.sha256(b"new").hexdigest()


def test_links_are_followed_and_odd_entries_do_no_harm(tmp_path):
    (tmp_path / DATA).mkdir()
    (tmp_path / "far").mkdir()
    for name, target in (("class", "../far"), ("loop", "."), ("broken", "nowhere")):
        (tmp_path / DATA / name).symlink_to(target)
    os.mkfifo(tmp_path / DATA / "pipe")
    before = look(tmp_path, DATA)
    (tmp_path / "far" / os.fsdecode(b"caf\xe9")).write_text("x")
    assert look(tmp_path, DATA) != before


def test_code_is_followed_through_every_import_that_can_run(tmp_path, monkeypatch):
    sources = {
        "__init__": "def __getattr__(name):\n    from sample import lazy",
        "stage": "from . import near\nif TYPE_CHECKING:\n    import sample.types\n"
        "def run():\n    from sample.inner import name",
        "inner": "import numpy.linalg, os",
        **dict.fromkeys(["near", "lazy", "types", "unused"], ""),
    }
    (tmp_path / "sample").mkdir()
    for name, source in sources.items():
        (tmp_path / f"sample/{name}.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    closure = Code(tmp_path).closure("sample.stage")
    assert list(closure.modules) == ["sample", "sample.inner", "sample.near", "sample.stage"]
    assert closure.packages == {"numpy"}
    assert "sample" not in sys.modules


def test_a_native_tool_is_preferred_and_yowasp_is_found_beside_python(tmp_path, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path))
    assert find_tool("ecpbram").program in ("ecpbram", "yowasp-ecpbram")
    (tmp_path / "ecpbram").write_text("#!/bin/sh\necho; echo '**** Trellis v1.4'")
    (tmp_path / "ecpbram").chmod(0o755)
    assert find_tool("ecpbram").version == "Trellis v1.4"


def test_a_setting_may_name_an_installation_folder(tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/vitis_hls").touch(0o755)
    assert find_tool("vitis-hls", tmp_path).program == "vitis_hls"
    assert find_tool("vivado", tmp_path) is None


def test_a_graph_refuses_shared_outputs_and_a_step_that_reads_its_own():
    def step(name, output, **inputs):
        return Step(name=name, summary="", run="m:f", inputs=inputs, outputs=[Path(output)])

    with pytest.raises(ValueError, match="overlaps"):
        Graph([step("a", "build/x/y"), step("b", "build/x")])
    with pytest.raises(WinoforgeError, match="its own results"):
        Graph([step("data", "build/data", source=Path())])
