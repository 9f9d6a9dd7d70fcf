import pytest

from tests.search.projects import SMALL, context, steps_of
from winoforge.errors import WinoforgeError

# Its 0.59 million dense weights need more block RAM than the ULX3S has.
BIG_HEAD = """
input: [12, 12, 1]
layers:
  - {op: conv, filters: 8, kernel: 3, padding: same, activation: relu}
  - {op: flatten}
  - {op: dense, units: 512, activation: relu}
  - {op: dense, units: classes}
"""
SEARCH = {"iterations": 2}


def trainings(root, definition=SMALL, **settings):
    steps = steps_of("training", context(root, definition, **settings))
    return {name: step for name, step in steps.items() if name.startswith("train:")}


def test_a_design_too_big_for_the_board_fails_before_training(tmp_path):
    with pytest.raises(WinoforgeError, match=r"does not fit ulx3s.*block RAMs.*'dense1'"):
        context(tmp_path, BIG_HEAD, boards=["ulx3s"], hardware={"architecture": "pipeline"})


def test_the_head_shrinks_until_the_network_fits(tmp_path):
    outline = context(tmp_path, BIG_HEAD, boards=["ulx3s"], search=SEARCH).outline
    original, *_, last = outline.candidates
    assert "does not fit ulx3s" in original.skipped
    assert (last.rule, last.skipped) == ("head", None)
    assert last.cycles > 0
    assert all(candidate.skipped for candidate in outline.candidates[:-1])
    assert (
        len(context(tmp_path, BIG_HEAD, boards=["kcu116"], search=SEARCH).outline.candidates) == 1
    )


def test_a_baseline_is_trained_though_it_cannot_fit(tmp_path):
    settings = {"boards": ["ulx3s"], "search": SEARCH | {"baseline": True}}
    original = context(tmp_path, BIG_HEAD, **settings).outline.candidates[0]
    assert original.unusable and not original.skipped


def test_candidates_over_the_mac_limit_are_skipped(tmp_path):
    original = 8 * 8 * 8 * 25 + 4 * 4 * 12 * 8 * 9
    search = SEARCH | {"max_macs": original - 1}
    assert list(trainings(tmp_path, search=search)) == ["train:1", "train:2"]
    with pytest.raises(WinoforgeError, match=r"not even the last \(number 2\).*search\.max_macs"):
        context(tmp_path, search=SEARCH | {"max_macs": 10})


def test_a_pin_trains_one_candidate_or_with_inheritance_its_forebears(tmp_path):
    assert list(trainings(tmp_path, search=SEARCH | {"pin": 1})) == ["train:1"]
    chain = trainings(tmp_path, search=SEARCH | {"pin": 1, "inherit": True})
    assert list(chain) == ["train:0", "train:1"]
    assert str(chain["train:1"].inputs["parent"]) == "build/train/0/trained.npz"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"search": SEARCH | {"pin": 3}}, r"search\.pin: is 3, but the candidates are 0 to 2"),
        ({"search": SEARCH | {"pin": 0, "max_macs": 20_000}}, r"(?s)0 cannot be built.*of 1, 2\."),
        ({"train": {"class_weights": {"rows": 2}}}, r"no class 'rows'. The classes are 'row', "),
        ({"search": SEARCH, "hardware": {"multipliers": 1}}, r"hardware\.multipliers: 1 leaves"),
    ],
)
def test_impossible_settings_are_named(tmp_path, settings, message):
    with pytest.raises(WinoforgeError, match=message):
        context(tmp_path, **settings)


@pytest.mark.parametrize(
    "change",
    [
        {"search": {"iterations": 3, "max_accuracy_drop": 0.2, "weights": "macs-focused"}},
        {"quantize": {"bits": 16}},
        {"hardware": {"multipliers": 9, "clock_mhz": 40}},
        {"boards": ["ulx3s", "kcu116"]},
    ],
)
def test_only_the_architecture_and_its_training_are_in_a_trainings_key(tmp_path, change):
    before = trainings(tmp_path, search=SEARCH)
    after = trainings(tmp_path, **{"search": SEARCH} | change)
    assert len(before) == 3
    assert before == {name: after[name] for name in before}
