from pathlib import Path

from tests.hls.amd import AMD_HEADERS
from winoforge.engines.cxx import TYPES
from winoforge.runner.tools import Tool


def test_the_simulators_types_compute_what_amds_do(job):
    def printed(headers):
        job.run("g++", ["-std=c++14", "-isystem", headers, Path(__file__).with_name("types.cpp")])
        return Tool("types", (str(job.work / "a.out"),)).run([], job.work).splitlines()

    ours = printed(TYPES)
    assert len(ours) == 1800
    assert ours == printed(AMD_HEADERS)
