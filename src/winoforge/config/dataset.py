"""The `dataset` section."""

import re
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from winoforge.frozen import Frozen


class DatasetSettings(Frozen):
    source: str = Field(min_length=1)
    test: str | None = Field(None, min_length=1)
    labels: Literal["given", "inputs", "none"] = "given"  # inputs: each sample is its own label
    classes: tuple[str, ...] | None = Field(None, min_length=1)  # in the order of the outputs
    validation_fraction: float = Field(0.1, gt=0, lt=1)
    test_fraction: float = Field(0.1, gt=0, lt=1)
    group_pattern: str | None = None
    skip_unreadable: bool = False
    layout: Literal["channels_first", "channels_last"] | None = None
    resize: bool | None = None  # whether arrays are pictures; left out, their looks decide
    bit_depth: int | None = Field(None, ge=8, le=16)  # the bits that 16-bit pictures use
    scale: float | None = Field(None, gt=0)
    mean: float | tuple[float, ...] = 0.0
    std: float | tuple[float, ...] = 1.0

    @field_validator("classes", mode="before")
    @classmethod
    def _numbers_are_names(cls, names: object) -> object:
        if isinstance(names, list | tuple):
            return [str(name) if type(name) is int else name for name in names]
        return names

    @field_validator("classes")
    @classmethod
    def _distinct(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if names and len(set(names)) < len(names):
            raise ValueError("a class is listed twice")
        return names

    @field_validator("group_pattern")
    @classmethod
    def _compiles(cls, pattern: str | None) -> str | None:
        try:
            re.compile(pattern or "")
        except re.error as error:
            raise ValueError(f"not a regular expression ({error})") from error
        return pattern

    @field_validator("std")
    @classmethod
    def _positive(cls, std: float | tuple[float, ...]) -> float | tuple[float, ...]:
        if min(std if isinstance(std, tuple) else (std,), default=0) <= 0:
            raise ValueError("must be above 0, since samples are divided by it")
        return std

    @model_validator(mode="after")
    def _leaves_training_data(self) -> Self:
        if self.test and "test_fraction" in self.model_fields_set:
            raise ValueError("test_fraction has no effect when test is given; remove one of them")
        if self.validation_fraction + (0 if self.test else self.test_fraction) >= 1:
            raise ValueError("validation_fraction and test_fraction must add up to less than 1")
        return self
