import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from winoforge.config.dataset import DatasetSettings
from winoforge.data.prepare import prepare
from winoforge.data.scan import survey
from winoforge.data.store import Dataset
from winoforge.runner.job import local_job


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def picture(tmp_path):
    """Saves an 8x8 image of noise, different each time, and gives its pixels."""
    random = np.random.default_rng(0)

    def save(name):
        pixels = random.integers(0, 256, (8, 8, 3), np.uint8)
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(tmp_path / name, "PNG")
        return pixels

    return save


@pytest.fixture
def build(tmp_path):
    """Runs the data stage on the test's folder."""

    def run(source, shape=(8, 8, 3), seed=0, threads=1, model=None, **keys):
        settings = {"source": source, **keys}
        classes = survey(tmp_path, DatasetSettings(**settings)).classes
        params = {"dataset": settings, "seed": seed, "shape": shape, "classes": classes}
        params["model_input"] = model or {}
        job = replace(local_job(tmp_path, params), threads=threads)
        job.log.unlink(missing_ok=True)
        prepare(job)
        folder = tmp_path / "build/data"
        return SimpleNamespace(
            data=Dataset.open(folder),
            names=json.loads((folder / "samples.json").read_text()),
            files={path.name: path.read_bytes() for path in folder.iterdir()},
            warnings="\n".join(job.warnings),
            log=job.log.read_text(),
        )

    return run
