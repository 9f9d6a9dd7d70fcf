import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from winoforge.data.preprocess import Preprocessing
from winoforge.errors import WinoforgeError

GREY = np.array([[0, 60, 120], [180, 240, 255]], np.uint8)


def load(path, shape):
    return Preprocessing(tuple(shape)).load_image(path).astype(int)


# How a camera stores the upright picture under each EXIF orientation.
STORED = [
    *(GREY, GREY[:, ::-1], GREY[::-1, ::-1], GREY[::-1]),
    *(GREY.T, np.rot90(GREY), GREY[::-1, ::-1].T, np.rot90(GREY, -1)),
]


@pytest.mark.parametrize(("orientation", "stored"), list(enumerate(STORED, start=1)))
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_exif_orientation(tmp_path, orientation, stored, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif)
    assert np.array_equal(load(tmp_path / f"a.{suffix}", (2, 3, 1))[..., 0], GREY)


@pytest.mark.parametrize("suffix", ["png", "tif", "pgm"])
def test_16_bits_are_scaled_not_clipped(tmp_path, suffix):
    Image.fromarray(GREY.astype(np.uint16) * 257).save(tmp_path / f"a.{suffix}")
    assert np.array_equal(load(tmp_path / f"a.{suffix}", (2, 3, 3)), np.dstack([GREY] * 3))


def test_alpha_is_dropped_unless_the_network_takes_it(tmp_path):
    Image.new("RGBA", (4, 4), (200, 100, 50, 0)).save(tmp_path / "a.png")
    assert load(tmp_path / "a.png", (1, 1, 3)).ravel().tolist() == [200, 100, 50]
    assert load(tmp_path / "a.png", (1, 1, 4)).ravel().tolist() == [200, 100, 50, 0]


def test_shrinking_averages(tmp_path):
    Image.fromarray((np.indices((63, 63)).sum(0) % 2 * 255).astype(np.uint8)).save(
        tmp_path / "a.png"
    )
    assert np.abs(load(tmp_path / "a.png", (3, 7, 1)) - 127.5).max() < 2


@pytest.mark.parametrize("side", [8001, 60000])
def test_too_many_pixels_are_refused_from_the_header(tmp_path, side):
    (tmp_path / "a.pgm").write_bytes(f"P5 {side} {side} 255\n".encode())
    with pytest.raises(WinoforgeError, match="more than 64,000,000 pixels"):
        load(tmp_path / "a.pgm", (2, 2, 1))


def test_postscript_is_not_opened(tmp_path):
    Image.fromarray(GREY).save(tmp_path / "a.jpg", "EPS")
    with pytest.raises(WinoforgeError, match="is not a PNG, JPEG"):
        load(tmp_path / "a.jpg", (2, 2, 1))


@pytest.mark.parametrize("dtype", ["uint8", "int64", ">i2", "float64"])
def test_any_number_type_gives_the_same_input(dtype):
    x = Preprocessing((2, 3, 1)).apply(GREY[None].astype(dtype))
    assert x.dtype == np.float32
    assert np.allclose(x[0, ..., 0], GREY / 255)


def test_version_1_opens_and_a_later_one_is_refused():
    record = {"shape": [2, 3, 1], "dtype": "uint8", "scale": 2, "mean": [1], "std": [4]}
    stored = Preprocessing.from_json(json.dumps({"version": 1, **record}))
    assert stored.value_range() == (-0.25, 127.25)
    with pytest.raises(WinoforgeError, match="Upgrade"):
        Preprocessing.from_json(json.dumps({"version": 3, **record}))


def test_it_imports_nothing_that_a_board_lacks():
    script = "import sys, winoforge.data.preprocess; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "keras", "tensorflow", "yaml"} & set(modules)


def test_real_files_equal_tensorflows_decoding(shared):
    import tensorflow as tf

    folder = shared / "data/image-forms"
    paths = [*folder.glob("png/*.png"), *folder.glob("jpeg/*.jpg")]
    assert len(paths) == 194
    for path in paths:
        if path.suffix == ".png":
            expected = tf.io.decode_png(path.read_bytes(), 3).numpy()
        else:
            expected = tf.io.decode_jpeg(path.read_bytes(), 3, dct_method="INTEGER_ACCURATE")
        assert np.abs(load(path, expected.shape) - np.asarray(expected)).max() <= 1, path.name


def test_real_photos_come_out_upright(shared):
    upright, *turned = (
        load(shared / f"data/image-forms/exif/Portrait_{n}.jpg", (24, 16, 3)) for n in range(1, 9)
    )
    # Each photo shows its own digit, so they are close and not equal.
    assert max(np.abs(photo - upright).mean() for photo in turned) < 3
    assert np.abs(upright[:, ::-1] - upright).mean() > 10


@pytest.mark.parametrize("name", ["minisblack-1c", "rgb-3c"])
def test_real_16_bit_tiffs_equal_their_8_bit_twins(shared, name):
    deep, plain = (
        load(shared / f"data/image-forms/tiff/{name}-{bits}b.tiff", (151, 157, 3))
        for bits in (16, 8)
    )
    assert np.abs(deep - plain).max() <= 1
