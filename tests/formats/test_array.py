"""What each version of the array stored. These files are never edited or made again.

scores.npz holds two images for each program, and what the integer reference gave for them.
"""

import json
from pathlib import Path

import numpy as np
import pytest

from tests.formats.test_stored import assert_holds
from winoforge.array.compiled import Compiled
from winoforge.array.emulator import emulate
from winoforge.array.logic import Logic
from winoforge.array.model import load_plan
from winoforge.runtime.array.program import picked
from winoforge.runtime.description import load_description

STORED = Path(__file__).with_name("array")
PRESENT = STORED / f"v{Logic.model_fields['version'].default}"
each_version = pytest.mark.parametrize("folder", sorted(STORED.iterdir()), ids=lambda f: f.name)


@pytest.mark.parametrize("name", ["bytes19", "bytes24", "bytes49", "halves103"])
def test_the_instructions_keep_their_meaning_until_the_version_rises(name):
    compiled = Compiled.load(PRESENT / "programs" / f"{name}.npz")
    stored = np.load(PRESENT / "scores.npz")
    scores = picked(emulate(compiled.program, stored[f"{name}_images"]), compiled.picks)
    np.testing.assert_array_equal(scores, stored[f"{name}_scores"])


@each_version
@pytest.mark.parametrize(("load", "file"), [(load_plan, "plan.json"), (Logic.load, "array.json")])
def test_results_open_whole(folder, load, file):
    opened = load(folder / file).model_dump(mode="json")
    assert_holds(opened, json.loads((folder / file).read_text()))


@each_version
def test_the_deployment_opens_with_its_program(folder):
    model, hardware = load_description(folder / "deploy")
    assert model.classes == ("0", "1", "2", "3")
    assert hardware.array == Logic.load(folder / "array.json").shape
    assert hardware.weights.data == (folder / "deploy/weights.bin").read_bytes()
