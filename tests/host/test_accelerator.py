"""`Accelerator` and `winoforge predict`, where no board takes part."""

import shutil
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import winoforge
from tests.host import project
from winoforge import Accelerator, WinoforgeError
from winoforge.cli.main import main
from winoforge.data.store import Dataset
from winoforge.host.describe import describe_model
from winoforge.quantize.reference import quantize_input


@pytest.fixture
def reference(built):
    return Accelerator.open(built.build, on="reference")


@pytest.fixture
def predict(built, monkeypatch, capsys):
    monkeypatch.chdir(built.root)
    return lambda *args: (main(["predict", *map(str, args)]), *capsys.readouterr())


def test_the_package_offers_three_names_and_loads_nothing():
    code = "import sys, winoforge; print(*sys.modules)"
    assert "numpy" not in subprocess.check_output([sys.executable, "-c", code], text=True)
    public = ["Accelerator", "Project", "Results", "Sweep", "WinoforgeError", "__version__"]
    assert winoforge.__all__ == public
    assert winoforge.__version__[0].isdigit() and not hasattr(winoforge, "Plan")


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, np.float64])
def test_raw_samples_of_any_type_give_the_same_scores(reference, pictures, dtype):
    scores = reference.predict(pictures.pixels.astype(dtype))
    np.testing.assert_array_equal(scores, pictures.scores, strict=True)


def test_lists_and_empty_batches_work(reference, pictures):
    np.testing.assert_array_equal(reference.predict(pictures.pixels.tolist()), pictures.scores)
    assert reference.predict(pictures.pixels[:0]).shape == (0, 3)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros(project.SHAPE), r"pass sample\[None\]"),
        (3, "takes a batch, Nx5x7x3"),
        (np.zeros((2, 4, 4, 3)), "the network takes Nx5x7x3"),
        (np.full((1, *project.SHAPE), np.nan), "NaN"),
        ([[1, 2], [3]], "do not form one array"),
    ],
)
def test_bad_samples_are_refused(reference, samples, message):
    with pytest.raises(WinoforgeError, match=message):
        reference.predict(samples)


@given(halves=st.lists(st.integers(-600, 600), min_size=105, max_size=105))
def test_inputs_round_and_saturate_as_in_the_build(built, halves):
    graph = built.network.graph
    x = np.array(halves, np.float32).reshape(1, *project.SHAPE) / 256
    coding = describe_model(graph, Dataset.open(built.build / "data")).input
    np.testing.assert_array_equal(coding.encode(x), quantize_input(graph, x))


def test_a_lone_score_is_split_at_its_threshold(tmp_path):
    project.write_project(tmp_path, project.tiny_network(outputs=1), classes=("no", "yes"))
    scores = np.array([[-1], [0], [1 / 16]], np.float32)
    assert Accelerator.open(tmp_path / "build").classify(scores) == ["no", "no", "yes"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"on": "zedboard"}, "Choose from reference, csim, sim, kcu116, pynq-z2, ulx3s"),
        ({"on": "csim"}, "has not been built. Run `doit csim`"),
        ({"on": "sim"}, "has not been built. Run `doit sim`"),
        ({"on": "reference", "device": "port"}, "are for boards"),
        ({"timeout": float("inf")}, "some seconds above 0"),
    ],
)
def test_bad_targets_are_refused(built, options, message):
    with pytest.raises(WinoforgeError, match=message):
        Accelerator.open(built.build, **options)


def test_an_incomplete_build_is_refused(copy):
    (copy / "quantized.npz").write_bytes(b"PK")
    with pytest.raises(WinoforgeError, match="cannot be read"):
        Accelerator.open(copy)
    shutil.rmtree(copy / "data")
    with pytest.raises(WinoforgeError, match="Run `doit data`"):
        Accelerator.open(copy)
    with pytest.raises(WinoforgeError, match="no such folder"):
        Accelerator.open(copy / "elsewhere")


def test_a_closed_accelerator_says_so(reference, pictures):
    reference.close()
    with pytest.raises(WinoforgeError, match="is closed"):
        reference.predict(pictures.pixels)


def test_the_cpu_takes_over_only_when_asked_and_says_so(built, pictures, predict, tmp_path):
    device = str(tmp_path / "xdma0")
    with pytest.raises(WinoforgeError, match="xdma0_user: No such file"):
        Accelerator.open(built.build, "kcu116", device=device)
    with pytest.warns(RuntimeWarning, match="Running on the CPU, not on kcu116.*xdma0_user"):
        accelerator = Accelerator.open(built.build, "kcu116", device=device, fallback=True)
    assert accelerator.on == "reference"
    np.testing.assert_array_equal(accelerator.predict(pictures.pixels), pictures.scores)
    status, _, errors = predict(pictures.files[0], "--on=kcu116", "--device", device, "--fallback")
    assert status == 0 and errors.startswith("warning: Running on the CPU")


@pytest.mark.parametrize(
    ("engine", "tool", "tasks"),
    [("csim", "g++", ("headers", "compile", "csim")), ("sim", "verilator", ("verilate", "sim"))],
)
def test_the_simulators_give_the_reference_scores(built, copy, pictures, engine, tool, tasks):
    if not shutil.which(tool):
        pytest.skip(f"needs {tool}")
    project.run_steps(copy.parent, built.steps, *tasks)
    scores = Accelerator.open(copy, engine).predict(pictures.pixels)
    np.testing.assert_array_equal(scores, pictures.scores)


def test_predict_prints_a_class_a_sample(predict, pictures, tmp_path):
    classes = [project.CLASSES[n] for n in pictures.scores.argmax(1)]
    np.save(tmp_path / "raw.npy", pictures.pixels)
    for source, names in ((pictures.folder, pictures.files), (tmp_path / "raw.npy", range(11))):
        status, text, _ = predict(source, "--out", tmp_path / "scores")
        assert status == 0
        assert text.splitlines() == [f"{a}\t{b}" for a, b in zip(names, classes, strict=True)]
        np.testing.assert_array_equal(np.load(tmp_path / "scores"), pictures.scores, strict=True)


def test_predict_walks_a_messy_folder(predict, pictures, tmp_path):
    (tmp_path / "b").mkdir()
    Image.fromarray(pictures.pixels[0]).resize((70, 50)).convert("L").save(tmp_path / "b/é 1.JPG")
    shutil.copyfile(pictures.files[1], tmp_path / "a\tb.png")
    for clutter in ("._a.png", "Thumbs.db", "notes.txt"):
        (tmp_path / clutter).write_text("not an image")
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    status, text, _ = predict(tmp_path)
    names = [line.split("\t")[0] for line in text.splitlines()]
    assert (status, names) == (0, [repr(f"{tmp_path}/a\tb.png"), f"{tmp_path}/b/é 1.JPG"])


def test_predict_refuses_bad_input_and_loses_nothing(predict, pictures, tmp_path):
    np.save(raw := tmp_path / "raw.npy", pictures.pixels)
    np.save(tmp_path / "objects.npy", np.array([{}]))
    (tmp_path / "empty").mkdir()
    (tmp_path / "text.png").write_text("no")
    (tmp_path / "blank.npy").touch()
    for arguments, message in (
        ([tmp_path / "absent.png"], "no such file"),
        ([tmp_path / "empty"], "holds no images"),
        ([tmp_path / "text.png", "--out", raw], "text.png: is not a PNG"),
        ([tmp_path / "objects.npy"], "not an array of numbers"),
        ([tmp_path / "blank.npy"], "not an array of numbers"),
        ([raw, pictures.files[0]], "must be the only input"),
        ([raw, "--out", raw], "would be overwritten"),
        ([raw, "--out", tmp_path / "absent" / "s.npy"], "folder that can be written"),
    ):
        status, text, errors = predict(*arguments)
        assert (status, text) == (1, "") and message in errors
    np.testing.assert_array_equal(np.load(raw), pictures.pixels)
