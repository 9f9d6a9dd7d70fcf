"""The deployment folder, run where winoforge and its dependencies cannot be imported."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.data import deep
from tests.host.project import SHAPE
from winoforge import Accelerator, WinoforgeError
from winoforge.resources import PACKAGE

HERE = Path(__file__).parent
ON_THE_BOARD = HERE / "on_the_board.py"
IMPORT_ALL = """
import importlib, pathlib, sys, numpy, PIL
print(*sys.version_info[:2], numpy.__version__, PIL.__version__)
for file in pathlib.Path("winoforge").rglob("*.py"):
    importlib.import_module(".".join(file.with_suffix("").parts).removesuffix(".__init__"))
"""


@pytest.fixture(scope="session")
def pynq_python():
    """A Python with a PYNQ 3.0 board's versions, made once and kept in the user's cache folder."""
    conda, pins = HERE / "pynq-environment.yml", HERE / "pynq-requirements.txt"
    key = hashlib.sha256(conda.read_bytes() + pins.read_bytes()).hexdigest()[:12]
    prefix = Path.home() / ".cache" / "winoforge-tests" / f"pynq-{key}"
    python = prefix / "bin" / "python"
    if not (prefix / "complete").exists():
        manager = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
        if manager is None:
            pytest.skip("needs micromamba, mamba or conda to install Python 3.10")
        shutil.rmtree(prefix, ignore_errors=True)
        run(manager, "env", "create", "--yes", "--quiet", "--prefix", prefix, "--file", conda)
        run(python, "-m", "pip", "install", "--only-binary", ":all:", "--requirement", pins)
        (prefix / "complete").touch()
    return python


def run(*command, cwd=None):
    environment = {**os.environ, "PYTHONPATH": "", "PYTHONNOUSERSITE": "1"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def save_all_kinds(folder):
    """Pictures that are larger than the network's input, and all different."""
    folder.mkdir()
    random = np.random.default_rng(2)

    def noise(bands=3):
        return random.integers(0, 65536, (2 * SHAPE[0] + 1, 2 * SHAPE[1], bands), np.uint16)

    def photo():
        return Image.fromarray((noise() >> 8).astype(np.uint8))

    for orientation in (1, 3, 6, 7):
        exif = Image.Exif()
        exif[0x0112] = orientation
        for suffix in ("jpg", "png", "tif"):
            photo().save(folder / f"turned {orientation}.{suffix}", exif=exif)
    for suffix in ("png", "gif", "bmp"):
        photo().quantize(16).save(folder / f"palette.{suffix}")
    for name, (suffix, write) in deep.FORMS.items():
        for bands in (1, 3):
            (folder / f"{name} {bands}.{suffix}").write_bytes(write(noise(bands)))
    (folder / "alpha.png").write_bytes(deep.png(noise(2)))
    (folder / "12 bits.pgm").write_bytes(deep.pnm(noise(1) >> 4, white=4095))
    (folder / "float.tif").write_bytes(deep.tiff(noise().astype(np.float32) / 1.1))
    lzw = Image.fromarray(noise()[..., 0].astype(np.float32) / 1.1)
    lzw.save(folder / "float lzw.tif", compression="tiff_lzw")


@pytest.mark.parametrize(
    ("board", "library"),
    [("kcu116", "card_library"), ("pynq-z2", "stream_library"), ("ulx3s", "serial_library")],
)
def test_it_runs_on_numpy_pillow_and_the_transports_library(
    built, workshop, pictures, tmp_path, request, board, library
):
    folder = shutil.copytree(built.build / board / "deploy", tmp_path / "moved")
    arguments = [folder, request.getfixturevalue(library), workshop, pictures.folder]
    result = subprocess.run(
        [sys.executable, ON_THE_BOARD, *arguments], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert f"{board}: " in result.stdout and " 0 mismatches" in result.stdout
    np.testing.assert_array_equal(np.load(tmp_path / "scores.npy"), pictures.scores)


@pytest.mark.parametrize("board", ["kcu116", "pynq-z2", "ulx3s"])
def test_every_module_imports_on_a_pynq_boards_versions(copy, pynq_python, board):
    printed = run(pynq_python, "-c", IMPORT_ALL, cwd=copy / board / "deploy")
    assert printed.split() == ["3", "10", "1.21.5", "9.0.1"]


def test_a_pynq_boards_versions_give_the_same_scores(
    copy, workshop, stream_library, pynq_python, tmp_path
):
    folder = copy / "pynq-z2" / "deploy"
    record = json.loads((folder / "accelerator.json").read_text())
    record["model"]["preprocessing"] |= {"dtype": "float32", "scale": 1 / 65535, "white": 65535}
    (folder / "accelerator.json").write_text(json.dumps(record))
    save_all_kinds(tmp_path / "all kinds")
    scores = []
    for python in (sys.executable, pynq_python):
        run(
            python,
            ON_THE_BOARD,
            folder,
            stream_library,
            workshop,
            "all kinds",
            cwd=tmp_path,
        )
        scores.append(np.load(tmp_path / "scores.npy"))
        (tmp_path / "scores.npy").unlink()
    assert len(np.unique(scores[0], axis=0)) == len(list((tmp_path / "all kinds").iterdir()))
    np.testing.assert_array_equal(*scores)


def test_it_holds_the_products_own_modules_and_declares_them(built):
    for board in ("kcu116", "pynq-z2", "ulx3s"):
        package = built.build / board / "deploy" / "winoforge"
        for module in package.rglob("*.py"):
            original = PACKAGE / module.relative_to(package)
            assert module.read_bytes() == original.read_bytes()
            assert original in built.steps[f"deploy:{board}"].sources


def test_it_has_the_bitstream_or_says_that_it_has_none(built):
    with_one, without = (built.build / board / "deploy" for board in ("pynq-z2", "kcu116"))
    assert {file.name for file in with_one.glob("design.*")} == {"design.bit", "design.hwh"}
    assert not list(without.glob("design.*"))
    assert "no bitstream" in (without / "README.md").read_text()
    assert "no bitstream" not in (with_one / "README.md").read_text()


def test_it_refuses_other_targets_and_later_formats(copy):
    folder = copy / "kcu116" / "deploy"
    for options in ({"on": "reference"}, {"fallback": True}):
        with pytest.raises(WinoforgeError, match="runs on kcu116 alone"):
            Accelerator.open(folder, **options)
    for text, message in (
        (json.dumps({"version": 99}), "newer winoforge"),
        ("{", "cannot be read"),
    ):
        (folder / "accelerator.json").write_text(text)
        with pytest.raises(WinoforgeError, match=message):
            Accelerator.open(folder)
