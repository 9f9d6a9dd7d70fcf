"""Where the data's shape cannot tell its layout, a trained network's answers often can."""

from dataclasses import replace
from math import prod, sqrt
from pathlib import Path

import numpy as np

from winoforge.config.dataset import DatasetSettings
from winoforge.data.fitting import preprocessing_for
from winoforge.data.model_input import ModelInput
from winoforge.data.scan import find_sources
from winoforge.errors import WinoforgeError
from winoforge.network.evaluate import run_float
from winoforge.network.graph import TrainedNetwork
from winoforge.network.lower import lower
from winoforge.runtime.arrangement import FIRST, LAST, text

_MOST_SAMPLES = 256
_MOST_VALUES = 1 << 20
_FEWEST_SAMPLES = 32
_BATCH = 8
_DEVIATIONS = 3  # by which channels-first must lead, in a sign test


def refuse_channels_first(
    root: Path,
    settings: DatasetSettings,
    model: TrainedNetwork,
    model_input: ModelInput,
    classes: tuple[str, ...],
) -> None:
    """Without `dataset.layout` such data is read as channels-last. That must not be plain wrong."""
    sources = find_sources(root, settings)
    source, shape = sources.source, model.network.input_shape
    if source.stack is None or source.stack.dtype.kind not in "buif":
        return
    wanted = max(_FEWEST_SAMPLES, min(_MOST_SAMPLES, _MOST_VALUES // prod(shape)))
    step = -(-len(source.labels) // wanted)
    picked, seen = [], 0
    for chunk in source.stack.chunks():
        picked.append(chunk[-seen % step :: step].copy())
        seen += len(chunk)
    raw = np.concatenate(picked)
    if not np.isfinite(raw.astype(np.float32)).all():
        return  # the data stage names the row
    number = {name: label for label, name in enumerate(classes)}
    labels = np.array([number[label] for label in source.labels[::step]])
    preprocessing = preprocessing_for(settings, shape, model_input, sources, lambda _: None)
    lowered, right = lower(model), {}
    for layout in (FIRST, LAST):
        x = replace(preprocessing, layout=layout).apply(raw)
        scores = np.vstack(
            [run_float(lowered, x[n : n + _BATCH]) for n in range(0, len(x), _BATCH)]
        )
        # A lone score may be a logit or a probability.
        middle = 0.5 if ((scores >= 0) & (scores <= 1)).all() else 0.0
        answers = scores.argmax(axis=1) if scores.shape[1] > 1 else scores[:, 0] > middle
        right[layout] = answers == labels
    lead = right[FIRST].sum() - right[LAST].sum()
    if lead > _DEVIATIONS * sqrt((right[FIRST] != right[LAST]).sum()):
        raise WinoforgeError(
            f"{source.origin}: the shape ({text(source.stack.shape)}) cannot tell channels-first "
            f"from channels-last. Set dataset.layout: {FIRST}. Read that way, the network gets "
            f"{right[FIRST].sum()} of {len(labels)} samples right, and as channels-last "
            f"{right[LAST].sum()}."
        )
