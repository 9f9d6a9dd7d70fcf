import pytest

from winoforge.runner.job import local_job


@pytest.fixture(scope="session")
def header_cache(tmp_path_factory):
    return tmp_path_factory.mktemp("hls-cache")


@pytest.fixture
def job(tmp_path, header_cache, monkeypatch):
    """Its cache is shared by these tests, so that AMD's headers are compiled once."""
    monkeypatch.setenv("WINOFORGE_CACHE", str(header_cache))
    return local_job(tmp_path)
