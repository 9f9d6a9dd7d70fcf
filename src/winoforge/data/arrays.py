"""Sources that hold their samples as one array: .npz, IDX and the built-in digits."""

import gzip
import math
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
from numpy.typing import NDArray

from winoforge.data.digits import digits_file
from winoforge.data.samples import Samples, Stack, some
from winoforge.errors import WinoforgeError
from winoforge.runtime.preprocess import check_finite

MAX_CLASSES = 65_536
MAX_SAMPLES = 10_000_000
MAX_SAMPLE_VALUES = 64_000_000
_CHUNK_BYTES = 1 << 22
_IDX_NAME = re.compile(r"(.*?)[-_.]?(images|labels)[-_.]idx\d[-_.]\w+(\.gz)?", re.IGNORECASE)
_IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def read_npz(path: Path, origin: str, by_class: bool = True, labels: bool = True) -> Samples:
    """Labels that are not `by_class` are in `y`, or in `y_<name>` for each of several outputs."""
    with _reading(origin), zipfile.ZipFile(path) as archive:
        held = [name.removesuffix(".npy") for name in archive.namelist()]
        named = [n for n in held if labels and (n == "y" or (n[:2] == "y_" and not by_class))]
        if "x" not in held or (labels and not named and set(held) - {"x", "groups"}):
            raise WinoforgeError(
                f"{origin}: needs the arrays x and y, but holds {some(held) or 'none'}. "
                "Save it with numpy.savez(file, x=samples, y=labels), or with x alone for a "
                "trained model."
            )
        shape, stack = _stack(archive, path, origin, "x")
        _check_counts(origin, shape, shape[:1], "x")
        columns, targets = {}, {}
        for name in [*named, *{"groups"} & set(held)]:
            own, rows = _stack(archive, path, origin, name)
            if by_class or name == "groups":
                _check_counts(origin, shape, own, name)
                with archive.open(f"{name}.npy") as file:
                    columns[name] = np.lib.format.read_array(file, allow_pickle=False)
            else:
                fits = 0 < math.prod(own[1:]) <= MAX_SAMPLE_VALUES and own[:1] == shape[:1]
                _check_counts(origin, shape, own[:1] if fits else own, name)
                targets[name] = rows
    if "y" in columns:
        return _labelled(origin, stack, columns["y"], columns.get("groups"))
    groups = [str(group) for group in columns["groups"].tolist()] if columns else None
    keys = [str(row) for row in range(shape[0])]
    return Samples.classless(origin, keys, groups=groups, stack=stack, targets=targets)


def _stack(
    archive: zipfile.ZipFile, path: Path, origin: str, name: str
) -> tuple[tuple[int, ...], Stack]:
    with archive.open(f"{name}.npy") as file:
        shape, column_major, dtype = _npy_header(file, origin, name)

    def chunks() -> Iterator[NDArray[Any]]:
        with _reading(origin), zipfile.ZipFile(path) as again, again.open(f"{name}.npy") as file:
            _npy_header(file, origin, name)
            if column_major:  # each sample is spread over the whole file
                yield np.frombuffer(file.read(), dtype).reshape(shape, order="F")
            else:
                yield from _stream(file, shape, dtype)

    return shape, Stack(shape[1:], dtype, chunks)


def idx_sets(folder: Path) -> dict[str, dict[str, Path]]:
    """The IDX files of a folder, by set ("train" or "test") and role ("images" or "labels")."""
    sets: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.iterdir()):
        match = _IDX_NAME.fullmatch(path.name)
        if match and path.is_file() and not path.name.startswith("."):
            part = "test" if re.search("t10k|test", match[1], re.IGNORECASE) else "train"
            first = sets.setdefault(part, {}).setdefault(match[2].lower(), path)
            if not path.name.lower().startswith(first.name.lower().partition("idx")[0][:-1]):
                raise WinoforgeError(
                    f"{folder}: {first.name} and {path.name} are both {part} {match[2]}. "
                    "Keep one data set in a folder."
                )
    return sets


def read_idx(files: dict[str, Path], origin: str) -> Samples:
    for role in {"images", "labels"} - set(files):
        raise WinoforgeError(
            f"{origin}: {next(iter(files.values())).name} has no file of {role} beside it. Add it."
        )
    images, labels = (f"{origin.rstrip('/')}/{files[role].name}" for role in ("images", "labels"))
    with _idx_file(files["images"], images) as (_, shape, dtype):
        pass
    with _idx_file(files["labels"], labels) as (file, label_shape, label_type):
        _check_counts(images, shape, label_shape, files["labels"].name)
        y = np.concatenate(list(_stream(file, label_shape, label_type)))

    def chunks() -> Iterator[NDArray[Any]]:
        with _idx_file(files["images"], images) as (file, _, _):
            yield from _stream(file, shape, dtype)

    return _labelled(images, Stack(shape[1:], dtype, chunks), y)


def read_mnist5k(origin: str) -> Samples:
    """5,000 of LeCun and Cortes's MNIST training digits (CC BY-SA 3.0)."""
    with _reading(origin):
        rows = gzip.decompress(digits_file(origin)).decode().splitlines()

    def chunks() -> Iterator[NDArray[Any]]:
        yield np.loadtxt(rows, np.uint8, delimiter=",", usecols=range(784)).reshape(-1, 28, 28)

    y = np.array([int(row.rpartition(",")[2]) for row in rows])
    return _labelled(origin, Stack((28, 28), np.dtype(np.uint8), chunks), y)


@contextmanager
def _reading(origin: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, struct.error, zlib.error, zipfile.BadZipFile) as error:
        raise WinoforgeError(
            f"{origin}: cannot be read ({error}). Save or download it again."
        ) from error


@contextmanager
def _idx_file(
    path: Path, origin: str
) -> Iterator[tuple[IO[bytes], tuple[int, ...], np.dtype[Any]]]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with _reading(origin), opener(path, "rb") as file:
        zero, code, rank = struct.unpack(">HBB", file.read(4))
        if zero or code not in _IDX_TYPES:
            raise ValueError("it does not start as an IDX file does")
        shape = struct.unpack(f">{rank}I", file.read(4 * rank))
        yield cast(IO[bytes], file), shape, np.dtype(_IDX_TYPES[code])


def _npy_header(
    file: IO[bytes], origin: str, name: str
) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    npy = np.lib.format
    is_short = npy.read_magic(file) == (1, 0)
    header = npy.read_array_header_1_0(file) if is_short else npy.read_array_header_2_0(file)
    if header[2].hasobject:
        raise WinoforgeError(
            f"{origin}: {name} holds Python objects, and loading those could run code. "
            "Save it as one array of numbers or of text."
        )
    return header


def _check_counts(origin: str, x: tuple[int, ...], y: tuple[int, ...], name: str) -> None:
    if len(x) < 2 or 0 in x:
        raise WinoforgeError(f"{origin}: the samples have the shape {x}. Give one sample a row.")
    if x[0] > MAX_SAMPLES or math.prod(x[1:]) > MAX_SAMPLE_VALUES:
        raise WinoforgeError(
            f"{origin}: the samples have the shape {x}. The limits are {MAX_SAMPLES:,} samples "
            f"of {MAX_SAMPLE_VALUES:,} values."
        )
    if y[:1] != x[:1] or len(y) > 2 or not 0 < math.prod(y[1:]) <= MAX_CLASSES:
        raise WinoforgeError(
            f"{origin}: there are {x[0]:,} samples, but {name} has the shape {y}. "
            "Give one entry for each sample."
        )


def _stream(
    file: IO[bytes], shape: tuple[int, ...], dtype: np.dtype[Any]
) -> Iterator[NDArray[Any]]:
    size = math.prod(shape[1:]) * dtype.itemsize
    step = max(1, _CHUNK_BYTES // size)
    for start in range(0, shape[0], step):
        count = min(step, shape[0] - start)
        data = file.read(count * size)
        if len(data) < count * size:
            raise EOFError(f"it ends after {start + len(data) // size:,} of {shape[0]:,} entries")
        yield np.frombuffer(data, dtype).reshape(count, *shape[1:])
    file.read(1)  # gzip compares its checksum on reaching the end


def _labelled(
    origin: str, stack: Stack, y: NDArray[Any], groups: NDArray[Any] | None = None
) -> Samples:
    check_finite(y, f"{origin}: y")
    outputs = 0
    if y.ndim == 2 and y.shape[1] > 1:
        outputs, y = y.shape[1], _hot_columns(origin, y)
    y = y.ravel()
    if y.dtype.kind == "f" and _is_smoothed_binary(np.unique(y)):
        y = y > 0.5
    if y.dtype.kind not in "SU":
        if y.dtype.kind not in "buif" or not (np.abs(y * 1.0) < MAX_CLASSES).all() or (y % 1).any():
            raise WinoforgeError(
                f"{origin}: labels must be text, or whole numbers below {MAX_CLASSES:,}."
            )
        y = y.astype(np.int64)
    numbered = bool(y.dtype.kind == "i" and y.min() >= 0)
    classes = np.arange(max(outputs, y.max() + 1)) if numbered else np.unique(y)
    return Samples(
        origin,
        tuple(_texts(classes)),
        [str(row) for row in range(len(y))],
        _texts(y),
        None if groups is None else [str(group) for group in groups.tolist()],
        stack=stack,
        numbered=numbered,
    )


def _hot_columns(origin: str, y: NDArray[Any]) -> NDArray[Any]:
    """Each row's class. A smoothed row adds up to 1, or its other values are equal."""
    rule = f"{origin}: y has {y.shape[1]} columns, so it must be one-hot, smoothed or not"
    if y.dtype.kind not in "buif":
        raise WinoforgeError(f"{rule}. It holds {y.dtype}.")
    low, top = y.min(axis=1), y.max(axis=1)
    adds_up = np.abs(y.sum(axis=1, dtype=np.float64) - 1) < 0.02
    level = ((y == low[:, None]).sum(axis=1) == y.shape[1] - 1) & (low < 0.5) & (top > 0.5)
    single = (y == top[:, None]).sum(axis=1) == 1
    if len(wrong := np.flatnonzero(~((low >= 0) & (top <= 1) & single & (adds_up | level)))):
        raise WinoforgeError(
            f"{rule}. Row {wrong[0]} (counting from 0) is {some(_texts(y[wrong[0]]), 10)}. "
            "Give each sample one class."
        )
    columns: NDArray[Any] = y.argmax(axis=1)
    return columns


def _is_smoothed_binary(levels: NDArray[Any]) -> bool:
    return bool(len(levels) == 2 and 0 < levels[0] < 0.5 and abs(levels.sum() - 1) < 1e-3)


def _texts(values: NDArray[Any]) -> list[str]:
    return [v.decode(errors="replace") if isinstance(v, bytes) else str(v) for v in values.tolist()]
