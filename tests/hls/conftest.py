import pytest

from winoforge.runner.job import local_job


@pytest.fixture
def job(tmp_path):
    return local_job(tmp_path)
