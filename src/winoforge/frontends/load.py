"""Finding and reading a model file. Nothing in one is ever run."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod
from pathlib import Path

from winoforge.errors import WinoforgeError
from winoforge.network.check import check_classifier, check_network
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.resources import MODELS

_YAML = (".yaml", ".yml")
_TRAINED = (".keras", ".h5", ".hdf5", ".onnx", ".tflite")
_LFS_POINTER = b"version https://git-lfs"


def model_path(root: Path, name: str) -> Path:
    """A file relative to the project, else a name in its models/, else one of the packaged ones."""
    named = [folder / f"{name}{end}" for folder in (root / "models", MODELS) for end in _YAML]
    for path in (root / name, *named):
        if path.is_file():
            return path
    packaged = ", ".join(sorted(path.stem for path in MODELS.glob("*.yaml")))
    raise WinoforgeError(
        f"model: there is no file {root / name}. Give the path of a .yaml, .keras, .h5, .onnx "
        f"or .tflite file, or one of these names: {packaged}."
    )


def model_files(path: Path) -> list[Path]:
    """Every file that loading reads: an ONNX model may keep its weights beside it."""
    if path.suffix.lower() != ".onnx":
        return [path]
    from winoforge.frontends.onnx_file import data_files

    with _naming(path):
        return [path, *data_files(path)]


def load_model(
    path: Path,
    classes: int | None = None,
    outputs: Sequence[str] = (),
    scores: bool = True,
    input_size: Sequence[int] = (),
) -> Network | TrainedNetwork:
    """`classes` is the dataset's count. Without it, a YAML definition's own is used.

    `outputs` names the tensors at which to cut a trained model. `scores` says whether the model
    must give a score for each of the classes. `input_size` fills the open sizes of its input.
    """
    model: Network | TrainedNetwork
    if path.suffix.lower() in _YAML:
        from winoforge.frontends.yaml_model import read_yaml_model

        if outputs:
            raise WinoforgeError(
                f"outputs: cuts a trained model, but {path.name} is a definition. Remove the key, "
                "and end the definition where you want it to end."
            )
        if input_size:
            raise WinoforgeError(
                f"input_size: is for a trained model, but {path.name} is a definition. Remove the "
                "key, and give the sizes under the definition's `input`."
            )
        model = network = read_yaml_model(path, classes)
    else:
        with _naming(path):
            model = _import(path, outputs, input_size)
        network = model.network
    with _naming(path):
        check_network(network)
        if classes is not None and scores:
            _check_scores(network, classes, trained=model is not network)
    return model


def _import(path: Path, outputs: Sequence[str], input_size: Sequence[int]) -> TrainedNetwork:
    if path.suffix.lower() not in _TRAINED:
        raise WinoforgeError(
            f"a model file must end in one of {', '.join(_YAML + _TRAINED)}. "
            "From PyTorch, export to ONNX."
        )
    with path.open("rb") as file:
        if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise WinoforgeError("is a Git LFS pointer, not the model. Run `git lfs pull`.")
    if path.suffix.lower() == ".onnx":
        from winoforge.frontends.onnx_graph import import_onnx

        return import_onnx(path, outputs, input_size)
    if path.suffix.lower() == ".tflite":
        from winoforge.frontends.tflite_graph import import_tflite

        return import_tflite(path, outputs, input_size)
    from winoforge.frontends.keras_graph import import_keras

    return import_keras(path, outputs, input_size)


def _check_scores(network: Network, classes: int, trained: bool) -> None:
    """One score serves two classes. A trained network may know classes that the data lacks."""
    check_classifier(network)
    scores = prod(network.shapes()[network.layers[-1].name])
    if scores == classes or (scores, classes) == (1, 2) or (trained and scores > classes):
        return
    fix = "Use the data it was made for." if trained else "Give its last dense `units: classes`."
    raise WinoforgeError(f"gives {scores} scores, but the dataset has {classes} classes. {fix}")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except WinoforgeError as error:
        raise WinoforgeError(f"{path}: {error}") from error
    except OSError as error:
        raise WinoforgeError(f"{path}: cannot be read ({error.strerror}).") from error
