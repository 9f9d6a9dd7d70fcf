"""`winoforge.Accelerator`: the runtime's, which here opens a project's build folder as well."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Self

from winoforge.errors import WinoforgeError
from winoforge.runtime import accelerator
from winoforge.runtime.accelerator import REFERENCE, SOFTWARE
from winoforge.runtime.drivers import driver_for

if TYPE_CHECKING:
    from winoforge.host.build import Build


class Accelerator(accelerator.Accelerator):
    """Made by `open`. `on` says where it runs, and `classes` names the scores."""

    _build: "Build | None" = None

    @classmethod
    def _open_build(
        cls, folder: Path, on: str | None, device: str | None, fallback: bool, timeout: float
    ) -> Self:
        from winoforge.host.build import Build  # slow to import, and a deployment needs none of it

        build, on = Build(folder), on or REFERENCE
        if on in SOFTWARE:
            if device or fallback:
                raise WinoforgeError(f"'device' and 'fallback' are for boards, not for '{on}'.")
            transport = build.software(on)
        else:
            hardware = build.hardware(on)
            driver = driver_for(hardware)
            driver.check_device(hardware, device)
            try:
                transport = driver.connect(hardware, folder / on, device, timeout)
            except WinoforgeError as error:
                if not fallback:
                    raise
                message = f"Running on the CPU, not on {on}. {error}"
                warnings.warn(message, RuntimeWarning, stacklevel=3)
                transport, on = build.software(REFERENCE), REFERENCE
        opened = cls(build.model, transport, on)
        if on not in SOFTWARE:
            opened._core_rate = hardware.core_images_per_second
        opened._build = build
        return opened

    def _check_part(self, name: str, task: str) -> None:
        if self._build:
            self._build.check_vectors(name, task)
