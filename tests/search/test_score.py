import pytest
from pydantic import ValidationError

from tests.search.networks import FLATTEN, conv, dense, network, packaged
from winoforge.config.training import SearchSettings
from winoforge.network.lower import lower_structure
from winoforge.pipeline.suitability import interval_scores
from winoforge.search.score import PRESETS, band, suitability_scores


@pytest.mark.parametrize(
    ("preset", "published"),
    [
        ("balanced", [0.250, 0.773, 0.734, 0.800, 0.667]),
        ("kernel-weighted", [0.259, 0.693, 0.867, 0.900, 0.800]),
        ("macs-weighted", [0.241, 0.853, 0.600, 0.700, 0.534]),
        ("channel-weighted", [0.250, 0.720, 0.867, 0.900, 0.667]),
        ("kernel-focused", [3 / 11, 3 / 5, 1, 1, 1]),
        ("channel-focused", [96 / 384, 256 / 384, 1, 1, 256 / 384]),
    ],
)
def test_alexnet_has_the_published_scores(preset, published):
    scores = suitability_scores(packaged("alexnet"), preset)
    assert list(scores.values()) == pytest.approx(published, abs=6e-4)


def test_vgg16_has_the_published_scores_and_bands():
    scores = list(suitability_scores(packaged("vgg16")).values())
    published = [0.444, 0.825, 0.65, 0.85, 0.70, 0.90, 0.90, 0.80, 1, 1, 0.70, 0.70, 0.70]
    assert scores == pytest.approx(published, abs=6e-4)
    assert [band(score) for score in scores] == ["medium", "high", "medium", *["high"] * 10]


def test_interval_scores_of_alexnet_s():
    scores = interval_scores(lower_structure(packaged("alexnet_s")))
    assert list(scores.values()) == [0.625, 0.65, 1, 0.65, 1]


def test_the_kernel_term_takes_the_longer_side_and_is_capped():
    net = network((9, 9, 1), conv(2, 1), conv(2) | {"kernel": (1, 6)})
    assert list(suitability_scores(net, "kernel-focused").values()) == [1, 0.5]
    assert list(suitability_scores(net, (1, 0, 0), reference_kernel=2).values()) == pytest.approx(
        [1, 1 / 3]
    )


def test_band_edges():
    assert [band(s) for s in (0.4, 0.41, 0.69, 0.7)] == ["low", "medium", "medium", "high"]


def test_a_network_without_convolutions_has_no_scores():
    assert suitability_scores(network((4, 4, 1), FLATTEN, dense(2))) == {}


def test_weights_sum_to_one():
    assert all(sum(weights) == pytest.approx(1) for weights in PRESETS.values())
    with pytest.raises(ValidationError, match=r"must sum to 1, not to 1\.2"):
        SearchSettings(weights=(0.4, 0.4, 0.4))
