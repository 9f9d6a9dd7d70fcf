"""The XDMA transport against the simulated shell and a real core."""

import errno
import os
import subprocess

import numpy as np
import pytest

from tests.host import project
from tests.host.simulated import BOARDS, Card
from tests.host.stand_ins import XdmaDriver
from winoforge import Accelerator, WinoforgeError
from winoforge.cli.main import main
from winoforge.runtime import xdma


@pytest.fixture
def driver(card_library, workshop, tmp_path, monkeypatch):
    monkeypatch.setattr(xdma, "BATCH_BYTES", 500)  # four images
    return XdmaDriver(Card(card_library, workshop / "rtl"), tmp_path, monkeypatch.setattr)


@pytest.fixture
def accelerator(built, driver):
    with Accelerator.open(built.build, "kcu116", device=driver.device) as opened:
        yield opened


def test_image_files_give_the_reference_scores(built, driver, pictures, tmp_path):
    options = ["--on", "kcu116", "--device", driver.device, "--build", str(built.build)]
    assert main(["predict", str(pictures.folder), "--out", str(tmp_path / "s.npy"), *options]) == 0
    np.testing.assert_array_equal(np.load(tmp_path / "s.npy"), pictures.scores)


def test_transfers_overlap_the_work(accelerator, driver, pictures):
    np.testing.assert_array_equal(accelerator.predict(pictures.pixels), pictures.scores)
    # Of three batches' six transfers, only the first and the last find the core idle.
    assert driver.overlapped == ["h2c_0", "c2h_0"] * 2


def test_short_transfers_are_continued(accelerator, driver, pictures):
    driver.most = 13
    np.testing.assert_array_equal(accelerator.predict(pictures.pixels), pictures.scores)


def test_a_transfer_that_stops_or_fails_is_an_error(accelerator, driver, pictures):
    driver.most = 0
    with pytest.raises(WinoforgeError, match="h2c_0: the transfer stopped after 0 of 448 bytes"):
        accelerator.predict(pictures.pixels)
    driver.failure = OSError(errno.ETIMEDOUT, "Connection timed out")
    with pytest.raises(WinoforgeError, match="h2c_0: Connection timed out"):
        accelerator.predict(pictures.pixels)


def test_another_builds_bitstream_is_refused_before_any_write(copy, driver):
    project.tiny_network(seed=2).save(copy / "quantized.npz")
    with pytest.raises(WinoforgeError, match="kcu116: the bitstream is of another build"):
        Accelerator.open(copy, "kcu116", device=driver.device)
    assert driver.card.writes == []


@pytest.mark.parametrize(
    ("value", "message"), [(0xFFFFFFFF, "registers do not answer"), (7, "holds no design of this")]
)
def test_a_card_that_changes_between_calls_is_refused(
    accelerator, driver, pictures, value, message
):
    driver.card.read = lambda offset: value
    with pytest.raises(WinoforgeError, match=message):
        accelerator.predict(pictures.pixels)


def test_no_wait_is_endless_and_the_card_recovers(built, driver, pictures):
    with Accelerator.open(built.build, "kcu116", device=driver.device, timeout=0.5) as accelerator:
        driver.card.knobs.frozen = True
        with pytest.raises(WinoforgeError, match="only 0 of 4 images were done after"):
            accelerator.predict(pictures.pixels)
        with pytest.raises(
            WinoforgeError, match="cannot be reset, because memory has not answered"
        ):
            accelerator.predict(pictures.pixels)
        driver.card.knobs.frozen = False
        np.testing.assert_array_equal(accelerator.predict(pictures.pixels[5:]), pictures.scores[5:])


def test_an_error_response_is_not_taken_for_data(accelerator, driver, pictures):
    driver.card.knobs.size = 64
    with pytest.raises(WinoforgeError, match="memory refused a read of the images"):
        accelerator.predict(pictures.pixels)


def test_a_bad_file_in_mid_run_spoils_nothing(accelerator, pictures):
    with pytest.raises(WinoforgeError, match=r"missing\.png"):
        accelerator.predict_files([*pictures.files, pictures.folder / "missing.png"])
    np.testing.assert_array_equal(accelerator.predict_files(pictures.files), pictures.scores)


def test_one_user_at_a_time(built, accelerator, driver):
    with pytest.raises(WinoforgeError, match="another Accelerator has the card"):
        Accelerator.open(built.build, "kcu116", device=driver.device)
    accelerator.close()
    Accelerator.open(built.build, "kcu116", device=driver.device).close()


def test_selftest_counts_mismatches(copy, driver, capsys, monkeypatch):
    monkeypatch.setattr("winoforge.runtime.selftest.BOARD_SECONDS", 0.1)
    command = ["selftest", "--on", "kcu116", "--device", driver.device, "--build", str(copy)]
    assert main(command) == 0
    assert " 0 mismatches" in (text := capsys.readouterr().out) and "images/s, measured" in text
    assert "in the core alone (estimated): the link and the host are the slower part" in text
    vectors = dict(np.load(copy / "vectors.npz"))
    vectors["expected"][2, 1] ^= 1
    np.savez(copy / "vectors.npz", **vectors)
    assert main(command) == 1
    assert "vectors.npz: is damaged" in capsys.readouterr().err
    # A deployment has no reference to tell that the fault is the file's.
    np.savez(copy / "kcu116/deploy/vectors.npz", **vectors)
    assert main([*command[:-1], str(copy / "kcu116/deploy")]) == 1
    assert "1 mismatches" in (text := capsys.readouterr().out) and "vector 2, output 1" in text


def test_the_system_calls_address_by_offset(tmp_path):
    (tmp_path / "node").write_bytes(bytes(range(16)))
    node = xdma.Node(str(tmp_path / "node"), os.O_RDWR)
    view = memoryview(bytearray(5))
    assert node.write(b"ab", 6) == 2
    assert (node.read_into(view, 4), bytes(view)) == (5, b"\4\5ab\10")
    assert node.read_into(view, 14) == 2
    assert node.read_word(4) == b"\4\5ab"
    node.close()


def test_the_cpp_example_gives_the_reference_scores(built, card_library, workshop, tmp_path):
    """Linked against the simulated card, with `pread` and `pwrite` replaced."""
    deploy, program = built.build / "kcu116" / "deploy", tmp_path / "example"
    sources = [deploy / "xdma_example.cpp", BOARDS / "xdma_calls.cpp", card_library]
    flags = ["-std=c++14", "-Wall", "-Wextra", "-Werror", "-Wl,--wrap=pread,--wrap=pwrite"]
    subprocess.run(
        ["g++", *flags, *sources, "-Wl,--allow-shlib-undefined", "-o", program], check=True
    )
    for suffix in ("user", "h2c_0", "c2h_0"):
        (tmp_path / f"xdma0_{suffix}").touch()
    with np.load(deploy / "vectors.npz") as vectors:
        vectors["inputs"][1].astype(np.int8).tofile(tmp_path / "image.bin")
        scores = vectors["expected"][1]
    command = [program, tmp_path / "image.bin", tmp_path / "xdma0"]
    output = subprocess.check_output(command, cwd=workshop / "rtl", text=True)
    assert output == f"class {scores.argmax()}, scores {' '.join(map(str, scores))}\n"


def test_memory_that_is_not_calibrated_is_named_before_any_write(built, driver):
    driver.card.knobs.uncalibrated = True
    with pytest.raises(WinoforgeError, match=r"not finished its calibration.*vendor\.ddr4"):
        Accelerator.open(built.build, "kcu116", device=driver.device, timeout=0.1)
    assert driver.card.writes == []
