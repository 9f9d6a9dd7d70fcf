"""weights.bin, and how a deployment folder ties it to the logic and to the scales."""

import json
import struct
import zlib
from dataclasses import replace

import pytest

from winoforge import WinoforgeError
from winoforge.runtime.description import load_description, save_description
from winoforge.runtime.transport import ensure_weights
from winoforge.runtime.weights import Weights


@pytest.fixture
def folder(built, tmp_path):
    model, hardware = load_description(built.build / "kcu116/deploy")
    weights = Weights(bytes.fromhex(hardware.identity), bytes(range(24)))
    save_description(tmp_path, model, replace(hardware, weights=weights))
    return tmp_path


def test_the_file_is_as_its_format_says(folder):
    data, weights = (folder / "weights.bin").read_bytes(), load_description(folder)[1].weights
    assert struct.unpack("<I16s24s16sI", data) == (
        0x57465701,
        weights.logic,
        bytes(range(24)),
        weights.identity,
        zlib.crc32(data[:-4]),
    )


def test_a_folder_without_weights_keeps_its_format(built):
    record = json.loads((built.build / "kcu116/deploy/accelerator.json").read_text())
    assert record["version"] == 3 and "weights" not in record["hardware"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda old: old.data[:-8], "is damaged or cut short"),
        (lambda old: b"", "is damaged or cut short"),
        (lambda old: old.data[:30] + b"?" + old.data[31:], "is damaged or cut short"),
        (lambda old: b"\2" + old.data[1:], "a newer winoforge wrote this"),
        (lambda old: Weights(bytes(16), old.payload).data, "was made for other logic"),
        (lambda old: Weights(old.logic, bytes(24)).data, "is from another training"),
    ],
)
def test_other_weights_than_the_folder_s_are_refused(folder, change, message):
    (folder / "weights.bin").write_bytes(change(load_description(folder)[1].weights))
    with pytest.raises(WinoforgeError, match=f"weights.bin: {message}"):
        load_description(folder)


def test_weights_are_loaded_only_if_missing_and_then_checked(folder):
    hardware, held = load_description(folder)[1], [bytes(16)]
    with pytest.raises(WinoforgeError, match="did not arrive whole"):
        ensure_weights(hardware, lambda: held[-1], lambda weights: None)
    for _ in range(2):
        ensure_weights(hardware, lambda: held[-1], lambda weights: held.append(weights.identity))
    assert held == [bytes(16), hardware.weights.identity]
