"""What `predict` says about samples that are unlike the data."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from tests.quantize.awkward import built, predicted
from tests.quantize.cases import HEAD, pixels, trained
from winoforge import Accelerator

RAW = pixels(60)
KINDS = {
    "pixels": RAW,
    "unit": RAW / 255,
    "levels": RAW.astype(np.float32),
    "deep": RAW * 257.0,
    "standard": (RAW - 120.0) / 60,
}


@pytest.fixture(scope="module")
def builds(tmp_path_factory):
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in KINDS}
    for kind, x in KINDS.items():
        scaling = {"dtype": "uint8"} if kind == "pixels" else None
        built(folders[kind], trained(HEAD), x, np.arange(60) % 4, 10, scaling, max_accuracy_drop=1)
    return folders


@pytest.mark.parametrize(
    ("kind", "samples", "cause"),
    [
        ("unit", RAW, "pixels from 0 to 255"),
        ("standard", RAW, "pixels from 0 to 255"),
        ("unit", RAW / 127.5 - 1, "another normalisation"),
        ("unit", RAW / 255 / 255, "dividing by 255"),
        ("pixels", RAW / 255, "dividing by 255"),
        ("levels", RAW / 255, "dividing by 255"),
        ("pixels", KINDS["standard"], "normalised already"),
        ("pixels", (RAW - 128.0).astype(np.int8), "signed 8-bit"),
        ("pixels", RAW.astype(np.uint16) * 16, "more than 8 bits"),
        ("deep", RAW, "the data is deeper"),
    ],
)
def test_another_scale_is_named_with_both_ranges(kind, samples, cause, builds):
    said, data = predicted(builds[kind], samples)[1], KINDS[kind][:40]
    assert cause in said
    assert f"from {samples.min():.6g} to {samples.max():.6g}" in said
    assert f"data from {data.min():.6g} to {data.max():.6g}" in said


@pytest.mark.parametrize("kind", KINDS)
def test_no_alarm_for_new_dark_blank_or_white_pictures(kind, builds):
    levels = np.zeros(256, KINDS[kind].dtype)
    levels[RAW] = KINDS[kind]
    new = pixels(20, seed=5)
    for pictures in (new, new // 20, new // 128, new * 0, new * 0 + 255, new[:0]):
        assert not predicted(builds[kind], levels[pictures])[1]


def test_a_clipped_sample_is_named(builds):
    x = KINDS["unit"].copy()
    x[17, 2, 3, 1] = 3
    assert (
        "1 of 60 samples hold values that the network's input clips (the first is sample 17"
        in (predicted(builds["unit"], x)[1])
    )


def test_files_warn_in_python_and_on_the_command_line(builds, tmp_path):
    build, picture = builds["unit"] / "build", tmp_path / "a.png"
    Image.fromarray(RAW[0]).save(picture)
    with pytest.warns(RuntimeWarning, match="another scale"), Accelerator.open(build) as on:
        on.predict_files([picture])
    program = sys.executable.rpartition("/")[0] + "/winoforge"
    done = subprocess.run(
        [program, "predict", picture, "--build", build], capture_output=True, text=True, check=True
    )
    assert done.stderr.startswith("warning: The samples range from")
