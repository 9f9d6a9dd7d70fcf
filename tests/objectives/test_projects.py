"""Each objective from its labels to its report and to what `predict` gives."""

import re
from pathlib import Path

import numpy as np
import onnx
import pytest
from PIL import Image

from tests.network.onnx_graphs import evaluated, make
from tests.objectives.scenes import scenes
from winoforge import Accelerator, WinoforgeError
from winoforge.cli.main import main
from winoforge.report.summary import closing_lines

EVERYTHING = "data training quantize plan report"
X, MASKS, CENTRES = scenes(160)
SEGMENTER = """
input: [16, 16, 3]
layers:
  - {op: conv, filters: 8, kernel: 3, padding: same, activation: relu}
  - {op: conv, filters: 5, kernel: 1, activation: relu}
  - {op: conv, filters: classes, kernel: 1, activation: softmax}
"""
TWO_HEADS = """
input: [6]
layers:
  - {name: trunk, op: dense, units: 24, activation: relu}
  - {name: price, op: dense, units: 2}
  - {name: chance, op: dense, units: 1, inputs: trunk}
  - {name: sold, op: sigmoid}
  - {op: outputs, inputs: [price, sold]}
"""


def predicted(samples):
    with Accelerator.open("build") as accelerator:
        return accelerator.predict(samples)


def test_pixels_are_searched_scored_and_drawn(build, capsys):
    np.savez("data.npz", x=X, y=MASKS)
    Path("m.yaml").write_text(SEGMENTER)
    built = build(
        EVERYTHING,
        objective="pixels",
        model="m.yaml",
        dataset={"source": "data.npz", "classes": ["ground", "<box>", "disc"]},
        train={"epochs": 8, "learning_rate": 0.03, "class_weights": "balanced"},
        search={"iterations": 1, "max_accuracy_drop": 0.2},
    )
    search = built.read("search.json")
    assert search["chosen"] == 1 and "mean IoU" in search["reason"]

    test = list(map(int, built.keys["test"]))
    scores = predicted(X[test])
    np.testing.assert_allclose(scores.sum(axis=3), np.ones((16, 16, 16)), rtol=1e-5)
    found, wanted = scores.argmax(axis=3), MASKS[test]
    overlaps = [
        np.sum((found == n) & (wanted == n)) / np.sum((found == n) | (wanted == n))
        for n in range(3)
    ]
    assert built.read("quantize.json")["fixed_accuracy"] == pytest.approx(np.mean(overlaps))
    assert np.mean(overlaps) > 0.85
    page = Path("build/report.html").read_text("utf-8")
    assert all(f"{each:.1%}" in page for each in overlaps)
    assert "&lt;box&gt;" in page and "<box>" not in page

    np.save("x.npy", X[test])
    assert main(["predict", "x.npy", "--pictures", "masks"]) == 0
    assert f"0\tground {np.mean(found[0] == 0):.1%}, " in capsys.readouterr().out
    drawn = np.asarray(Image.open("masks/5.png"))
    np.testing.assert_equal((drawn == (0xE6, 0x9F, 0)).all(axis=2), found[5] == 1)
    assert main(["predict", "x.npy", "--pictures", "masks"]) != 0
    assert "is not empty" in capsys.readouterr().err


def test_values_of_very_different_sizes_are_learnt_together(build, capsys):
    x = np.random.default_rng(0).normal(size=(400, 6)).astype(np.float32)
    y = {"price": 3e5 + 4e4 * np.stack([x[:, 0], abs(x[:, 1])], 1), "sold": x[:, 2:3] > 0}
    np.savez("data.npz", x=x, y_price=y["price"], y_sold=y["sold"])
    Path("m.yaml").write_text(TWO_HEADS)
    built = build(EVERYTHING, objective="values", model="m.yaml", train={"learning_rate": 0.03})
    test = list(map(int, built.keys["test"]))
    found = predicted(x[test])
    for output in built.read("evaluation.json")["measures"]["outputs"]:
        wanted = y[output["name"]][test].astype(float)
        r2 = 1 - np.sum((found[output["name"]] - wanted) ** 2) / (len(test) * wanted.var(0).sum())
        assert output["fixed_accuracy"] == pytest.approx(r2, abs=1e-5)
        assert r2 > 0.8
    assert closing_lines(Path("build"))[0].startswith("R²")

    np.save("x.npy", x[test])
    assert main(["predict", "x.npy", "--out", "y.npy"]) != 0
    assert main(["predict", "x.npy", "--pictures", "p"]) != 0
    assert main(["predict", "x.npy", "--out", "y.npz"]) == 0
    np.testing.assert_equal(dict(np.load("y.npz")), found)
    assert f"\tsold: {found['sold'][0, 0]:.6g}\n" in capsys.readouterr().out


def test_reconstructions_are_drawn_as_the_pictures_that_they_stand_for(build):
    model = make(lambda g, x: g.Conv(x, np.eye(3)[..., None, None]), (3, 16, 16))
    onnx.save(model, "m.onnx")
    Path("flat").mkdir()
    for number, picture in enumerate(X[:20]):
        Image.fromarray(picture).save(f"flat/{number}.png")
    dataset = {"source": "flat", "labels": "inputs", "mean": [0.2, 0.3, 0.4], "std": 0.5}
    built = build(EVERYTHING, objective="values", model="m.onnx", dataset=dataset)
    assert built.read("quantize.json")["fixed_accuracy"] > 0.999
    assert main(["predict", "flat/7.png", "--pictures", "out"]) == 0
    np.testing.assert_allclose(np.asarray(Image.open("out/7.png"), float), X[7], atol=1)


@pytest.mark.parametrize("objective", ["classes", "values"])
def test_without_labels_the_gate_compares_with_float(objective, build):
    model = make(lambda g, x: g.dense(g.Relu(g.Conv(x, g.w(4, 3, 3, 3))), 784), (3, 16, 16))
    onnx.save(model, "m.onnx")
    np.savez("data.npz", x=X)
    project = {"objective": objective, "model": "m.onnx"}
    with pytest.raises(WinoforgeError, match="agrees with float to") as failure:
        build(quantize={"bits": 4, "max_accuracy_drop": 0.001}, **project)
    bits = int(re.search(r"Set quantize.bits to (\d+)", str(failure.value))[1])

    built = build(EVERYTHING, quantize={"bits": bits, "max_accuracy_drop": 0.001}, **project)
    test = X[list(map(int, built.keys["test"]))]
    exact = evaluated(model, np.moveaxis(test, 3, 1).astype(np.float32) / 255)
    summary, agreement = (
        built.read("quantize.json"),
        1 - np.mean((predicted(test) - exact) ** 2) / exact.var(),
    )
    assert summary["agreement"] == pytest.approx(agreement, abs=1e-6)
    assert summary["fixed_accuracy"] is summary["float_accuracy"] is None
    assert "There are no labels" in Path("build/report.html").read_text("utf-8")

    chosen = build(quantize={"bits": "auto", "max_accuracy_drop": 0.001}, **project)
    assert 4 < chosen.read("quantize.json")["layers"]["Conv0"]["weight_bits"] < 12
    with pytest.raises(WinoforgeError, match=r"gives no labels, but m\.onnx is to be trained"):
        build(train={"epochs": 1}, **project)


@pytest.mark.parametrize("sigmoid", [False, True])
def test_one_channel_tells_two_classes_apart_as_log_odds_or_as_probabilities(sigmoid, build):
    def greener(g, x):
        odds = g.Conv(x, np.reshape([-9.0, 9.0, 0.0], (1, 3, 1, 1)), [-2.0])
        return g.MaxPool(g.Sigmoid(odds) if sigmoid else odds, kernel_shape=[2, 2], strides=[2, 2])

    onnx.save(model := make(greener, (3, 16, 16)), "m.onnx")
    exact = evaluated(model, np.moveaxis(X, 3, 1).astype(np.float32) / 255)
    masks = (exact > 0.5 * sigmoid).reshape(-1, 8, 8)
    np.savez("data.npz", x=X, y=masks)
    built = build(objective="pixels", model="m.onnx", quantize={"bits": 16})
    assert built.read("quantize.json")["float_accuracy"] == 1
    with Accelerator.open("build") as accelerator:
        scores = accelerator.predict(X)
        assert scores.shape == (160, 1, 8, 8)
        np.testing.assert_equal(accelerator.masks(scores), masks)
