"""The whole of `project.yaml`."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from winoforge.config.dataset import DatasetSettings
from winoforge.config.executor import ExecutorSettings
from winoforge.config.hardware import HardwareSettings
from winoforge.config.quantize import QuantizeSettings
from winoforge.config.training import SearchSettings, TrainSettings
from winoforge.config.vendor import VendorSettings
from winoforge.frozen import Frozen


class Settings(Frozen):
    """What every project has. Paths stay as the user wrote them, relative to the file."""

    version: Literal[1] = 1
    seed: int = Field(0, ge=0, lt=2**31)
    hardware: HardwareSettings = Field(default_factory=HardwareSettings)
    vendor: VendorSettings = Field(default_factory=VendorSettings)
    boards: tuple[str, ...] = ()
    executor: ExecutorSettings | None = None


class Project(Settings):
    """One that builds a network."""

    objective: Literal["classes", "values", "pixels"] = "classes"
    dataset: DatasetSettings
    model: str
    input_size: tuple[PositiveInt, ...] = ()  # the sizes that a trained model's input leaves open
    outputs: tuple[str, ...] = ()  # the tensors at which a trained model is cut
    train: TrainSettings | None = None
    search: SearchSettings | None = None
    quantize: QuantizeSettings = Field(default_factory=QuantizeSettings)

    @model_validator(mode="after")
    def _inputs_are_values(self) -> Self:
        if self.dataset.labels == "inputs" and self.objective != "values":
            raise ValueError("`dataset.labels: inputs` needs `objective: values`")
        return self

    @model_validator(mode="after")
    def _training_leaves_loadable_logic_alone(self) -> Self:
        if self.hardware.weights == "loadable" and self.quantize.bits == "auto":
            raise ValueError(
                "with `quantize.bits: auto` each training chooses the logic's widths anew, which "
                "`hardware.weights: loadable` is there to prevent. Give quantize.bits a number"
            )
        if self.hardware.weights == "loadable" and self.vendor.cosim:
            raise ValueError(
                "`vendor.cosim` is not implemented for `hardware.weights: loadable`, since its "
                "vectors would change with each training. Remove one of the two"
            )
        return self
