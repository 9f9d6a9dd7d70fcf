"""Never stale: whatever happened before, a build gives what a clean one would."""

import random
import shutil
import signal

import pytest

from tests.runner.project import Toy, harm, rewrite_unnoticed

ROUNDS = 9


def edit_data(toy, rng):
    toy.write(f"data/{rng.randint(1, 3)}", rng.choice(["one", "ONE", "two", "three"]))


def edit_unnoticed(toy, rng):
    rewrite_unnoticed(toy.root / "kernel.txt", rng.choice([b"k0", b"k1", b"k2"]))


def edit_code(toy, rng):
    stages = toy.root / "toy_stages.py"
    head, mark, rest = stages.read_bytes().partition(b'MARK = "')
    rewrite_unnoticed(stages, head + mark + rng.choice([b"A", b"B"]) + rest[1:])


def edit_settings(toy, rng):
    others = rng.sample(["b", "c"], rng.randint(0, 2))
    toy.configure(parts={name: rng.randint(1, 2) for name in ["a", *others]})


def change_tool(toy, rng):
    toy.install_vivado(rng.choice(["2024.1", "2025.1"]))


def revert(toy, rng):
    for file in (toy.root / "data").iterdir():
        file.unlink()
    Toy(toy.root, toy.cache)


def damage_outputs(toy, rng):
    harm(toy.root / "build", rng, 2)


def damage_cache_and_lose_outputs(toy, rng):
    harm(toy.cache / "v1/files", rng, 8)
    harm(toy.cache / "v1/results", rng, 4)
    shutil.rmtree(toy.root / "build", ignore_errors=True)


def damage_memos(toy, rng):
    harm(toy.root / ".winoforge/hashes", rng, 2)


def damage_records(toy, rng):
    harm(toy.root / ".winoforge/records", rng, 2)


def kill_midway(toy, rng):
    earlier = (toy.root / "kernel.txt").read_text()
    toy.write("kernel.txt", f"{rng.getrandbits(32):x}")
    with toy.held(rng.choice(["part:a", "join"])) as (process, _):
        process.send_signal(rng.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGINT]))
        process.wait()
    if rng.random() < 0.5:
        toy.write("kernel.txt", earlier)


def edit_during_the_run(toy, rng):
    text = f"{rng.getrandbits(32):x}"
    toy.write("data/1", text)
    with toy.held("gather") as (process, _):
        toy.write("data/1", "one")
        toy.release()
        process.wait()
    if rng.random() < 0.5:
        toy.write("data/1", text)


DISTURBANCES = [
    edit_data,
    edit_unnoticed,
    edit_code,
    edit_settings,
    change_tool,
    revert,
    damage_outputs,
    damage_cache_and_lose_outputs,
    damage_memos,
    damage_records,
    kill_midway,
    edit_during_the_run,
]


@pytest.mark.parametrize("seed", range(3))
def test_every_output_equals_a_clean_builds(built, seed, tmp_path):
    rng = random.Random(seed)
    queue = DISTURBANCES + rng.choices(DISTURBANCES, k=2 * ROUNDS - len(DISTURBANCES))
    rng.shuffle(queue)
    for pair in zip(queue[::2], queue[1::2], strict=True):
        for disturb in pair:
            disturb(built, rng)
        built.build()
        assert built.results() == built.expected(), [disturb.__name__ for disturb in pair]
    assert built.build().ran == set()
    assert built.files() == built.clean_files(tmp_path / "clean")
