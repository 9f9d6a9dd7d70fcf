import os
import time

import pytest

from tests.runner.project import Toy
from winoforge.cli.main import main
from winoforge.runner.cache import Cache, Result
from winoforge.runner.digests import listing_of
from winoforge.runner.job import local_job
from winoforge.runner.places import cache_folder, write_sealed
from winoforge.runner.prune import usage

OUTPUT = "build/out"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WINOFORGE_CACHE", str(tmp_path / "cache"))
    return Cache(cache_folder())


def store(cache, key, files, days_ago=0):
    staging = cache.folder.parents[1] / f"staging-{key}"
    (staging / OUTPUT / "empty").mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (staging / OUTPUT / name).write_bytes(content)
    cache.store(key, Result({OUTPUT: listing_of(staging / OUTPUT)}, []), staging)
    then = time.time() - days_ago * 86_400
    os.utime(cache.results / key, (then, then))


def restorable(cache, keys, folder):
    return [key for key in keys if cache.restore(key, [OUTPUT], folder / f"restored-{key}")]


def test_a_damaged_file_is_a_miss_until_the_result_is_stored_again(cache, tmp_path):
    store(cache, "a", {"x": b"right"})
    [file] = cache.files.glob("*/*")
    file.write_bytes(b"wrong")
    assert restorable(cache, "a", tmp_path) == []
    store(cache, "a", {"x": b"right"})
    assert restorable(cache, "a", tmp_path) == ["a"]
    assert (tmp_path / "restored-a" / OUTPUT / "empty").is_dir()


def test_an_entry_under_another_key_or_naming_outside_paths_is_a_miss(cache, tmp_path):
    store(cache, "a", {"x": b"right"})
    (cache.results / "b").write_bytes((cache.results / "a").read_bytes())
    body = {
        "outputs": {OUTPUT: {"/../../../x": cache.find("a").outputs[OUTPUT]["/x"]}},
        "warnings": [],
    }
    write_sealed(cache.results / "c", {"key": "c", **body})
    assert restorable(cache, "abc", tmp_path) == ["a"]
    assert not (tmp_path / "x").exists()


def test_pruning_keeps_the_newest_and_the_files_that_they_share(cache, tmp_path, capsys):
    common = {"common": bytes(10_000)}
    for key, days in (("a", 40), ("b", 2), ("c", 1)):
        store(cache, key, common | {"own": key.encode() * 10_000}, days)
    assert main(["cache"]) == 0
    assert "3 results: 40." in capsys.readouterr().out
    main(["cache", "prune"])
    assert usage(cache).results == 2
    main(["cache", "prune", "--max-size", "25k"])
    assert restorable(cache, "abc", tmp_path) == ["c"]
    assert usage(cache).total <= 25_000


def test_emptying_spares_scratch_in_use_and_files_that_are_not_ours(cache, tmp_path):
    store(cache, "a", {"x": b"x"})
    theirs = tmp_path / "cache/results/thesis.json"
    idle = cache.folder / "scratch/idle/file"
    busy = local_job(tmp_path / "job").scratch_cache("busy") / "file"
    for file in (theirs, idle, busy):
        file.parent.mkdir(exist_ok=True)
        file.write_text("x")
    main(["cache", "prune", "--max-size", "0"])
    assert usage(cache).result_bytes == 0
    assert [file.exists() for file in (theirs, idle, busy)] == [True, False, True]


def test_two_builds_share_it_at_the_same_time(toy, tmp_path):
    other = Toy(tmp_path / "other", toy.cache)
    with toy.start() as first, other.start() as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert toy.results() == other.results() == toy.expected()
    assert Toy(tmp_path / "third", toy.cache).build().ran == set()
