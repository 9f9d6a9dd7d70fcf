"""Disturbances of the real graph, where a task that leaves an input out of its key would show.

test_disturbances.py tries the engine itself harder, on a toy graph that builds in a second.
"""

import random
import signal

import pytest

from tests.runner.project import harm, rewrite_unnoticed
from tests.runner.tiny import IMPORTED, add_image, new_project, write_model
from winoforge.runner.tools import find_tool

pytestmark = pytest.mark.skipif(not find_tool("g++"), reason="needs g++")

TARGETS = ("csim", "blockdesign:kcu116")
SETTINGS = {
    "seed: 0": "seed: 1",
    "bits: 8": "bits: 12",
    "multipliers: 8": "multipliers: 12",
    "algorithm: direct": "algorithm: winograd2",
    "kcu116: 100": "kcu116: 125",
}
FIRST = "seed: 0\n" + IMPORTED.replace("multipliers: 4", "multipliers: 8").replace(
    "ulx3s: 25", "ulx3s: 25, kcu116: 100"
)


def edit_settings(project, rng):
    text = FIRST
    for old in rng.sample(sorted(SETTINGS), 3):
        text = text.replace(old, SETTINGS[old])
    project.write("project.yaml", text)


def edit_images(project, rng):
    rng.choice(sorted(project.root.glob("images/*/*.png"))).unlink()
    add_image(project.root, rng.randint(0, 1), rng.randint(100, 999))


def edit_weights(project, rng):
    write_model(project.root, rng.randint(1, 999))


def rename_layer(project, rng):
    write_model(project.root, 0, conv=f"conv{rng.randint(1, 999)}")


def edit_kernels(project, rng):
    package = project.environment["PYTHONPATH"]
    for name in ("hls_src/wf_mac.h", "rtl_src/wf_mac.sv"):
        file = project.root.joinpath(package, "winoforge", name)
        rewrite_unnoticed(file, file.read_bytes() + b"// %d\n" % rng.getrandbits(32))


def revert(project, rng):
    project.write("project.yaml", FIRST)
    write_model(project.root, 0)


def damage(project, rng):
    harm(project.root / "build", rng, 10)
    harm(project.root / ".winoforge/records", rng, 2)
    harm(project.cache, rng, 30)


def kill_midway(project, rng):
    edit_weights(project, rng)
    with project.start(*TARGETS) as process:
        started = (line for line in process.stdout if line.startswith(".  "))
        for _ in range(rng.randint(1, 6)):
            next(started)
        process.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        process.communicate()
    assert process.returncode != 0


DISTURBANCES = [
    edit_settings,
    edit_images,
    edit_weights,
    rename_layer,
    edit_kernels,
    revert,
    damage,
    kill_midway,
]


def test_every_output_equals_a_clean_builds(site, tmp_path):
    rng = random.Random(0)
    project = new_project(tmp_path / "project", tmp_path / "cache", site, FIRST)
    project.build(*TARGETS)
    # One at a time, since an edit that rebuilds a task would hide another that its key misses.
    for disturb in rng.sample(DISTURBANCES, len(DISTURBANCES)):
        disturb(project, rng)
        project.build(*TARGETS)
        files = project.files()
        expected = project.clean_files(tmp_path / disturb.__name__, *TARGETS)
        differing = [name for name in files | expected if files.get(name) != expected.get(name)]
        assert differing == [], disturb.__name__
    assert project.build(*TARGETS).ran == set()
