"""doit's own commands and options."""

import json

import pytest

from winoforge.runner.cores import share, usable_cores


def test_a_plain_run_ends_with_the_figures_and_what_it_left_out(toy):
    run = toy.command()
    assert run.status == 0
    assert ".  join\n" in run.text
    closing = run.text.partition("the closing line")[2]
    assert "bitstream:vendor: vivado was not found. Install" in closing


def test_a_group_runs_what_it_can_and_names_the_rest(toy):
    run = toy.build("bitstream")
    assert "bitstream:open" in run.ran
    assert "bitstream:vendor" not in run.results
    assert "bitstream:vendor: vivado was not found" in run.text


@pytest.mark.parametrize("name", ["bitstream:vendor", "both", "build/vendor/design.bit"])
def test_a_named_task_without_its_tool_fails_after_only_its_stand_in(toy, name):
    run = toy.attempt(name)
    assert run.status == 1
    assert run.results == {"gather": "success", "bitstream:vendor": "fail"}
    assert "Install AMD Vivado" in run.text
    assert "Or run it by hand." in run.text


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["jion"], "Did you mean join?"),
        (["part:z"], "This project has part:a, part:b."),
        (["nothing:*"], "There is no task nothing:*"),
        (["join", "-n", "2"], "Options go before"),
        (["info", "jion"], "Did you mean join?"),
        (["run", "-s", "join"], "may be stale"),
        (["ignore", "join"], "not supported"),
        (["reset-dep"], "not supported"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(toy, arguments, words):
    run = toy.command(*arguments)
    assert run.status != 0
    assert words in run.text
    assert "Traceback" not in run.text
    assert toy.files() == {}


def test_json_on_standard_output_is_all_that_is_printed(built):
    tasks = json.loads(built.command("run", "-r", "json", "part:*").text)["tasks"]
    assert {task["name"] for task in tasks} == {"gather", "part:a", "part:b"}


def test_list_and_info_see_staleness_upstream(built):
    assert "U report" in built.command("list", "-s").text
    built.write("kernel.txt", "k1")
    listed = built.command("list", "-s").text
    assert "U gather" in listed
    assert "R report" in listed
    assert "source ./kernel.txt changed" in built.command("info", "part:a").text


def test_clean_spares_the_users_files_and_the_cache(built):
    built.write("build/notes", "mine")
    built.write("build/parts/a/files/notes", "mine too")
    before = built.files()
    assert built.command("clean", "--dry-run").status == 0
    assert built.files() == before
    assert built.command("clean", "part").status == 0
    assert {"all.txt", "joined.txt"} <= set(built.files())
    assert "parts/b/files/text" not in built.files()
    built.write("settings.json", "broken")
    assert built.command("clean").status == 0
    assert set(built.files()) == {"notes", "parts/a/files/notes"}
    built.configure(parts={"a": 1, "b": 2})
    assert built.build().ran == set()
    assert (built.root / ".winoforge/set-aside/parts/a/files/notes").read_text() == "mine too"


def test_forget_and_always_compute_again(built):
    assert built.command("forget", "part").status == 0
    assert built.build().ran == {"part:a", "part:b"}
    assert built.build("-a", "gather").ran == {"gather"}
    assert built.command("forget").status == 0
    assert built.build("part:a").ran == {"gather", "part:a"}


def test_a_task_that_acts_on_the_world_runs_each_time_it_is_named(built):
    assert not (built.root / "programmed").exists()
    assert built.build("program").ran == built.build("program").ran == {"program"}
    assert (built.root / "programmed").read_text() == "xx"


def test_a_users_own_task_can_follow_a_result(toy):
    with (toy.root / "dodo.py").open("a") as dodo:
        dodo.write(
            "def task_copy():\n"
            "    return {'file_dep': ['build/all.txt'], 'actions': ['cp build/all.txt copy.txt']}\n"
        )
    assert toy.build("copy").ran == {"gather", "copy"}
    assert (toy.root / "copy.txt").read_text() == "one"
    assert toy.build("copy").ran == set()


@pytest.mark.skipif(usable_cores() < 2, reason="needs two cores")
def test_tasks_run_side_by_side_within_the_cores(toy):
    with toy.held("part:a", "part:b") as (_, [_, _, first, _, _, second]):
        assert first + second <= usable_cores()


def test_one_at_a_time_the_longest_chain_starts_first(toy):
    toy.configure(parts={"a": 1, "b": 9, "c": 5})
    started = [line[3:] for line in toy.command("-n", "1", "part").text.splitlines()[1:4]]
    assert started == ["part:b", "part:c", "part:a"]


@pytest.mark.parametrize(
    ("wishes", "cores", "places", "granted"),
    [
        ([(1, 8), (1, 1), (1, 8)], 8, 8, [4, 1, 3]),
        ([(1, 8), (1, 8), (1, 8)], 2, 8, [1, 1]),
        ([(1, 8), (1, 8)], 4, 1, [4]),
        ([(4, 4), (1, 1)], 3, 3, []),
        ([(1, 1)], 0, 1, []),
    ],
)
def test_cores_are_shared_out(wishes, cores, places, granted):
    assert share(wishes, cores, places) == granted
