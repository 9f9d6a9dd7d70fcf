"""`winoforge.Project`, held against the `doit` command in the same folder."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from onnx.reference import ReferenceEvaluator

from tests.api.conftest import contents
from tests.runner.project import PATIENCE
from tests.runner.project import Project as Shell
from winoforge import Project, Results, WinoforgeError
from winoforge.config.load import load_project

OWN_TASKS = """
def task_greet():
    return {"actions": ["printf hello"], "file_dep": ["build/plan.json"], "verbosity": 2}

def task_hold():
    return {"actions": ["echo $$ > pid.new; mv pid.new pid; exec sleep 600"]}
"""


def with_own_tasks(project):
    with (project.folder / "dodo.py").open("a") as dodo:
        dodo.write(OWN_TASKS)
    return project


def test_a_build_is_doits_own(create, model, data, cache, tmp_path, capsys):
    project = with_own_tasks(create())
    results = project.build("greet")
    assert Path.cwd() == tmp_path
    printed = capsys.readouterr().out
    assert "hello" in printed and "\x1e" not in printed
    assert Shell(project.folder, cache).command("plan").text.endswith("Tasks: 5 up to date.\n")

    plan, gate = (
        json.loads((project.folder / f"build/{name}.json").read_bytes())
        for name in ("plan", "quantize")
    )
    assert isinstance(results, Results) and {"plan", "greet"} < set(results.tasks)
    assert (results.cycles_per_image, results.cycles_basis) == (
        plan["cycles_per_image"],
        "estimated",
    )
    assert results.latency_cycles == plan["latency_cycles"]
    assert results.fixed_accuracy == results.quality.in_fixed == gate["fixed_accuracy"]
    assert f"{plan['cycles_per_image']} cycles per image" in results._repr_html_()

    x = data[0][:4]
    floats = [
        ReferenceEvaluator(model).run(None, {"x": i[None, None] / np.float32(255)}) for i in x
    ]
    with Project.open("work").accelerator(on="reference") as accelerator:
        np.testing.assert_allclose(accelerator.predict(x), np.squeeze(floats), atol=0.5)

    # plan.json is still there, and may now be from other settings.
    earlier = project.build("quantize", overrides={"hardware.multipliers": 9}, progress=False)
    assert (earlier.fixed_accuracy, earlier.cycles_per_image) == (results.fixed_accuracy, None)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("words", [["pln"], ["plan", "hardware.multipliers=1"], ["fails"]], ids=str)
def test_an_error_has_the_command_lines_message(create, cache, words):
    project = create()
    with (project.folder / "dodo.py").open("a") as dodo:
        dodo.write("def task_fails():\n    return {'actions': ['exit 3']}\n")
    with pytest.raises(WinoforgeError) as raised:
        project.build(*words)
    assert f"ERROR: {raised.value}\n" in Shell(project.folder, cache).command(*words).text


def test_samples_without_labels_are_judged_by_agreement(create, data):
    project = create(data=data[0])
    results = project.build("quantize")
    gate = json.loads((project.folder / "build/quantize.json").read_bytes())
    assert (results.quality.name, results.quality.in_fixed) == ("agreement", gate["agreement"])
    assert results.fixed_accuracy is None


def test_labels_by_output_are_saved_under_its_name(create, data):
    with np.load(create(data=(data[0], {"box": data[1]})).folder / "data.npz") as saved:
        assert saved.files == ["x", "y_box"]


def test_a_dodo_that_exits_does_not_end_the_caller(create):
    project = create()
    (project.folder / "dodo.py").write_text("import os; print('farewell'); os._exit(0)")
    with pytest.raises(WinoforgeError, match="farewell"):
        project.build("plan")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_tasks_end_when_the_caller_is_interrupted_or_killed(create, number):
    folder = with_own_tasks(create()).folder
    script = (
        "import signal, winoforge; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "try: winoforge.Project.open('work').build('hold')\n"
        "except KeyboardInterrupt: raise SystemExit(42)"
    )
    with subprocess.Popen([sys.executable, "-c", script]) as caller:
        while not (folder / "pid").exists():
            assert caller.poll() is None
            time.sleep(0.05)
        task = psutil.Process(int((folder / "pid").read_text()))
        caller.send_signal(number)
        assert caller.wait(PATIENCE) == (42 if number == signal.SIGINT else -number)
    assert psutil.wait_procs([task], PATIENCE)[1] == []


def test_only_its_own_project_is_replaced_and_only_when_asked(create, data):
    folder = create().folder
    before = contents(folder)
    create()
    for change in ({"seed": 1}, {"data": (data[0] // 2, data[1])}):
        with pytest.raises(WinoforgeError, match="already holds a project, with another"):
            create(**change)
    assert contents(folder) == before

    (folder / "test.npz").write_text("mine")
    with pytest.raises(WinoforgeError, match=r"test\.npz is not part of that project"):
        create(test=data, replace=True)
    assert load_project(create(seed=1, replace=True).folder).seed == 1


@pytest.mark.parametrize("name", ["project.yaml", "dodo.py", "data.npz"])
def test_a_file_of_the_users_is_never_overwritten(create, tmp_path, name):
    (tmp_path / name).write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(WinoforgeError, match="holds"):
        create(".", replace=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hardware": {"multiplier": 4}}, "multipliers"),
        ({"hardwre": {}}, "hardware"),
        ({"seed": object()}, "seed: is a object"),
        ({"model": object()}, "export to ONNX"),
        ({"model": "absent.keras"}, "there is no file"),
        ({"data": "absent"}, "there is no file or folder"),
        ({"data": (np.zeros((3, 6, 6)), [0, 1])}, r"y has the shape \(2,\)"),
        ({"data": ([[1], [1, 2]], [0, 1])}, "x does not form one array"),
        ({"data": (np.zeros((2, 6, 6)), [None, 1])}, "y holds Python objects"),
    ],
)
def test_bad_arguments_leave_nothing_behind(create, tmp_path, change, message):
    with pytest.raises(WinoforgeError, match=message):
        create("deep/work", **change)
    assert list(tmp_path.iterdir()) == []


def test_paths_and_text_reach_the_project_unchanged(create, tmp_path):
    (tmp_path / "my: photos #1").mkdir()
    classes = ["no", "1e-3", "01", "a: b", "é\n'\"", "null", "~"]
    project = create(model="lenet5", data=Path("my: photos #1"), dataset={"classes": classes})
    stored = load_project(project.folder)
    assert (stored.model, list(stored.dataset.classes)) == ("lenet5", classes)
    assert project.folder / stored.dataset.source == tmp_path / "my: photos #1"
    with pytest.raises(WinoforgeError, match=r"holds no project\.yaml"):
        Project.open("my: photos #1")
