"""The training loop. Importing this starts TensorFlow.

The float network gives the right answer for every sample, also for one that has been flipped or
shifted (Hinton et al., 2015). So no labels are needed, and any objective can be trained.
"""

from collections.abc import Callable
from math import ceil, isfinite
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from winoforge.aware.floats import ends_of, float_tensors
from winoforge.aware.hints import Hints
from winoforge.aware.history import History
from winoforge.aware.losses import Loss
from winoforge.aware.student import Student
from winoforge.config.quantize import AwareSettings
from winoforge.config.training import TrainSettings
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import IntGraph, IntNetwork
from winoforge.ops.op import Floats
from winoforge.quantize.calibration import Calibration
from winoforge.quantize.reference import input_coding, quantize_input
from winoforge.quantize.view import View
from winoforge.train.fit import learning_rate

_LAST_PULL = 0.3  # towards the integers, as a share of the learning rate
_SHIFTS_MOVE = 0.5  # for this share of the epochs
_BAR_CELLS = 20


def fit(
    start: IntNetwork,
    calibration: Calibration,
    splits: tuple[View, View],
    settings: AwareSettings,
    loss: Loss,
    seed: int,
    progress: Callable[[str], None],
) -> tuple[IntNetwork, History]:
    """Keeps the epoch with the least validation loss, or `start` if none is better.

    `splits` are for training and for validation.
    """
    (train, validation), graph, size = splits, start.graph, settings.batch_size
    if not len(validation):
        raise WinoforgeError(
            "quantize.aware: the validation split is empty. Raise dataset.validation_fraction."
        )
    student, batches = Student(start, calibration), ceil(len(train) / size)
    steps = batches * settings.epochs
    rate = learning_rate(TrainSettings(learning_rate=settings.learning_rate), steps)
    optimizer = keras.optimizers.Adam(rate)
    optimizer.build(student.variables)

    hints, (_, ends) = Hints(calibration), ends_of(graph.layers)

    def losses_of(rounded: Any, codes: Any, x: Any) -> tuple[Any, Any]:
        """Of the outputs alone, and with the hints."""
        right = float_tensors(calibration.network, x)
        made = student.reals(rounded, codes, (*ends, *hints.variances))
        error = tf.add_n([loss(made[name], right[name]) for name in ends])
        return error, hints.added_to(error, made, right)

    def learn(codes: Any, x: Any) -> Any:
        with tf.GradientTape() as tape:
            rounded = student.rounded()
            error, hinted = losses_of(rounded, codes, x)
        slopes = tape.gradient(hinted, student.variables, unconnected_gradients="zero")
        done = tf.cast(optimizer.iterations, tf.float32) / steps
        student.settle(rounded, _LAST_PULL * done**3 * optimizer.learning_rate)
        optimizer.apply([tf.convert_to_tensor(slope) for slope in slopes])
        return error

    learning = _on_samples(learn, graph)
    judging = _on_samples(lambda codes, x: losses_of(student.rounded(), codes, x)[0], graph)

    def validation_loss() -> float:
        return sum(judging(x) * len(x) for x in validation.batches(size)) / len(validation)

    random = np.random.default_rng(seed)
    losses, judged, kept, best = [], [validation_loss()], 0, start
    for epoch in range(settings.epochs):
        if 0 < epoch <= _SHIFTS_MOVE * settings.epochs:
            student.choose_shifts()
        total, order = 0.0, random.permutation(len(train))
        for number, x in enumerate(train[order].batches(size)):
            if number % ceil(batches / 10) == 0:
                progress(
                    f"{_bar((epoch * batches + number) / steps)} epoch {epoch + 1}/"
                    f"{settings.epochs}, validation loss {judged[-1]:.3g}"
                )
            total += learning(augmented(x, settings, random)) * len(x)
        losses.append(total / len(train))
        judged.append(validation_loss())
        if not isfinite(losses[-1] + judged[-1]):
            raise WinoforgeError(
                f"quantize.aware: the loss stopped being finite in epoch {epoch + 1}. Lower "
                f"quantize.aware.learning_rate (now {settings.learning_rate:g})."
            )
        if judged[-1] < judged[kept]:
            kept, best = epoch + 1, student.network()
    return best, History(losses=tuple(losses), validation_losses=tuple(judged), kept_epoch=kept)


def augmented(x: Floats, settings: AwareSettings, random: np.random.Generator) -> Floats:
    """Each sample moves by whole pixels, which blurs nothing, and its edges repeat."""
    places = []
    for side in x.shape[1:3]:
        most = int(side * settings.shift)
        moves = random.integers(-most, most + 1, (len(x), 1))
        places.append(np.clip(np.arange(side) + moves, 0, side - 1))
    rows, columns = places
    if settings.flip:
        columns = np.where(random.random((len(x), 1)) < 0.5, columns[:, ::-1], columns)
    return np.asarray(x[np.arange(len(x))[:, None, None], rows[:, :, None], columns[:, None, :]])


def _on_samples(step: Callable[[Any, Any], Any], graph: IntGraph) -> Callable[[Floats], float]:
    """`step` takes the integer network's input and the float network's."""
    shape = (None, *graph.input_shape)
    signature = [tf.TensorSpec(shape, tf.int16), tf.TensorSpec(shape, tf.float32)]
    compiled = tf.function(step, input_signature=signature, autograph=False)

    def run(x: Floats) -> float:
        codes, levelled = quantize_input(graph, x), input_coding(graph).levelled(x)
        return float(compiled(codes, levelled.reshape(codes.shape).astype(np.float32)))

    return run


def _bar(done: float) -> str:
    return f"[{'#' * int(done * _BAR_CELLS):-<{_BAR_CELLS}}] {done:.0%}"
