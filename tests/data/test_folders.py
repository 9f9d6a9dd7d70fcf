import shutil

import numpy as np
import pytest

from winoforge.data import decode
from winoforge.data.store import SPLITS
from winoforge.errors import WinoforgeError
from winoforge.runner.digests import listing_of


@pytest.fixture
def pixels(picture):
    names = [f"{label}/{number}.png" for label in ("no", "01") for number in range(10)]
    return {name: picture(f"images/{name}") for name in names}


def test_every_image_is_stored_once_with_its_label(pixels, build):
    built = build("images")
    assert built.data.classes == ("01", "no")
    assert [len(built.data.split(name)) for name in SPLITS] == [16, 2, 2]
    for name in SPLITS:
        split = built.data.split(name)
        for file, raw, label in zip(
            built.names[name], split.raw(slice(None)), split.labels, strict=True
        ):
            assert np.array_equal(raw, pixels.pop(file))
            assert built.data.classes[label] == file.split("/")[0]
    assert not pixels
    assert not built.warnings


def test_batches_are_normalised_and_in_order(pixels, build):
    built = build("images", mean=[0.1, 0.2, 0.3], std=0.5)
    batches = list(built.data.split("train").batches(5))
    assert [len(labels) for _, labels in batches] == [5, 5, 5, 1]
    expected = (np.array([pixels[n] for n in built.names["train"]]) / 255 - [0.1, 0.2, 0.3]) / 0.5
    assert np.allclose(np.concatenate([x for x, _ in batches]), expected, atol=1e-6)
    assert built.data.preprocessing.value_range() == pytest.approx((-0.6, 1.8))


def test_strays_change_nothing(pixels, build, tmp_path):
    clean = build("images")
    for stray in (".DS_Store", "no/Thumbs.db", "no/._0.png", "__MACOSX/x", ".ipynb_checkpoints/a"):
        (tmp_path / "images" / stray).parent.mkdir(exist_ok=True)
        (tmp_path / "images" / stray).write_text("junk")
    (tmp_path / "images/no/loop").symlink_to(tmp_path / "images")
    messy = build("images")
    assert (messy.files, messy.warnings) == (clean.files, "")


def test_only_what_is_hashed_is_read(pixels, picture, build, tmp_path):
    for folder in ("__pycache__", "no/__pycache__", "no/.winoforge", "no/day 2"):
        picture(f"images/{folder}/a.png")
    read = {f"/{name}" for names in build("images").names.values() for name in names}
    assert read == {name for name in listing_of(tmp_path / "images") if name.endswith(".png")}
    assert len(read) == len(pixels) + 1


def test_names_as_people_write_them(pixels, picture, build, tmp_path):
    picture("images/cafe\u0301 noir/Ünï 1.PNG")
    picture("images/cafe\u0301 noir/day 2/b.JPEG")
    (tmp_path / "images/no/photo.heic").write_text("")
    built = build("images")
    assert "caf\u00e9 noir" in built.data.classes
    assert sum(map(len, built.names.values())) == 22
    assert "no/photo.heic" in built.warnings


def test_one_added_image_is_decoded_alone(pixels, picture, build, cache):
    assert "decoded 20 of 20" in build("images").log
    picture("images/no/new.png")
    warm = build("images")
    assert "decoded 1 of 21" in warm.log
    shutil.rmtree(cache)
    assert build("images").files == warm.files


def test_kept_images_are_checked_and_depend_on_the_shape(pixels, build, cache):
    clean = build("images")
    first, second, third = sorted(cache.glob("**/images/*/*"))[:3]
    first.write_bytes(first.read_bytes()[:-1])
    second.write_bytes(third.read_bytes())
    again = build("images")
    assert "decoded 2 of 20" in again.log
    assert again.files == clean.files
    assert "decoded 20 of 20" in build("images", shape=(16, 4, 3)).log


def test_several_cores_give_the_same_bytes(pixels, build, cache, monkeypatch):
    serial = build("images")
    shutil.rmtree(cache)
    monkeypatch.setattr(decode, "_WORTH_A_POOL", 0)
    monkeypatch.setattr(decode, "_BATCH", 3)
    assert build("images", threads=2).files == serial.files


def test_unreadable_images_are_all_named_or_skipped(pixels, build, tmp_path):
    clean = build("images")
    folder = tmp_path / "images"
    (folder / "no/text.jpg").write_text("<html>")
    (folder / "01/cut.png").write_bytes((folder / "01/0.png").read_bytes()[:90])
    (folder / "01/gone.png").symlink_to("nowhere")
    with pytest.raises(WinoforgeError) as error:
        build("images")
    skipping = build("images", skip_unreadable=True)
    for name in ("images/no/text.jpg", "images/01/cut.png", "images/01/gone.png"):
        assert name in str(error.value)
        assert name in skipping.warnings
    assert "dataset.skip_unreadable" in str(error.value)
    assert skipping.files == clean.files


def test_an_image_in_two_splits_is_warned_about(pixels, picture, build, tmp_path):
    picture("held/01/fresh.png")
    (tmp_path / "held/no").mkdir()
    shutil.copy(tmp_path / "images/no/3.png", tmp_path / "held/no/copy.png")
    built = build("images", test="held")
    assert sorted(built.names["test"]) == ["01/fresh.png", "no/copy.png"]
    assert "images/no/3.png" in built.warnings
    assert "held/no/copy.png (test)" in built.warnings


def test_groups_from_file_names(picture, build):
    for number in range(40):
        picture(f"images/{'ab'[number % 2]}/p{number % 5}_{number}.png")
    names = build("images", group_pattern=r"(p\d+)_").names
    patients = [{name[2:4] for name in names[split]} for split in SPLITS]
    assert sum(map(len, patients)) == 5
    picture("held/a/p1_99.png")
    with pytest.raises(WinoforgeError, match="group p1 is in both"):
        build("images", test="held", group_pattern=r"(p\d+)_")


def test_listed_classes_set_the_order(pixels, build):
    built = build("images", classes=["no", "spare", "01"])
    assert set(built.data.split("train").labels) == {0, 2}
    assert "no sample of the class spare" in built.warnings


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"source": "imgs"}, "dataset.source: imgs does not exist"),
        ({"source": "images/no/0.png"}, "of no known kind"),
        ({"source": "builtin:mnist"}, "Use builtin:mnist5k"),
        ({"source": "images", "test": "imgs"}, "dataset.test: imgs does not exist"),
        ({"source": "images", "classes": ["no"]}, "class '01' is not in dataset.classes"),
        ({"source": "images", "mean": [0, 1]}, "dataset.mean: has 2 values"),
        ({"source": "images", "group_pattern": "x"}, "x is not found in images/01/0.png"),
        ({"source": "images", "group_pattern": "png"}, "too few groups"),
    ],
)
def test_mistakes_are_named(pixels, build, keys, message):
    with pytest.raises(WinoforgeError, match=message):
        build(**keys)


def test_a_flat_folder_has_no_labels_and_an_empty_one_is_an_error(pixels, build, tmp_path):
    assert not build("images/no").data.labelled
    (tmp_path / "empty").mkdir()
    with pytest.raises(WinoforgeError, match="holds no class folders"):
        build("empty")


def test_an_empty_class_is_an_error(pixels, build, tmp_path):
    (tmp_path / "images/maybe").mkdir()
    with pytest.raises(WinoforgeError, match="class 'maybe' is empty"):
        build("images")


def test_a_folder_of_splits_is_not_taken_for_classes(picture, build):
    picture("images/train/cat/0.png")
    picture("images/test/cat/0.png")
    with pytest.raises(WinoforgeError, match="holds splits"):
        build("images")
