"""The whole of a `project.yaml` that has `library` in place of a data set and a model."""

from typing import Any, Self

from pydantic import model_validator

from winoforge.config.hardware import HardwareSettings
from winoforge.config.project import Project, Settings
from winoforge.frozen import Frozen

_FOR_NETWORKS = ("goal", "images_per_second", "name")  # keys of `hardware`


class LibrarySettings(Frozen):
    @model_validator(mode="before")
    @classmethod
    def _is_empty(cls, given: Any) -> Any:
        if given != {} and not isinstance(given, cls):
            raise ValueError("has no settings. Write `library: {}`, and size it under `hardware`")
        return given


class LibraryProject(Settings):
    library: LibrarySettings

    @model_validator(mode="before")
    @classmethod
    def _has_no_network(cls, given: Any) -> Any:
        for key in Project.model_fields:
            if key in given and key not in cls.model_fields:
                raise ValueError(
                    f"{key}: a project with `library` has no network. Remove one of the two keys"
                )
        return given

    @model_validator(mode="after")
    def _is_an_array(self) -> Self:
        if self.hardware.architecture == "pipeline":
            raise ValueError("hardware.architecture: a library is an array. Remove the key")
        for key in _FOR_NETWORKS:
            if getattr(self.hardware, key) != getattr(HardwareSettings(), key):
                raise ValueError(f"hardware.{key}: only a network takes this. Remove the key")
        return self
