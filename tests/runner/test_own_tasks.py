"""Tasks and variables that a user adds to the one-line dodo.py of a real project."""

import json
import shutil

import pytest

from tests.runner import tiny
from winoforge.resources import PACKAGE

LINE = "from winoforge.tasks.dodo import *\n"
# Each copies what `stock/` holds, so a test changes what it makes by changing that.
MAKERS = """
from pathlib import Path

def task_pictures():
    stock = sorted(Path("stock/images").rglob("*.png"))
    return {
        "file_dep": stock,
        "targets": TARGETS,
        "actions": ["rm -rf images && cp -r stock/images images"],
    }

def task_network():
    return {
        "file_dep": ["stock/model.onnx"],
        "targets": ["./model.onnx"],
        "actions": ["cp stock/model.onnx model.onnx"],
    }
"""
GREETING = """
import doit
at_top = doit.get_var("who")

def task_greet():
    in_creator = doit.get_var("mode")
    def greet():
        print("heard", at_top, in_creator, doit.get_var("bits"), doit.get_var("seed"))
    return {"actions": [greet], "verbosity": 2}
"""


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def project(tmp_path, cache):
    return tiny.new_project(tmp_path / "project", cache, PACKAGE.parent, tiny.IMPORTED)


def stocked(project, targets):
    (project.root / "stock").mkdir()
    for name in ("images", "model.onnx"):
        shutil.move(project.root / name, project.root / "stock")
    project.write("dodo.py", LINE + MAKERS.replace("TARGETS", targets))
    return project


def test_tasks_that_make_the_data_and_the_model_run_first_and_the_build_uses_it(project):
    stocked(project, '["images"]')
    listed = project.command("list", "-s")
    assert listed.status == 0, listed.text
    assert "R network" in listed.text
    assert "until `doit pictures` has made images" in listed.text
    assert "There is no task plan" in project.command("info", "plan").text
    assert {"pictures", "network", "rtl:conv"} <= project.build("rtl").ran
    assert project.build("rtl").ran == set()

    tiny.write_model(project.root / "stock", 1, conv="renamed")
    ran = project.build("rtl").ran
    assert {"network", "rtl:renamed"} <= ran
    assert not {"pictures", "rtl:conv"} & ran
    assert sorted(path.name for path in project.root.glob("build/layers/*")) == ["dense", "renamed"]


def test_a_task_may_name_the_files_inside_the_data_folder(project):
    stocked(project, '[path.relative_to("stock") for path in stock]')
    assert project.build("data").results["pictures"] == "success"
    before = project.files()
    tiny.add_image(project.root / "stock", 2, 0)
    (project.root / "stock/images/2").joinpath("0.png").rename(
        project.root / "stock/images/1/x.png"
    )
    (project.root / "stock/images/2").rmdir()
    assert project.build("data").ran == {"pictures", "data"}
    assert project.files() != before


def test_a_task_may_make_a_table_and_another_the_pictures_that_it_lists(project):
    stocked(project, '["images"]')
    rows = [f"images/{label}/{n}.png,{label}\n" for label in (0, 1) for n in range(12)]
    project.write("stock/all.csv", "path,label\n" + "".join(rows))
    project.write("project.yaml", tiny.IMPORTED.replace("source: images", "source: all.csv"))
    with (project.root / "dodo.py").open("a") as dodo:
        dodo.write(
            "def task_table():\n"
            "    return {'targets': ['all.csv'], 'actions': ['cp stock/all.csv .']}\n"
        )
    assert {"table", "pictures"} <= project.build("data").ran
    assert (project.root / "build/data").is_dir()


def test_a_task_that_needs_nothing_of_the_build_runs_alone(project):
    assert stocked(project, '["images"]').build("network").ran == {"network"}
    assert project.command("clean", "network").status == 0
    assert project.command("forget", "network").status == 0
    assert project.build("./model.onnx").ran == {"network"}


def test_a_task_follows_a_file_inside_a_result_through_an_override(project):
    project.write(
        "dodo.py",
        LINE + "def task_keep():\n"
        "    files = ['build/rtl/core.f', './build/quantize.json']\n"
        "    return {'file_dep': files, 'actions': ['cp %(dependencies)s .']}\n",
    )
    copies = []
    for override, runs in [((), True), ((), False), (("quantize.bits=16",), True), ((), True)]:
        assert ("keep" in project.build("keep", *override).ran) == runs
        copies.append(json.loads((project.root / "quantize.json").read_text()))
    assert copies[0] == copies[1] == copies[3] != copies[2]
    assert (project.root / "core.f").read_bytes() == project.files()["rtl/core.f"]
    assert "keep" not in project.build("keep", "hardware.clock_mhz.ulx3s=24").ran


def test_variables_reach_get_var_even_if_they_look_like_keys(project):
    project.write("dodo.py", GREETING + LINE)
    run = project.command("greet", "who=me", "mode=fast", "bits=3", "seed=4")
    assert (run.status, run.text) == (0, ".  greet\nheard me fast 3 4\nTasks: 1 ran.\n")
    assert "warning: whom is not a key" in project.command("greet", "whom=me").text


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("train.epoch=3", "epochs"),
        ("quantise.bits=4", "quantize"),
        ("sed=1", "seed"),
        ("bords=[]", "boards"),
        ("epochs=3", "train.epochs or quantize.aware.epochs"),
    ],
)
def test_a_misspelt_key_is_an_error_beside_the_users_variables(project, word, meant):
    project.write("dodo.py", LINE + GREETING)
    run = project.command("greet", "who=me", word)
    assert run.status == 3
    assert f"Did you mean {meant}?" in run.text
    assert "heard" not in run.text


def test_a_variable_that_nothing_could_read_is_an_error(project):
    run = project.command("data", "who=me")
    assert run.status == 3
    assert "who" in run.text


def test_a_program_with_its_own_doitmain_gives_overrides(project):
    def run(*arguments):
        code = f"import doit.doit_cmd as d; print('status', d.DoitMain().run({list(arguments)}))"
        return project.command("-c", code, program="python").text

    assert "status 0" in run("plan", "quantize.bits=16", "hardware.layers.dense.ii=64")
    assert project.build("plan", "quantize.bits=16", "hardware.layers.dense.ii=64").ran == set()
    assert "Did you mean quantize?" in run("plan", "quantise.bits=4")
