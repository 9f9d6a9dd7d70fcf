"""Labels that are no classes, as users give them, and what is refused."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from tests.network.onnx_graphs import make
from tests.objectives.scenes import scenes
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError

X, MASKS, CENTRES = scenes(12)
HEAD = "input: [16, 16, 3]\nlayers:\n"
MODELS = {
    "map": "- {op: conv, filters: 3, kernel: 1}",
    "binary": "- {op: conv, filters: 1, kernel: 1, activation: sigmoid}",
    "halved": "- {op: conv, filters: 3, kernel: 2, stride: 2}",
    "one": "- {op: flatten}\n- {op: dense, units: 1}",
    "two": "- {name: a, op: conv, filters: 1, kernel: 1}\n- {name: b, op: global_max_pool}\n"
    "- {op: outputs, inputs: [a, b]}",
}


@pytest.fixture
def targets(build):
    """The stored targets of the training split, and the names of its samples."""

    def run(model, objective, source="data.npz", dataset=None, **settings):
        if model in MODELS:
            Path("m.yaml").write_text(HEAD + MODELS[model])
        keys = build(
            "data",
            model="m.yaml" if model in MODELS else model,
            objective=objective,
            dataset={"source": source, **(dataset or {})},
            **settings,
        ).keys["train"]
        return Dataset.open(Path("build/data")).split("train").targets(slice(None)), keys

    return run


def rows(keys):
    return [int(Path(key).stem) for key in keys]


def save_folder(masks):
    for folder, pictures, ending in (("images", X, "bmp"), ("masks", masks, "png")):
        Path("set", folder).mkdir(parents=True)
        for number, picture in enumerate(pictures):
            image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
            image.save(f"set/{folder}/{number}.{ending}")


@pytest.mark.parametrize(
    "y",
    [MASKS, MASKS[..., None], np.eye(3)[MASKS], MASKS.repeat(2, axis=1).repeat(3, axis=2)],
    ids=["plain", "with an axis", "one-hot", "larger"],
)
def test_masks_in_any_usual_form_are_the_same(y, targets):
    np.savez("data.npz", x=X, y=y)
    stored, keys = targets("map", "pixels")
    np.testing.assert_equal(stored, MASKS[rows(keys)].reshape(len(keys), -1))


def test_palette_files_give_their_indices_and_255_is_no_class(targets):
    masks = np.where(np.indices(MASKS.shape)[1] == 0, 255, MASKS).astype(np.uint8)
    files = [Image.fromarray(mask) for mask in masks]
    for file in files:
        file.putpalette([level for n in range(256) for level in (255 - n, n, 7)])
    save_folder(files)
    stored, keys = targets("map", "pixels", "set")
    np.testing.assert_equal(stored, masks[rows(keys)].astype(np.int8).reshape(len(keys), -1))


def test_white_is_the_second_of_two_classes(targets):
    save_folder((MASKS == 2).astype(np.uint8) * 255)
    stored, keys = targets("binary", "pixels", "set")
    np.testing.assert_equal(stored, (MASKS[rows(keys)] == 2).reshape(len(keys), -1))


def test_a_table_gives_a_number_for_each_picture(targets):
    save_folder(MASKS)
    lines = [f"set/images/{n}.bmp,{value}" for n, value in enumerate(CENTRES[:, 0])]
    Path("t.csv").write_text("\n".join(["path,label", *lines]))
    stored, keys = targets("one", "values", "t.csv")
    np.testing.assert_allclose(stored, CENTRES[rows(keys), :1], rtol=1e-6)


@pytest.mark.parametrize("flat", [False, True])
def test_an_autoencoders_targets_are_its_inputs_in_the_order_of_its_output(flat, targets):
    def layers(g, x):
        maps = g.Conv(x, g.w(3, 3, 1, 1))
        return g.Gemm(g.Flatten(maps), g.w(768, 768)) if flat else maps

    onnx.save(make(layers, (3, 16, 16)), "m.onnx")
    np.savez("data.npz", x=X)
    stored, keys = targets("m.onnx", "values", dataset={"labels": "inputs"})
    wanted = np.moveaxis(X, 3, 1) if flat else X
    np.testing.assert_allclose(stored, wanted[rows(keys)].reshape(len(keys), -1) / 255, rtol=1e-6)


NAN = np.where(np.arange(12) == 7, np.nan, 1.0)
REFUSED = [
    ("map", "pixels", {"y": MASKS + 1}, {}, "holds 3, but the model's classes are 0 to 2"),
    ("map", "pixels", {"y": CENTRES}, {}, "label is 2 of float64, but the model gives 16x16"),
    ("map", "pixels", {"y": MASKS[:5]}, {}, r"12 samples, but y has the shape \(5, 16, 16\)"),
    ("binary", "pixels", {"y": np.where(MASKS == 2, 255, MASKS)}, {}, "both 1 and 255"),
    ("one", "pixels", {"y": MASKS}, {}, "needs one output that is a map"),
    ("map", "pixels", {"y": MASKS}, {"dataset": {"classes": ["a", "b"]}}, "lists 2, but"),
    ("map", "pixels", {"y": MASKS}, {"train": {"augment": {"flip": "both"}}}, "not move masks"),
    ("one", "values", {"y": CENTRES}, {}, "label is 2 of float64, but the output 'dense1' is 1"),
    ("one", "values", {"y": NAN}, {}, "y holds NaN in row 7"),
    ("one", "values", {}, {}, "gives no labels, but m.yaml is not trained"),
    ("one", "values", {"labels": CENTRES}, {}, "needs the arrays x and y"),
    ("one", "values", {"y": NAN}, {"train": {"class_weights": "balanced"}}, "has no classes"),
    ("halved", "values", {}, {"dataset": {"labels": "inputs"}}, "takes 16x16x3 .* gives 8x8x3"),
    ("map", "pixels", {}, {"dataset": {"labels": "inputs"}}, "needs `objective: values`"),
    ("two", "values", {"y": MASKS}, {}, "has the labels y, but the model needs y_a, y_b"),
    ("two", "classes", {"y": np.arange(12) % 2}, {}, "has 2 outputs"),
    ("one", "values", {"y": NAN}, {"outputs": ["dense1"]}, "cuts a trained model"),
]


@pytest.mark.parametrize(("model", "objective", "labels", "settings", "message"), REFUSED)
def test_what_does_not_suit_is_refused(model, objective, labels, settings, message, targets):
    np.savez("data.npz", x=X, **labels)
    with pytest.raises(WinoforgeError, match=message):
        targets(model, objective, **settings)


def test_a_missing_or_coloured_mask_is_named(targets):
    save_folder(MASKS)
    Path("set/masks/3.png").unlink()
    with pytest.raises(WinoforgeError, match=r"images/3\.bmp must have one mask"):
        targets("map", "pixels", "set")
    Image.fromarray(X[0]).save("set/masks/3.png")
    with pytest.raises(WinoforgeError, match=r"masks/3\.png: is in colour"):
        targets("map", "pixels", "set")
