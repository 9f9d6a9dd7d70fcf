"""From a model's file and a data set to scores, which must be those of the model's own runtime."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from PIL import Image

from winoforge.config.board import load_board
from winoforge.config.project import Project
from winoforge.data.prepare import prepare
from winoforge.data.preprocess import Preprocessing
from winoforge.data.scan import survey
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower
from winoforge.runner.job import local_job
from winoforge.runtime.samples import read_samples
from winoforge.search.outline import make_outline

COUNT = 80


class Case:
    """An ONNX model that may reshape and convolve its input, with samples that it labels itself."""

    def __init__(self, root, sizes, reshape=None, convolve=False):
        self.root, random = root, np.random.default_rng(0)
        nodes, stored, name, seen = [], {}, "x", reshape or sizes

        def add(op, *arrays):
            nonlocal name
            own = {f"{op}{n}": array for n, array in enumerate(arrays)}
            stored.update(own)
            nodes.append(onnx.helper.make_node(op, [name, *own], [name := op.lower()]))

        def weights(*shape):
            return random.normal(size=shape).astype(np.float32)

        if reshape:
            add("Reshape", np.array([-1, *reshape]))
        if convolve:
            add("Conv", weights(2, seen[0], *[1] * len(seen[1:])))
        add("Flatten")
        dense = weights(2, np.prod(seen[1:]), 4) if convolve else weights(1, np.prod(seen), 4)
        add("MatMul", (dense - dense.mean(axis=1, keepdims=True)).reshape(-1, 4))  # even classes
        info, kind = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
        tensors = [onnx.numpy_helper.from_array(array, key) for key, array in stored.items()]
        ends = [info("x", kind, ["n", *sizes])], [info(name, kind, ["n", 4])]
        model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "g", *ends, tensors))
        onnx.save(model, root / "m.onnx")
        self.x = random.integers(0, 256, (COUNT, *sizes), np.uint8)
        (self.scores,) = ReferenceEvaluator(model).run(None, {"x": self.x / np.float32(255)})
        self.y = self.scores.argmax(axis=1)

    def build(self, x=None, y=None, source="d.npz", **keys):
        y = self.y if y is None else y
        np.savez(self.root / "d.npz", x=self.x if x is None else x, y=y)
        dataset = {"source": source, "scale": 1 / 255, **keys}
        project = Project(dataset=dataset, model="m.onnx", boards=["kcu116"])
        boards, found = [load_board(self.root, "kcu116")], survey(self.root, project.dataset)
        outline = make_outline(self.root, project, boards, found)
        params = {"dataset": dataset, "seed": 0, "shape": outline.input_shape}
        params |= {"classes": outline.classes, "model_input": outline.model_input.model_dump()}
        prepare(job := local_job(self.root, params))
        self.data = Dataset.open(self.root / "build/data")
        self.warnings = "\n".join(job.warnings)
        return self.data.preprocessing

    def check(self, preprocessing, raw):
        lowered = lower(load_model(self.root / "m.onnx"))
        scores = run_float(lowered, preprocessing.apply(raw))
        np.testing.assert_allclose(scores, self.scores, atol=1e-3)
        train = self.data.split("train")
        assert np.array_equal(run_float(lowered, train.read(slice(None))).argmax(1), train.labels)

    def save(self, pictures):
        files = [self.root / f"images/{label}/{n}.png" for n, label in enumerate(self.y)]
        for file, picture in zip(files, pictures, strict=True):
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture).save(file)
        return files


@pytest.mark.parametrize(
    ("sizes", "reshape", "convolve"),
    [
        ((6, 20), None, False),
        ((20, 6), None, False),
        ((4, 4), None, False),
        ((2, 32), None, True),
        ((32, 2), None, True),
        ((20, 6), (6, 20), False),
        ((20, 6), (1, 6, 20), True),
        ((3, 64), (3, 8, 8), True),
        ((3, 5, 7), None, True),
        ((72,), (2, 6, 6), False),
    ],
)
@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_data_in_the_models_own_shape(tmp_path, sizes, reshape, convolve, dtype):
    case = Case(tmp_path, sizes, reshape, convolve)
    preprocessing = case.build(case.x.astype(dtype))
    case.check(preprocessing, case.x)
    case.check(preprocessing, case.x.reshape(COUNT, -1))
    assert "layout" not in case.warnings


@pytest.mark.parametrize(("sizes", "flat"), [((6, 6, 6), 0), ((7, 7), 0), ((3, 5, 7), 1)])
def test_a_shape_that_cannot_tell(tmp_path, sizes, flat):
    case = Case(tmp_path, sizes, convolve=True)
    first, last = (
        x.reshape(COUNT, -1) if flat else x for x in (case.x, np.moveaxis(case.x, 1, -1))
    )
    with pytest.raises(WinoforgeError, match=r"cannot tell.*dataset\.layout: channels_first"):
        case.build(first)
    case.check(case.build(first, layout="channels_first"), first)
    assert "layout" not in case.warnings
    case.check(case.build(last), last)
    assert "dataset.layout" in case.warnings


def test_a_layout_that_the_shape_denies_is_refused(tmp_path):
    with pytest.raises(WinoforgeError, match="3x5x7, which is channels_first"):
        Case(tmp_path, (3, 5, 7), convolve=True).build(layout="channels_last")


@pytest.mark.parametrize(
    ("sizes", "convolve", "shape", "layout"),
    [
        ((48,), False, (6, 8), None),
        ((144,), False, (6, 8, 3), "channels_last"),
        ((144,), False, (3, 6, 8), "channels_first"),
        ((6, 8), False, (6, 8), None),
        ((6, 8), True, (6, 8), None),
        ((8, 8), True, (8, 8), "channels_first"),
        ((3, 3, 3), True, (3, 3, 3), "channels_first"),
    ],
)
def test_pictures_of_as_many_values(tmp_path, sizes, convolve, shape, layout):
    case = Case(tmp_path, sizes, convolve=convolve)
    x = case.x.reshape(COUNT, *shape)
    case.check(case.build(x, layout=layout), x)
    files = case.save(np.moveaxis(x, 1, -1) if x.ndim == 4 and layout == "channels_first" else x)
    preprocessing = case.build(source="images", layout=layout)
    case.check(preprocessing, np.stack([preprocessing.load_image(file) for file in files]))


def test_a_flat_input_refuses_pictures_of_another_size(tmp_path):
    Image.new("L", (7, 6)).save(tmp_path / "a.png")
    with pytest.raises(WinoforgeError, match=r"a\.png: has 6x7 pixels, but .* 48 values"):
        Preprocessing((1, 1, 48)).load_image(tmp_path / "a.png")


@pytest.mark.parametrize("shape", [(6, 25), (20, 6), (12, 20)])
def test_signals_are_not_resized(tmp_path, build, shape):
    x = np.random.default_rng(0).normal(size=(20, *shape))
    np.savez(tmp_path / "d.npz", x=x, y=np.arange(20) % 2)
    with pytest.raises(WinoforgeError, match=r"not resized.*dataset\.resize: true"):
        build("d.npz", shape=(6, 20, 1))
    assert build("d.npz", shape=(6, 20, 1), resize=True).data.preprocessing.source_shape == shape


@pytest.mark.parametrize("names", [(1, 2, 3, 4), (3, 10, 20, 21)])
def test_labels_that_are_no_output_numbers(tmp_path, names):
    case = Case(tmp_path, (16,))
    case.check(case.build(y=np.array(names)[case.y]), case.x)
    assert case.data.classes == tuple(map(str, names))
    with pytest.raises(WinoforgeError, match=r"dataset\.classes"):
        case.build(y=np.arange(COUNT) % 3 + 5)


@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity"), (1e39, "1e")])
def test_what_is_not_finite_is_placed(tmp_path, build, monkeypatch, value, word):
    monkeypatch.setattr("winoforge.data.arrays._CHUNK_BYTES", 100)
    x, y = np.zeros((20, 4)), np.arange(20) % 2.0
    x[13, 2] = value
    np.savez(tmp_path / "d.npz", x=x, y=y)
    with pytest.raises(WinoforgeError, match=rf"d\.npz: x holds {word}.* in row 13 .*at \[2\]"):
        build("d.npz", shape=(1, 1, 4))
    np.save(tmp_path / "p.npy", x)
    with pytest.raises(WinoforgeError, match=rf"p\.npy: holds {word}.* in row 13 "):
        read_samples([tmp_path / "p.npy"])
    y[7] = value
    np.savez(tmp_path / "d.npz", x=np.zeros_like(x), y=y)
    with pytest.raises(WinoforgeError, match=rf"d\.npz: y holds {word}.* in row 7 "):
        build("d.npz", shape=(1, 1, 4))
