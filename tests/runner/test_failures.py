"""Tasks that fail, and builds that are stopped."""

import os
import signal

import pytest

from tests.runner.project import alive, wait_until


@pytest.mark.parametrize(
    ("order", "words"),
    [
        ("refuse", ["the toy refuses"]),
        ("tool fails", ["exit status 7", "| ERROR: no licence", "Log: .winoforge/logs/join.log"]),
        ("crash", ["ZeroDivisionError: a bug in the toy", "Log: .winoforge/logs/join.log"]),
        ("exit", ["ended before its work was done"]),
        ("killed", ["memory ran out"]),
        ("full", ["No space left on device"]),
        ("nothing", ["without writing build/joined.txt"]),
        ("extra", ["build/extra.txt, which is none of its outputs"]),
    ],
)
def test_a_failure_is_explained_and_installs_nothing(toy, monkeypatch, order, words):
    toy.install_vivado()
    monkeypatch.setenv("PATH", f"{toy.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    toy.configure(parts={})
    toy.write("control/join", order)
    run = toy.attempt("join")
    assert (run.status, run.results["join"]) == (1, "fail")
    assert all(word in run.text for word in words), run.text
    assert ("Traceback" in run.text) == (order == "crash")
    assert toy.files() == {}
    assert not list(toy.cache.glob("v1/results/*"))


def test_results_behind_a_failed_task_go_and_come_back_from_the_cache(built):
    built.write("kernel.txt", "k1")
    built.write("control/join", "refuse")
    assert built.attempt().status == 1
    assert not {"joined.txt", "open/design.bit", "report.txt"} & set(built.files())
    built.write("kernel.txt", "k0")
    assert built.build().ran == set()
    assert built.results() == built.expected()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_every_child_and_keeps_finished_tasks(toy, monkeypatch, number):
    toy.install_vivado()
    monkeypatch.setenv("PATH", f"{toy.root / 'bin'}{os.pathsep}{os.environ['PATH']}")
    toy.configure(parts={"a": 1})
    toy.cache.write_text("a file, so that only the project can remember anything")
    with toy.held("join", order="tool") as (process, [grandchild]):
        assert alive(grandchild)
        process.send_signal(number)
        text, _ = process.communicate()
        wait_until(lambda: not alive(grandchild))
    assert process.returncode == (-9 if number == signal.SIGKILL else 128 + number)
    assert "Traceback" not in text
    assert "results are not being cached" in text
    assert "joined.txt" not in toy.files()
    assert toy.build("join").ran == {"join"}
    assert not list((toy.root / ".winoforge/work").iterdir())


def test_a_second_doit_is_told_so_and_may_still_look(toy):
    with toy.held("gather") as (process, _):
        for command in ("run", "clean"):
            second = toy.command(command)
            assert second.status != 0
            assert f"Another doit (process {process.pid})" in second.text
        assert toy.command("list").status == 0


def test_an_input_that_changes_and_changes_back_voids_the_result(toy):
    with toy.held("gather") as (process, _):
        toy.write("data/1", "two")
        toy.write("data/1", "one")
        toy.release()
        text, _ = process.communicate()
    assert process.returncode == 1
    assert "data changed during the build" in text
    assert toy.files() == {}


def test_a_warning_is_repeated_when_its_result_is_restored(toy):
    toy.write("control/gather", "warn")
    assert "warning: gather: mind the [gap]" in toy.build("gather").text
    toy.command("clean")
    restored = toy.build("gather")
    assert restored.ran == set()
    assert "warning: gather: mind the [gap]" in restored.text


def test_running_out_of_room_while_computing_or_restoring_leaves_nothing_half_written(toy):
    toy.write("data/1", "x" * 100_000)
    for _ in ("computing", "restoring"):
        toy.launcher = ["prlimit", "--fsize=50000"]
        run = toy.attempt("gather")
        assert (run.status, toy.files()) == (1, {})
        assert "File too large" in run.text
        assert "Traceback" not in run.text
        toy.launcher = []
        toy.build("gather")
        assert toy.files() == {"all.txt": b"x" * 100_000}
        toy.command("clean")
