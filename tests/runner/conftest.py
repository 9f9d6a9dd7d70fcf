import shutil

import pytest

from tests.runner.project import Toy
from winoforge.resources import PACKAGE


@pytest.fixture
def toy(tmp_path):
    return Toy(tmp_path / "toy", tmp_path / "cache")


@pytest.fixture
def built(toy):
    toy.build()
    return toy


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A copy of the package, whose kernels a test may edit."""
    folder = tmp_path_factory.mktemp("site")
    shutil.copytree(PACKAGE, folder / "winoforge")
    return folder
