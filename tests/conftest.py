import compileall
import os
import shlex
import sys
from pathlib import Path
from py_compile import PycInvalidationMode

import pytest
from hypothesis import HealthCheck, settings

from winoforge.resources import PACKAGE
from winoforge.runner.collector import collect_rarely, keep_what_exists

# As in training. Without oneDNN, which only some CPUs get unasked, Keras cannot compute every layer
# with its channels first.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "1"

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# `pytest -m quick`: the tests whose ids start like one of these. They run next to no tool.
QUICK = (
    "array/test_choice",
    *("config/", "data/", "docs/test_links", "formats/", "pipeline/", "quantize/"),
    *("network/test_yaml", "network/test_onnx", "network/test_lowering"),
    *("runner/test_keys", "search/test_ladder", "search/test_outline", "search/test_score"),
    *(
        "hls/test_sources",
        "library/test_drop_in",
        "test_structure",
        "test_conformance.py::test_both",
    ),
)


def pytest_configure(config):
    """Hundreds of processes import the package, and Python may be told to keep no bytecode."""
    collect_rarely()
    if not hasattr(config, "workerinput"):
        for folder in (PACKAGE, PACKAGE / "tasks"):
            compileall.compile_dir(
                folder, quiet=2, invalidation_mode=PycInvalidationMode.CHECKED_HASH
            )


def pytest_collection_finish():
    """Else each collection of garbage searches all of TensorFlow."""
    keep_what_exists()


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(QUICK):
            item.add_marker("quick")


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    """For the tests that name no cache of their own, and for those that use Verilator's make."""
    objcache = [
        sys.executable,
        Path(__file__).with_name("objcache.py"),
        tmp_path_factory.mktemp("o"),
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WINOFORGE_CACHE", str(tmp_path_factory.mktemp("session-cache")))
        patch.setenv("OBJCACHE", shlex.join(map(str, objcache)))
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of real images, trained networks and vendor reports beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared, which is not part of the project")
    return folder
