"""The files that a deployment folder copies. They are the very ones that winoforge itself runs."""

from pathlib import Path

from winoforge.links.parts import Deployment
from winoforge.resources import PACKAGE, TEMPLATES

RUNNER = TEMPLATES / "host" / "run.py"
README = TEMPLATES / "host" / "README.md.j2"

# These give the runtime's classes their public names.
_PUBLIC = ("__init__", "errors", "data/__init__", "data/preprocess")
_RUNTIME = (
    "__init__",
    "accelerator",
    "answers",
    "arrangement",
    "array/__init__",
    "array/shape",
    "coding",
    "deep_files",
    "description",
    "drivers",
    "errors",
    "layout",
    "output",
    "outputs",
    "pictures",
    "predict_command",
    "preprocess",
    "ranges",
    "samples",
    "selftest",
    "selftest_command",
    "target",
    "transport",
    "weights",
)


def shipped_modules(deployment: Deployment) -> list[Path]:
    runtime = (f"runtime/{name}" for name in (*_RUNTIME, *deployment.modules))
    return [PACKAGE / f"{name}.py" for name in (*_PUBLIC, *runtime)]


def deployment_sources(deployment: Deployment) -> list[Path]:
    templates = (TEMPLATES / name for name in (deployment.readme, *deployment.files))
    return [RUNNER, README, *templates, *shipped_modules(deployment)]
