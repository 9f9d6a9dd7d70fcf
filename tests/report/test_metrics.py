import numpy as np
import pytest
from sklearn import metrics

from tests.search.networks import packaged
from winoforge.config.training import SearchSettings
from winoforge.quantize.evaluation import counted
from winoforge.report.metrics import class_scores, commonest_errors, macro_average, wilson_interval
from winoforge.report.suitability import suitability


def test_scores_agree_with_scikit_learn():
    labels, predicted = np.random.default_rng(0).integers(0, 4, (2, 200))
    scores = class_scores(counted(labels, predicted), 4)
    for label, score in enumerate(scores):
        actual, found = labels == label, predicted == label
        assert score.sensitivity == pytest.approx(metrics.recall_score(actual, found))
        assert score.specificity == pytest.approx(metrics.recall_score(~actual, ~found))
        assert score.f1 == pytest.approx(metrics.f1_score(actual, found))
    expected = metrics.f1_score(labels, predicted, average="macro")
    assert macro_average(scores).f1 == pytest.approx(expected)


def test_a_class_absent_from_the_test_split_has_no_sensitivity():
    scores = class_scores(((0, 0, 3), (0, 1, 1)), 2)
    assert (scores[0].specificity, scores[1].sensitivity) == (None, None)
    assert macro_average(scores).sensitivity == 0.75


def test_commonest_errors_leave_out_the_diagonal():
    counts = ((0, 0, 9), (0, 1, 1), (1, 0, 4), (1, 1, 9), (1, 2, 2), (2, 2, 9))
    assert commonest_errors(counts, 2) == [(4, 1, 0), (2, 1, 2)]


def test_the_interval_agrees_with_scipy():
    from scipy.stats import binomtest

    expected = binomtest(381, 400).proportion_ci(method="wilson")
    assert wilson_interval(381 / 400, 400) == pytest.approx(tuple(expected))


def test_a_layer_that_leads_in_every_term_never_leaves_its_band():
    rows = suitability(packaged("alexnet_s"), SearchSettings())
    assert [row.steadiness == 1 for row in rows] == [False, False, True, False, True]
