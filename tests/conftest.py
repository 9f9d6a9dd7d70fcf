from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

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
    *("config/", "data/", "docs/test_links", "formats/", "pipeline/", "quantize/"),
    *("network/test_yaml", "network/test_onnx", "network/test_lowering"),
    *("runner/test_keys", "search/test_ladder", "search/test_outline", "search/test_score"),
    *("hls/test_sources", "test_structure", "test_conformance.py::test_both"),
)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(QUICK):
            item.add_marker("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real images, trained networks and vendor reports beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared, which is not part of the project")
    return folder
