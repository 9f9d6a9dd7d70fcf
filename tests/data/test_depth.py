import io
import json

import numpy as np
import pytest
from PIL import Image

from tests.data import deep
from winoforge.data.preprocess import Preprocessing
from winoforge.errors import WinoforgeError


def noise(bits, bands=1, seed=0):
    return np.random.default_rng(seed).integers(0, 1 << bits, (6, 8, bands), np.uint16)


def eight_bit(values):
    file = io.BytesIO()
    Image.fromarray(values[..., 0].astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def load(content, channels=1):
    return Preprocessing((6, 8, channels), "float32").load_image(io.BytesIO(content))


@pytest.fixture
def folder(tmp_path, build):
    """Builds from the files that `content` makes of the numbers to 11, and gives the inputs."""

    def run(content, **keys):
        for n in range(12):
            file = tmp_path / f"images/{n % 2}/{n}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content(n))
        built = build("images", shape=(6, 8, 1), **keys)
        built.numbers = [int(name[2:-4]) for name in built.names["train"]]
        built.x = built.data.split("train").read(slice(None))
        stored = Preprocessing.from_json(built.data.preprocessing.to_json())
        built.probe = lambda content: stored.apply(stored.load_image(io.BytesIO(content))[None])[0]
        return built

    return run


@pytest.mark.parametrize("form", deep.FORMS)
@pytest.mark.parametrize("bands", [1, 3])
@pytest.mark.parametrize("bits", [8, 12, 16])
def test_every_bit_is_kept(form, bands, bits):
    values = noise(bits, bands)
    np.testing.assert_array_equal(load(deep.FORMS[form][1](values), bands), values)


@pytest.mark.parametrize("bands", [2, 4])
def test_deep_alpha_is_dropped_unless_the_network_takes_it(bands):
    values = noise(16, bands)
    np.testing.assert_array_equal(load(deep.png(values), bands), values)
    np.testing.assert_array_equal(load(deep.png(values), bands - 1), values[..., :-1])


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16", "int32", "uint32"])
@pytest.mark.parametrize(("bands", "compression"), [(1, 1), (3, 8)])
def test_other_numbers_in_a_tiff(dtype, bands, compression):
    values = (noise(12, bands) * 1.25 - (0 if dtype[0] == "u" else 999)).astype(dtype)
    np.testing.assert_array_equal(load(deep.tiff(values, compression=compression), bands), values)


@pytest.mark.parametrize("dtype", ["uint16", "int32", "float32"])
def test_pillows_own_lzw_tiffs(dtype):
    values, file = noise(12).astype(dtype), io.BytesIO()
    Image.fromarray(values[..., 0]).save(file, "TIFF", compression="tiff_lzw")
    np.testing.assert_array_equal(load(file.getvalue()), values)


@pytest.mark.parametrize(
    ("bits", "keys", "scale", "warning"),
    [
        (16, {}, 1 / 65535, ""),
        (12, {}, 1 / 4095, "dataset.bit_depth"),
        (8, {"model": {"trained": True}}, 1 / 255, "dataset.bit_depth"),
        (12, {"model": {"trained": True}}, 1 / 65535, "dataset.bit_depth"),
        (10, {"bit_depth": 12}, 1 / 4095, ""),
        (8, {"scale": 1 / 255}, 1 / 255, ""),
        (12, {"scale": 1}, 1, ""),
        (16, {"scale": 1 / 65535}, 1 / 65535, ""),
        (16, {"scale": 1}, 1 / 257, "range of 0 to 255"),
        (16, {"scale": 1, "bit_depth": 16}, 1, ""),
    ],
)
def test_the_scale_of_deep_pictures(folder, bits, keys, scale, warning):
    for _ in ("decoded", "from the cache"):
        built = folder(lambda n: deep.png(noise(bits, seed=n)), **keys)
        expected = [noise(bits, seed=n) * float(scale) for n in built.numbers]
        np.testing.assert_allclose(built.x, expected, rtol=1e-6)
    assert warning in built.warnings and bool(warning) == bool(built.warnings)
    probe = built.probe(deep.png(noise(bits, seed=built.numbers[0])))
    np.testing.assert_array_equal(probe, built.x[0])


def test_a_pnm_states_its_white(folder):
    built = folder(lambda n: deep.pnm(noise(9, seed=n), white=1023))
    np.testing.assert_allclose(built.x, [noise(9, seed=n) / 1023 for n in built.numbers], 1e-6)


@pytest.mark.parametrize("stretch", [1, 257])
def test_mixed_depths_share_one_scale(folder, stretch):
    built = folder(
        lambda n: deep.png(noise(8, seed=n) * stretch) if n % 3 else eight_bit(noise(8, seed=n))
    )
    np.testing.assert_allclose(built.x, [noise(8, seed=n) / 255 for n in built.numbers], 1e-6)


def test_depths_that_cannot_be_matched_are_named(folder):
    def mixed(n):
        return deep.png(noise(12, seed=n)) if n else eight_bit(noise(8))

    with pytest.raises(WinoforgeError, match=r"images/0/0\.png: has 8 bits.*dataset\.bit_depth"):
        folder(mixed)
    probe = folder(mixed, bit_depth=12).probe(mixed(0))
    np.testing.assert_allclose(probe, noise(8) / 255, 1e-6)
    with pytest.raises(WinoforgeError, match=r"bit_depth: is 10, but images/.* uses more"):
        folder(mixed, bit_depth=10)
    with pytest.raises(WinoforgeError, match=r"0\.png has float.*save them alike"):
        folder(lambda n: mixed(n) if n else deep.tiff(noise(8).astype("f4")))


def test_deep_probes_for_8_bit_data(folder):
    probe = folder(lambda n: eight_bit(noise(8, seed=n))).probe
    for stretch in (1, 256, 257):
        np.testing.assert_array_equal(
            probe(deep.png(noise(8) * stretch)), probe(eight_bit(noise(8)))
        )
    for content in (deep.png(noise(12)), deep.tiff(noise(8).astype("f4"))):
        with pytest.raises(WinoforgeError, match="the network's data has 8 bits"):
            probe(content)


def test_float_pictures_are_not_scaled_and_nan_is_placed(folder):
    values = [noise(12, seed=n).astype("f4") / 7 for n in range(12)]
    built = folder(lambda n: deep.tiff(values[n]))
    np.testing.assert_array_equal(built.x, [values[n] for n in built.numbers])
    values[5][2, 3] = np.nan
    with pytest.raises(WinoforgeError, match=r"1/5\.png: holds NaN or infinity in row 2, column 3"):
        folder(lambda n: deep.tiff(values[n]))


@pytest.mark.parametrize("bands", [1, 3])
def test_format_1_still_keeps_the_top_8_bits(bands):
    record = {"version": 1, "shape": [6, 8, bands], "dtype": "uint8", "scale": 1.0}
    record |= {"mean": [0], "std": [1], "source_shape": None}
    stored, values = Preprocessing.from_json(json.dumps(record)), noise(12, bands)
    np.testing.assert_array_equal(stored.load_image(io.BytesIO(deep.png(values))), values >> 8)
    assert json.loads(stored.to_json()) == record
