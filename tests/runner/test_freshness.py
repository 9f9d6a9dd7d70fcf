"""What runs again, and what does not."""

import compileall
import hashlib
import json
import os
import shutil

from tests.runner.project import Toy, rewrite_unnoticed

PARTS = {"part:a", "part:b"}
WHOLE = {"join", "bitstream:open", "report"}


def test_a_first_build_is_right_and_a_second_runs_nothing(toy):
    assert toy.build().ran == {"gather", *PARTS, *WHOLE}
    assert toy.results() == toy.expected()
    assert set(toy.build().results.values()) == {"up-to-date"}


def test_touching_and_moving_run_nothing_even_without_the_cache(built, tmp_path):
    shutil.rmtree(built.cache)
    for file in built.root.rglob("*"):
        os.utime(file)
    assert built.build().ran == set()
    built.root = built.root.rename(tmp_path / "elsewhere")
    assert built.build().ran == set()


def test_a_change_stops_where_its_effect_stops(built):
    built.write("data/1", "ONE")
    assert built.build().ran == {"gather"}
    built.configure(parts={"a": 1, "b": 3})
    assert built.build().ran == {"part:b", *WHOLE}


def test_an_edit_that_keeps_size_and_time_is_seen(built):
    rewrite_unnoticed(built.root / "kernel.txt", b"k1")
    assert built.build().ran == PARTS | WHOLE
    assert built.results() == built.expected()


def test_edited_code_runs_rather_than_its_compiled_copy(built):
    assert compileall.compile_file(built.root / "toy_stages.py")
    stages = built.root / "toy_stages.py"
    rewrite_unnoticed(stages, stages.read_bytes().replace(b'MARK = "A"', b'MARK = "B"'))
    built.build()
    assert built.results()["parts/a/files/mark"] == b"B"


def test_going_back_and_a_fresh_clone_compute_nothing(built, tmp_path):
    first = built.files()
    built.configure(parts={"b": 2, "a": 1})
    assert built.build().ran == WHOLE
    built.configure(parts={"a": 1, "b": 2})
    assert built.build().ran == set()
    clone = Toy(tmp_path / "a $clone [2]", built.cache)
    run = clone.build()
    assert run.ran == set()
    assert "-- join (from the cache)" in run.text
    assert built.files() == clone.files() == first
    assert os.access(clone.root / "build/parts/a/files/mark", os.X_OK)


def test_an_altered_output_is_replaced_and_a_users_file_is_set_aside(built):
    rewrite_unnoticed(built.root / "build/all.txt", b"two")
    built.write("build/parts/a/files/notes", "mine")
    run = built.build()
    assert built.results() == built.expected()
    assert "build/all.txt was changed outside the build" in run.text
    assert (built.root / ".winoforge/set-aside/parts/a/files/notes").read_text() == "mine"


def test_the_files_of_a_departed_task_are_removed(built):
    built.configure(parts={"a": 1})
    built.build()
    assert not (built.root / "build/parts/b").exists()


def test_a_new_tool_version_reruns_its_task_and_a_no_op_starts_no_tool(built):
    built.install_vivado("2024.1")
    assert built.build().ran == {"bitstream:vendor", "report"}
    calls = (built.root / "bin/vivado.calls").read_text()
    built.build()
    assert (built.root / "bin/vivado.calls").read_text() == calls
    built.install_vivado("2025.1")
    assert built.build().ran == {"bitstream:vendor", "report"}


def test_a_result_outlives_its_tool_only_while_it_is_current(toy):
    toy.install_vivado()
    toy.build()
    (toy.root / "bin/vivado").unlink()
    toy.build()
    assert "vendor/design.bit" in toy.files()
    assert toy.files()["report.txt"] == b"joined"
    toy.write("data/2", "two")
    assert "the results of bitstream:vendor" in toy.build().text
    assert not (toy.root / "build/vendor").exists()


def test_the_manifest_follows_an_input_that_left_the_bitstream_alone(built):
    def manifest():
        return json.loads(built.files()["open/manifest.json"])

    before = manifest()
    digest = hashlib.sha256(built.files()["open/design.bit"]).hexdigest()
    assert before["outputs"] == {"build/open/design.bit": digest}
    assert before["seed"] == 7
    assert set(before["tasks"]) == {"gather", *PARTS, "join", "bitstream:open"}
    built.write("data/1", "One")
    built.build()
    assert manifest()["outputs"] == before["outputs"]
    assert manifest()["tasks"]["gather"]["inputs"] != before["tasks"]["gather"]["inputs"]
