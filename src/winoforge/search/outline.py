"""What a project will build, worked out and checked before anything is trained."""

from collections.abc import Sequence
from math import prod
from pathlib import Path
from typing import TYPE_CHECKING

from winoforge.config.board import Board
from winoforge.config.hardware import Architecture
from winoforge.config.project import Project
from winoforge.data.model_input import ModelInput
from winoforge.errors import WinoforgeError
from winoforge.frozen import Frozen
from winoforge.ir.geometry import Shape
from winoforge.network.graph import ImportedNetwork, Network, TrainedNetwork
from winoforge.objectives.table import OBJECTIVES
from winoforge.ops.dense import Dense
from winoforge.ops.table import OPS
from winoforge.pipeline.identifiers import layer_ids
from winoforge.runtime.outputs import Output
from winoforge.search.candidate import Candidate

if TYPE_CHECKING:
    from winoforge.data.scan import Survey


class Outline(Frozen):
    input_shape: Shape
    classes: tuple[str, ...]
    layer_ids: tuple[str, ...]  # in order; the same for every candidate
    candidates: tuple[Candidate, ...]  # entry 0 is the network as given
    trained_file: str | None = None  # the model as the project names it, if it holds weights
    weight_files: tuple[str, ...] = ()  # further files in which that one keeps them
    model_input: ModelInput = ModelInput()
    node_ops: tuple[str, ...] = ()  # those that are left in any candidate, once it is lowered
    objective: str = "classes"
    metric: str = "accuracy"  # the objective's
    outputs: tuple[Output, ...] = ()  # only where the labels depend on them
    architecture: Architecture = "pipeline"
    why_array: str | None = None  # if `hardware.architecture` was left out

    def op_modules(self) -> list[str]:
        """For a step that works on the whole network: its ops and its objective.

        Every candidate has the same layers.
        """
        ops = OPS.modules(self.candidates[0].network.op_names())
        return [*ops, *OBJECTIVES.modules([self.objective])]


def make_outline(
    root: Path, project: Project, boards: Sequence[Board], survey: "Survey"
) -> Outline:
    # Imported here so that reading a stored outline stays quick.
    from winoforge.frontends.load import model_files, model_path
    from winoforge.network.lower import lower_structure
    from winoforge.quantize.kept import is_exact
    from winoforge.search.architecture import buildable

    classes = tuple(survey.classes)
    path = model_path(root, project.model)
    fine_tuned = project.train is not None and path.suffix.lower() not in (".yaml", ".yml")
    by_class = survey.labelled and OBJECTIVES[project.objective].by_class
    if not by_class:
        model, classes = _classless_model(path, project, survey)
    elif fine_tuned:
        model = _loaded(path, project)
    else:
        model, classes = _model_and_classes(path, project, survey)
    network = model.network if isinstance(model, TrainedNetwork) else model
    model_input = _model_input(model, network)
    if isinstance(model, TrainedNetwork) and by_class and not fine_tuned and survey.array_shape:
        from winoforge.runtime.arrangement import Arrangement
        from winoforge.search.layout_trial import refuse_channels_first

        shape, layout = network.input_shape, project.dataset.layout
        arrangement = Arrangement(shape, model_input.sizes or shape, model_input.planes, layout)
        if layout is None and arrangement.is_ambiguous(survey.array_shape):
            refuse_channels_first(root, project.dataset, model, model_input, classes)
    if (fine_tuned or project.search) and is_exact(lower_structure(network)):
        raise WinoforgeError(
            f"{project.model}: is quantised below 8 bits, and training would move its weights off "
            "their integers. Remove `train` and `search`, or give the float model."
        )
    if fine_tuned and by_class:
        network = _with_classes(network, len(classes), project.model)
    _check_training(project, network, classes)
    found, architecture, why_array = buildable(network, project, boards)
    return Outline(
        input_shape=network.input_shape,
        model_input=model_input,
        classes=classes,
        architecture=architecture,
        why_array=why_array,
        objective=project.objective,
        metric=OBJECTIVES[project.objective].metric,
        outputs=network.described_outputs() if survey.labelled and not by_class else (),
        layer_ids=tuple(layer_ids(node.name for node in lower_structure(network)).values()),
        candidates=tuple(found),
        node_ops=tuple(sorted({n.op for each in found for n in lower_structure(each.network)})),
        trained_file=project.model if isinstance(model, TrainedNetwork) else None,
        weight_files=tuple(
            (Path(project.model).parent / file.relative_to(path.parent)).as_posix()
            for file in model_files(path)[1:]
        ),
    )


def _loaded(
    path: Path, project: Project, classes: int | None = None, scores: bool = True
) -> Network | TrainedNetwork:
    from winoforge.frontends.load import load_model

    return load_model(path, classes, project.outputs, scores, project.input_size)


def _classless_model(
    path: Path, project: Project, survey: "Survey"
) -> tuple[Network | TrainedNetwork, tuple[str, ...]]:
    """For data whose samples have no class: other labels, or none."""
    from winoforge.network.check import check_classifier

    kind = OBJECTIVES[project.objective]
    model = _loaded(path, project, len(survey.classes) or None, scores=kind.by_class)
    network = model.network if isinstance(model, TrainedNetwork) else model
    if not survey.labelled and (network is model or project.train or project.search):
        needs = "is not trained" if network is model else "is to be trained (`train`, `search`)"
        raise WinoforgeError(
            f"{project.dataset.source}: gives no labels, but {project.model} {needs}. Give class "
            "folders, an array y, or images/ with masks/. For an autoencoder, set `objective: "
            "values` and `dataset.labels: inputs`."
        )
    if kind.by_class:
        try:
            check_classifier(network)
        except WinoforgeError as error:
            raise WinoforgeError(f"{project.model}: {error}") from error
    return model, kind(network.described_outputs(), survey.classes).class_names()


def _model_and_classes(
    path: Path, project: Project, survey: "Survey"
) -> tuple[Network | TrainedNetwork, tuple[str, ...]]:
    """Labels are output numbers if they can be. Otherwise they may count from 1, or have gaps."""
    try:
        return _loaded(path, project, len(survey.classes)), survey.classes
    except WinoforgeError as error:
        if not survey.renumbered:
            raise
        model = _loaded(path, project)
        outputs = _outputs(model.network if isinstance(model, TrainedNetwork) else model)
        for classes in survey.renumbered:
            if outputs == len(classes) or (outputs, len(classes)) == (1, 2):
                return model, classes
        raise WinoforgeError(
            f"{error} The labels are taken as output numbers, from 0 to {survey.classes[-1]}. If "
            "they are not, list them in dataset.classes, in the order of the outputs."
        ) from error


def _model_input(model: Network | TrainedNetwork, network: Network) -> ModelInput:
    first = next((layer for layer in network.layers if layer.reshapes or not layer.in_place), None)
    found = ModelInput(reshaped=bool(first and first.reshapes), trained=model is not network)
    if not isinstance(model, ImportedNetwork):
        return found
    return found.model_copy(update={"sizes": model.input_sizes, "planes": model.input_planes})


def _outputs(network: Network) -> int:
    return prod(network.shapes()[network.layers[-1].name])


def _with_classes(network: Network, classes: int, name: str) -> Network:
    """Fine-tuning on another number of classes gives the last dense layer a new size."""
    from winoforge.network.check import check_classifier

    try:
        check_classifier(network)
    except WinoforgeError as error:
        raise WinoforgeError(f"{name}: {error}") from error
    outputs = _outputs(network)
    if outputs == classes or (outputs, classes) == (1, 2):
        return network
    for index, layer in reversed(list(enumerate(network.layers))):
        if isinstance(layer, Dense) and layer.units == outputs:
            resized = layer.model_copy(update={"units": classes})
            layers = (*network.layers[:index], resized, *network.layers[index + 1 :])
            return network.model_copy(update={"layers": layers, "outputs": ()})
        if layer.reshapes or not layer.in_place:
            break
    raise WinoforgeError(
        f"{name}: gives {outputs} scores, but the dataset has {classes} classes. "
        "Only a network that ends in a dense layer can be fine-tuned to other classes."
    )


def _check_training(project: Project, network: Network, classes: tuple[str, ...]) -> None:
    if project.train:
        objective = OBJECTIVES[project.objective](network.described_outputs(), classes)
        objective.check_training(project.train)
    weights = project.train and project.train.class_weights
    if isinstance(weights, dict) and (unknown := [name for name in weights if name not in classes]):
        raise WinoforgeError(
            f"train.class_weights: there is no class {unknown[0]!r}. "
            f"The classes are {', '.join(map(repr, classes))}."
        )
