import json

import numpy as np
import pytest

from tests.quantize.awkward import built
from tests.quantize.cases import dense, trained
from winoforge.quantize.evaluation import Evaluation
from winoforge.quantize.gate import Verdict


def verdict(sizes, losses):
    """The float network is always right. Each class loses so many of its samples."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    lost = np.concatenate([np.arange(n) < k for n, k in zip(sizes, losses, strict=True)])
    return Verdict(labels, labels, np.where(lost, -1, labels), labels >= 0, len(labels))


@pytest.mark.parametrize(
    ("size", "lost", "passes"),
    [(1, 1, True), (3, 1, True), (24, 3, True), (2, 2, False), (4, 3, False), (40, 10, False)],
)
def test_a_class_fails_only_for_more_than_chance_explains(size, lost, passes):
    found = verdict([3000, 3000, size], [5, 5, lost])
    assert found.passes(0.01) == passes
    assert found.passes(1)


def test_many_small_classes_do_not_fail_by_chance():
    random = np.random.default_rng(0)
    for _ in range(20):
        assert verdict([3] * 2000, random.binomial(3, 0.005, 2000)).passes(0.01)


def test_ten_thousand_classes_store_only_the_cells_that_occur(tmp_path):
    x, model = np.random.default_rng(0).normal(0, 1, (90, 4)), trained([dense(10_000)], (1, 1, 4))
    labels = np.arange(90) * 111 + 120
    built(tmp_path, model, x, labels, 30, max_accuracy_drop=1)
    path = tmp_path / "build/evaluation.json"
    assert path.stat().st_size < 100_000  # nearly all of it the classes' names
    assert json.loads(path.read_bytes())["float_confusion"] is None
    arrays = model.weights["layer0"]
    answers = (x @ arrays["kernel"] + arrays["bias"]).argmax(axis=1)
    expected = tuple(zip(labels[60:], answers[60:], [1] * 30, strict=True))
    assert Evaluation.load(path).float_counts == expected
