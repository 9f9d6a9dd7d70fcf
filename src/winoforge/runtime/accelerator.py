"""`Accelerator`: a built network that predicts like a Keras model, wherever it runs."""

from __future__ import annotations

import math
import os
import threading
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from winoforge.runtime import description
from winoforge.runtime.answers import ANSWERS
from winoforge.runtime.coding import decoded
from winoforge.runtime.description import Model
from winoforge.runtime.drivers import driver_for
from winoforge.runtime.errors import WinoforgeError
from winoforge.runtime.layout import Integers
from winoforge.runtime.preprocess import check_finite
from winoforge.runtime.ranges import Watch
from winoforge.runtime.transport import Transport

REFERENCE = "reference"
SOFTWARE = (REFERENCE, "csim", "sim", "emulator")
TIMEOUT = 10.0


class Accelerator:
    """Made by `open`. `on` says where it runs, and `classes` names the scores."""

    def __init__(self, model: Model, transport: Transport, on: str) -> None:
        self.on = on
        self.classes = model.classes
        self._model = model
        self._core_rate: float | None = None  # images a second that a board's core is planned for
        self._answers = ANSWERS[model.objective](model)
        self._transport: Transport | None = transport
        self._lock = threading.Lock()

    @classmethod
    def open(
        cls,
        build_folder: str | os.PathLike[str],
        on: str | None = None,
        *,
        device: str | None = None,
        fallback: bool = False,
        timeout: float = TIMEOUT,
    ) -> Accelerator:
        """Opens a project's build/ or a deployment folder.

        on: "reference", "csim", "sim", an array's "emulator", or a board. Left out: the
            reference, or a deployment's board.
        device: a PCIe card's nodes, such as "/dev/xdma1", or a board's serial port.
        fallback: if the board cannot be opened, warn and use the reference.
        timeout: the seconds that a board may be late.
        """
        if not (math.isfinite(timeout) and timeout > 0):
            raise WinoforgeError(f"The timeout is {timeout}. It must be some seconds above 0.")
        folder = Path(build_folder).absolute()
        on = on and on.lower()
        if (folder / description.FILE).is_file():
            return cls._open_deployment(folder, on, device, fallback, timeout)
        return cls._open_build(folder, on, device, fallback, timeout)

    @classmethod
    def _open_build(
        cls, folder: Path, on: str | None, device: str | None, fallback: bool, timeout: float
    ) -> Accelerator:
        """An installed winoforge overrides this and `_check_part`. A board has no build folder."""
        raise WinoforgeError(
            f"{folder}: is not a deployment folder (it has no {description.FILE})."
        )

    def _check_part(self, name: str, task: str) -> None:
        """Refuses a file of the opened folder, made by `task`, if it is known to be stale."""

    @classmethod
    def _open_deployment(
        cls, folder: Path, on: str | None, device: str | None, fallback: bool, timeout: float
    ) -> Accelerator:
        model, hardware = description.load_description(folder)
        if on not in (None, hardware.board) or fallback:
            raise WinoforgeError(
                f"{folder}: this deployment folder runs on {hardware.board} alone. "
                "For anything else, the CPU included, open the project's build folder."
            )
        driver = driver_for(hardware)
        driver.check_device(hardware, device)
        opened = cls(model, driver.connect(hardware, folder, device, timeout), hardware.board)
        opened._core_rate = hardware.core_images_per_second
        return opened

    def predict(self, samples: ArrayLike) -> Any:
        """A classifier's scores, a row a sample, from before any final softmax.

        For any other objective, the output as the model gives it: a float32 array in its own shape
        or, for several outputs, a dict of such arrays by name, in the model's order.

        `samples` is a batch of raw values as the data set held them, such as pixels from 0 to 255.
        A RuntimeWarning tells if they are on another scale, or if the input clips them.
        """
        try:
            raw = np.asarray(samples)
        except ValueError as error:
            raise WinoforgeError(f"The samples do not form one array ({error}).") from error
        if raw.ndim < 2 or raw.shape == self._model.preprocessing.raw_shape != (1, *raw.shape[1:]):
            wanted = "x".join(map(str, self._model.preprocessing.raw_shape))
            raise WinoforgeError(
                f"The array has shape {raw.shape}, but the network takes a batch, Nx{wanted}. "
                "For one sample, pass sample[None]."
            )
        check_finite(raw)  # here, since a batch would count its own rows
        return self._scores(len(raw), lambda part: raw[part])

    def predict_files(self, paths: Iterable[str | os.PathLike[str]]) -> Any:
        """Like `predict`, on image files, which are read exactly as they were for training."""
        if isinstance(paths, str | os.PathLike):
            raise WinoforgeError("predict_files takes a list of files. For one, pass [path].")
        files, load = [Path(path) for path in paths], self._model.preprocessing.load_image
        return self._scores(len(files), lambda part: np.stack([load(file) for file in files[part]]))

    def classify(self, scores: NDArray[np.float32]) -> list[str]:
        """The class of each row of scores. An output that has no class goes by its number."""
        return self._answers.classes(scores)

    def masks(self, scores: NDArray[np.float32]) -> NDArray[np.int64]:
        """For `objective: pixels`: each pixel's class number, [sample][height][width]."""
        return self._answers.masks(scores)

    def close(self) -> None:
        with self._lock:
            transport, self._transport = self._transport, None
            if transport:
                transport.close()

    def __enter__(self) -> Accelerator:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _scores(self, count: int, raw: Callable[[slice], NDArray[Any]]) -> Any:
        model = self._model
        watch = Watch(model.data_range, model.input, model.preprocessing.dtype == "uint8")

        def encoded(part: slice) -> Integers:
            samples = raw(part)
            prepared = model.preprocessing.apply(samples)
            watch.see(samples, prepared)
            return model.input.encode(prepared)

        integers = run_integers(self, count, encoded)
        if complaint := watch.complaint():
            warnings.warn(complaint, RuntimeWarning, stacklevel=3)
        stream = decoded(model.parts, model.codings or (model.output,), integers)
        return self._answers.result(stream)


def run_integers(
    accelerator: Accelerator, count: int, inputs: Callable[[slice], Integers]
) -> Integers:
    """The integer network alone. Inputs are made a batch at a time, to keep memory small."""
    with accelerator._lock:
        transport = accelerator._transport
        if transport is None:
            raise WinoforgeError("This Accelerator is closed. Open another.")
        size = transport.batch_size
        batches = (inputs(slice(start, start + size)) for start in range(0, count, size))
        none = np.empty((0, accelerator._model.outputs), np.int16)
        return np.concatenate([none, *transport.run(batches)])
