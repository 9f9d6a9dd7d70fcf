import os
import shutil
import time

import pytest
from PIL import Image

from tests.runner.project import Toy
from winoforge.cli.main import main
from winoforge.data.decode import Decoder
from winoforge.data.preprocess import Preprocessing
from winoforge.engines.cxx import SIM
from winoforge.runner.cache import Cache, Result
from winoforge.runner.digests import listing_of
from winoforge.runner.job import local_job
from winoforge.runner.places import cache_folder, partial_beside, write_sealed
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


def decode_a_picture(folder, scratch):
    Image.new("L", (2, 2)).save(folder / "a.png")
    list(Decoder(Preprocessing((2, 2, 1)), scratch).batches(folder, ["a.png"], 1))


def everything(folder):
    return {path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir()}


def test_emptying_spares_scratch_in_use(cache, tmp_path):
    decode_a_picture(tmp_path, local_job(tmp_path / "job").scratch_cache("images"))
    main(["cache", "prune", "--max-size", "0"])
    assert len(everything(cache.folder / "scratch")) == 1


def test_emptying_removes_all_that_is_ours_and_nothing_else(cache, tmp_path):
    digest, cell = "ab" * 32, "scratch/vivado-ip/2024.2/a/b/" + "ab" * 8
    headers = "scratch/csim-" + "0" * 16
    names = [
        *("../results/thesis.json", "results/notes.txt", "results/mine.partial"),
        *(f"results/{digest}", "results/old/a", "files/a", "files/ab/photo.png", "files/ab/c/d"),
        *(f"files/ab/{digest}", "scratch/a", "scratch/mine/a", "scratch/images/cat.png"),
        *(f"scratch/images/ab/{digest[2:]}", f"{headers}/wf_mine.h", f"{cell}/notes.txt"),
    ]
    for name in names:
        (cache.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (cache.folder / name).write_text("the user's")
    other = Cache(tmp_path / "other/cache/v1")
    store(other, "b", {"x": b"another cache's"})
    [shelf] = other.files.iterdir()
    (cache.files / shelf.name).symlink_to(shelf)
    (cache.results / "b").symlink_to(other.results / "b")
    (cache.results / "nowhere").symlink_to("absent")
    (cache.folder / "scratch" / f"csim-{'1' * 16}").symlink_to(
        shutil.copytree(SIM, other.folder / "headers")
    )
    os.mkfifo(cache.results / "pipe")
    theirs, elsewhere = everything(tmp_path / "cache"), everything(other.folder)

    store(cache, "a", {"x": b"x"})
    decode_a_picture(tmp_path, cache.folder / "scratch/images")
    for header in SIM.glob("*.h"):
        shutil.copy(header, cache.folder / headers)
    (cache.folder / headers / "lock").touch()
    (cache.folder / cell / f"{'ab' * 8}.xci").write_text("{}")
    partial_beside(cache.results / "a").write_text("half")
    for path in everything(tmp_path / "cache"):
        os.utime(path, (0, 0), follow_symlinks=False)
    assert main(["cache", "prune", "--max-size", "0"]) == 0
    assert (everything(tmp_path / "cache"), everything(other.folder)) == (theirs, elsewhere)


def test_two_builds_share_it_at_the_same_time(toy, tmp_path):
    other = Toy(tmp_path / "other", toy.cache)
    with toy.start() as first, other.start() as second:
        assert (first.wait(), second.wait()) == (0, 0)
    assert toy.results() == other.results() == toy.expected()
    assert Toy(tmp_path / "third", toy.cache).build().ran == set()
