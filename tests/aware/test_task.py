"""`quantize.aware` as a user meets it."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from pydantic import ValidationError

from tests.quantize.cases import LAYERS, calibrated, dataset, pixels, trained
from winoforge.aware.fit import augmented, fit
from winoforge.aware.losses import loss_for
from winoforge.config.quantize import AwareSettings, QuantizeSettings
from winoforge.ir.integer import IntNetwork
from winoforge.quantize.convert import convert
from winoforge.quantize.view import View
from winoforge.quantize.widths import widths_for

PROJECT = """
dataset: {source: data.npz}
model: net.yaml
train: {epochs: 2}
quantize: {bits: 4, max_accuracy_drop: 1, aware: {epochs: 2, threads: 1}}
boards: [kcu116]
"""
NETWORK = """
input: [9, 8, 3]
classes: 2
layers:
  - {op: conv, filters: 4, kernel: 3, activation: relu}
  - {op: global_avg_pool}
  - {op: dense, units: classes}
"""


def test_the_key_takes_yes_no_or_settings_and_refuses_what_it_cannot_honour():
    assert QuantizeSettings(aware=True).aware == AwareSettings()
    assert QuantizeSettings(aware=False).aware is None
    assert QuantizeSettings(aware={"epochs": 3}).aware.epochs == 3
    for other in ({"bits": "auto"}, {"format": "ap_fixed<8,4>"}):
        with pytest.raises(ValidationError, match="aware cannot go with"):
            QuantizeSettings(aware=True, **other)


def test_samples_move_by_whole_pixels_and_flip_only_when_asked():
    x = np.arange(64, dtype=np.float32).reshape(1, 8, 8, 1).repeat(200, axis=0)

    def seen(**settings):
        moved = augmented(x, AwareSettings(**settings), np.random.default_rng(0))
        return set(moved[:, 3, 3, 0])

    assert seen(flip=False, shift=0) == {27}
    assert seen(flip=True, shift=0) == {27, 28}
    assert seen(flip=False, shift=0.125) == {18, 19, 20, 26, 27, 28, 34, 35, 36}


def test_training_brings_the_integers_nearer_to_the_floats_and_follows_its_seed(tmp_path):
    data = dataset(tmp_path)
    calibration = calibrated(trained(LAYERS["plain"]), data)
    start = convert(calibration, widths_for(calibration.network.nodes, QuantizeSettings(bits=4)))
    # Rounding costs this small network next to nothing, so it is given an error to learn away.
    scores, spread = start.arrays["scores"], calibration.tensors["scores"].samples.std()
    scores["bias"][0] += round(spread / start.graph.scales["scores"]) << scores["shift"][0]
    splits = tuple(View.of(data.split(name)) for name in ("train", "validation"))
    settings, loss, lines = (
        AwareSettings(epochs=6, learning_rate=0.02),
        loss_for(data, start.graph),
        [],
    )
    (first, history), (again, _) = (
        fit(start, calibration, splits, settings, loss, 0, lines.append) for _ in range(2)
    )
    np.testing.assert_equal(first.arrays, again.arrays)
    assert history.validation_losses[history.kept_epoch] < 0.5 * history.validation_losses[0]
    assert any(line.startswith("[##########----------] 50% epoch 4/6") for line in lines)


def test_the_task_feeds_quantize_and_does_not_run_again_for_another_gate(tmp_path):
    x = pixels(200)
    np.savez(tmp_path / "data.npz", x=x, y=(x.mean(axis=(1, 2, 3)) > 120).astype(int))
    (tmp_path / "project.yaml").write_text(PROJECT)
    (tmp_path / "net.yaml").write_text(NETWORK)
    (tmp_path / "dodo.py").write_text("from winoforge.tasks.dodo import *\n")

    def ran(*settings):
        command = [sys.executable, "-m", "doit", "quantize", *settings]
        env = os.environ | {"WINOFORGE_CACHE": str(tmp_path / "cache")}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return [line[3:] for line in done.stdout.splitlines() if line.startswith(".  ")]

    assert ran()[-2:] == ["aware", "quantize"]
    kept, built = (IntNetwork.load(tmp_path / f"build/{n}.npz") for n in ("aware", "quantized"))
    np.testing.assert_equal(built.arrays, kept.arrays)
    assert json.loads((tmp_path / "build/aware.json").read_text())["kept_epoch"] > 0
    assert ran("quantize.max_accuracy_drop=0.9") == ["quantize"]
