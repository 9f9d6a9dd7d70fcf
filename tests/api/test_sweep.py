"""`winoforge sweep`, and the same from Python."""

import csv
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.api.conftest import contents
from tests.runner.project import Project as Shell
from tests.runner.tiny import write_model
from winoforge import Sweep, WinoforgeError
from winoforge.cli.main import main
from winoforge.results.build import Quality
from winoforge.results.pareto import on_front
from winoforge.results.sweep import Row
from winoforge.runner import variables
from winoforge.sweep.grid import parse_grid


def read_csv(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_rows_equal_single_builds_and_shared_steps_run_once(create, tmp_path, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(tmp_path / "empty"))
    project = create(boards=["ulx3s"])
    settings = project.folder / "project.yaml"
    settings.write_text(settings.read_text().replace("data.npz", "../samples.npz"))
    (project.folder / "data.npz").rename(tmp_path / "samples.npz")

    sweep = project.sweep({"hardware.multipliers": (1, 2, 8)}, out="rows.csv")
    assert sorted(sweep.computed) == ["data", "import", "plan", "plan", "quantize", "search"]
    assert not (project.folder / "build").exists()
    assert "multipliers" in sweep[0].reason and not sweep[0].pareto
    assert sweep[1].cycles_per_image > sweep[2].cycles_per_image and sweep[1].dsp < sweep[2].dsp
    assert sweep.front == list(sweep)[1:]

    run = Shell(project.folder, tmp_path / "empty").command("plan", sweep[2].overrides)
    assert run.text.endswith("Tasks: 5 from the cache.\n")
    plan = json.loads((project.folder / "build/plan.json").read_bytes())
    row = read_csv(tmp_path / "rows.csv")[2]
    assert (row["hardware.multipliers"], row["pareto"], row["reason"]) == ("8", "true", "")
    expected = plan["boards"]["ulx3s"]["used"] | plan
    for name in ("cycles_per_image", "latency_cycles", "dsp", "lut", "bram"):
        assert float(row[name]) == expected[name]

    before = contents(project.folder / "build")
    assert project.sweep({"hardware.multipliers": [2]}).computed == ()
    assert contents(project.folder / "build") == before


def test_a_killed_sweep_goes_on_and_a_failed_task_is_a_row(create, cache):
    shell = Shell(create().folder, cache)
    words = ["sweep", "-n", "1", "hardware.multipliers=3,5", "quantize.max_accuracy_drop=1,0"]
    words += ['quantize.format="ap_fixed<4,4>"', "dataset.mean=0.5"]
    with shell.start(*words, program="winoforge") as process:
        assert any(line.startswith("[1/4]") for line in process.stdout)
        os.killpg(process.pid, signal.SIGKILL)
    run = shell.command(*words, program="winoforge")
    assert run.status == 0, run.text
    ran = run.text.partition("Tasks that ran: ")[2].partition("\n")[0]
    assert "data" not in ran and "import" not in ran
    rows = read_csv(shell.root / "sweep.csv")
    assert [bool(row["dsp"]) for row in rows] == [True, False, True, False]
    assert rows[1]["reason"] == rows[3]["reason"]
    assert rows[1]["reason"].startswith("quantize failed.\n")
    assert (shell.root / rows[1]["reason"].rpartition("Log: ")[2]).is_file()
    assert not (shell.root / ".winoforge/sweep/lanes").exists()


MAKERS = """
from doit import get_var
from doit.tools import config_changed

def task_network():
    stock = f"stock{get_var('seed', 0)}.onnx"
    return {
        "file_dep": [stock],
        "uptodate": [config_changed(stock)],
        "targets": ["model.onnx"],
        "actions": [f"cp {stock} model.onnx"],
    }

def task_samples():
    return {"targets": ["build/mine/data.npz"], "actions": ["install -D data.npz %(targets)s"]}

def task_unrelated():
    return {"targets": ["unrelated"], "actions": ["touch unrelated"]}
"""


def test_the_users_tasks_make_each_combinations_own_files_first(create):
    folder = (project := create()).folder
    settings = folder / "project.yaml"
    settings.write_text(settings.read_text().replace("data.npz", "build/mine/data.npz"))
    for seed in (0, 1):
        write_model(folder, seed, conv=f"conv{seed}")
        shutil.copy(folder / "model.onnx", folder / f"stock{seed}.onnx")
    with (folder / "dodo.py").open("a") as dodo:
        dodo.write(MAKERS)

    *rows, failed = project.sweep({"seed": [0, 1, 2]})
    assert [row.layers[0].name for row in rows] == ["conv0", "conv1"]
    assert "stock2.onnx" in failed.reason and not failed.dsp
    assert not (folder / "unrelated").exists()
    assert os.listdir(folder / "build") == ["mine"]  # noqa: PTH208


@pytest.mark.parametrize(
    ("code", "read"),
    [
        ("import doit", []),
        ("from doit import get_var\nlambda: get_var('a') + get_var('c', 1)", ["a"]),
        ("import doit\nlambda name: doit.get_var(name)", ["a", "b"]),
        ("from doit import get_var as ask", ["a", "b"]),
    ],
)
def test_a_key_is_taken_for_read_unless_every_call_names_another(code, read, monkeypatch):
    monkeypatch.setattr(variables, "_own_code", lambda root: [code])
    assert variables.read_by_own_code(["a", "b"], Path()) == read


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["plan"], "not KEY=A,B,C"),
        (["seed="], "has no values"),
        (["seed=1,1"], "listed twice"),
        (["seed=1", "seed=2"], "given twice"),
        (["seed=1,,2"], "the values of seed"),
        (["hardware.multiplier=4,8"], "multipliers"),
        (["hardware.multipliers=4,many"], "hardware.multipliers"),
        (["hardware.multipliers=4,8", "hardware={}"], "would replace"),
        (["executor.workers=1,2"], "one executor"),
        ([f"{key}={str(list(range(40)))[1:-1]}" for key in "ab"], "1,600 combinations"),
        (["seed=1", "--out", "project.yaml"], "ends in .csv"),
        (["seed=1", "--out", "absent/a.csv"], "cannot be written"),
    ],
)
def test_a_slip_is_refused_before_any_work(create, monkeypatch, capsys, words, message):
    monkeypatch.chdir(create().folder)
    assert main(["sweep", *words]) == 1
    assert message in capsys.readouterr().err
    assert not Path(".winoforge").exists()


def test_a_sweep_of_which_nothing_can_be_built_fails_and_says_why(create, monkeypatch):
    project = create()
    monkeypatch.chdir(project.folder)
    assert main(["sweep", "seed=1,2", "--task", "smi"]) == 1
    assert ["no task smi" in row["reason"] for row in read_csv(Path("sweep.csv"))] == [True] * 2
    with pytest.raises(WinoforgeError, match="give a list"):
        project.sweep({"hardware.algorithm": "direct"})


def test_a_value_may_hold_commas():
    grid = parse_grid(["boards=[a, b],[c]", "model='x,y.onnx',builtin:z", "k=1e-3,auto"])
    assert list(grid.values()) == [[["a", "b"], ["c"]], ["x,y.onnx", "builtin:z"], [0.001, "auto"]]


@given(st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=12))
def test_the_front_is_what_nothing_beats(points):
    def beats(a, b):
        return a != b and all(x <= y for x, y in zip(a, b, strict=True))

    assert on_front(points) == [not any(beats(other, p) for other in points) for p in points]


def built(value=0.9, settings=None, **changes):
    quality = Quality(name="m", in_fixed=value, in_float=1, samples=9)
    figures = {"cycles_per_image": 100, "latency_cycles": 200, "dsp": 4, "lut": 50, "bram": 1}
    return Row(settings=settings or {"seed": 0}, quality=quality, **figures | changes)


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        (built(), built(0.8)),
        (built(clock_mhz=50, cycles_per_image=150), built(clock_mhz=25)),
        *((built(), built(**{name: 999})) for name in ("cycles_per_image", "latency_cycles")),
        *((built(), built(**{name: 999})) for name in ("dsp", "lut", "bram")),
    ],
)
def test_each_figure_counts_in_its_own_direction(better, worse):
    assert [row.pareto for row in Sweep.of([worse, better])] == [False, True]


def test_a_rate_stands_beside_the_link_s_and_the_slower_is_named():
    board = {"board": "b", "clock_mhz": 50, "cycles_basis": "counted", "images_per_second": 600}
    serial, quick = (built(**board, link_images_per_second=rate) for rate in (2, 9000))
    assert "at most 2 images/s: the link is slower" in str(serial)
    assert "at most 9,000 images/s: the core is slower" in str(quick)
    sweep = Sweep.of([serial, quick])
    assert "The link is slower in 1 of 2 rows." in repr(sweep)
    assert [each["link_images_per_second"] for each in sweep.records()] == [2, 9000]


def test_text_stays_text_in_the_csv_and_on_the_page(tmp_path):
    odd = '=cmd(),"<script>x</script>\n'
    rows = [
        built(settings={"model": odd, "n": -1}),
        Row(settings={"model": "a", "n": 2}, reason=odd),
    ]
    page = Sweep.of(rows).save(tmp_path / "a.csv").read_text("utf-8")
    first, second = read_csv(tmp_path / "a.csv")
    assert (first["model"], first["n"], second["reason"]) == (f"'{odd}", "-1", f"'{odd}")
    assert "<script" not in page and "&lt;script&gt;" in page
    assert page.count('<circle class="front"') == page.count("<svg") == 6
