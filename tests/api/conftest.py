import numpy as np
import onnx
import pytest

from tests.runner.tiny import write_model
from winoforge import Project


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("api-cache")


@pytest.fixture(autouse=True)
def elsewhere(cache, tmp_path, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(cache))
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    write_model(folder, 0)
    return onnx.load(folder / "model.onnx")


@pytest.fixture(scope="session")
def data():
    y = np.arange(40) % 2
    x = np.random.default_rng(0).integers(0, 128, (40, 6, 6)) + 100 * y[:, None, None]
    return x.astype(np.uint8), y


@pytest.fixture
def create(model, data):
    def create(folder="work", **changes):
        settings = {"quantize": {"max_accuracy_drop": 1}, "hardware": {"multipliers": np.int64(4)}}
        return Project.create(folder, **{"model": model, "data": data, **settings, **changes})

    return create


def contents(folder):
    files = (file for file in sorted(folder.rglob("*")) if file.is_file())
    return {file: (file.read_bytes(), file.stat().st_mtime_ns) for file in files}
