"""The training loop. Importing this starts TensorFlow."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from math import ceil, isfinite
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from winoforge.config.training import Augmentation, TrainSettings
from winoforge.data.store import Dataset, Split
from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.objectives.objective import Loss, Objective
from winoforge.train.head import Head
from winoforge.train.history import Epoch, History
from winoforge.train.keras_model import to_keras, weights_of
from winoforge.train.standardize import standardize

WARM_UP = 0.05  # the share of a cosine schedule's steps in which the rate rises from zero
EXPONENTIAL_END = 0.01  # the last rate, as a share of the first
_OPTIMIZERS: dict[str, Callable[..., Any]] = {
    "adam": keras.optimizers.Adam,
    "adamw": keras.optimizers.AdamW,
    "rmsprop": keras.optimizers.RMSprop,
    "sgd": lambda *rate, **options: keras.optimizers.SGD(*rate, momentum=0.9, **options),
}


@dataclass(frozen=True)
class _Judge:
    objective: Objective
    loss: Loss

    def run(self, step: Any, batches: Iterable[tuple[Any, Any]]) -> tuple[float, float]:
        """The mean loss and the accuracy. `step` gives a batch's summed loss and its stream."""
        total, samples, tally = 0.0, 0, np.zeros(())
        for x, targets in batches:
            loss, stream = step(x, targets)
            total, samples = total + float(loss), samples + len(x)
            with np.errstate(over="ignore", invalid="ignore"):  # the loss tells of divergence
                tally = tally + self.objective.tally(stream.numpy(), targets)
        return total / samples, self.objective.accuracy(tally)


def fit(
    network: Network,
    start: Mapping[str, Arrays],
    data: Dataset,
    settings: TrainSettings | None,
    seed: int,
    progress: Callable[[str], None],
) -> tuple[TrainedNetwork, History]:
    """Without settings, the starting weights are only scored. One batch is in memory at a time."""
    keras.utils.set_random_seed(seed)
    head = Head.of(network, data)
    objective = data.objective_for(head.network.described_outputs())
    model = to_keras(head.network, head.levelled(start), seed)
    if not start and settings and settings.initialization == "fitted":
        standardize(model, data.split("train"))
    batch_size = (settings or TrainSettings()).batch_size
    targets = data.split("train").target_batches(batch_size)
    judge = _Judge(objective, objective.loss(tf, targets, settings or TrainSettings()))
    validate = _validator(model, judge, data.split("validation"), batch_size)
    if settings is None:
        history = History(epochs=(), kept_epoch=0, validation_accuracy=validate()[1])
        return TrainedNetwork(network, dict(start)), history

    run_epoch = _trainer(model, judge, data, settings, seed)
    epochs: list[Epoch] = []
    kept, weights = 0, dict(start)
    for number in range(1, settings.epochs + 1):
        prefix = f"epoch {number}/{settings.epochs}"
        loss, accuracy = run_epoch(lambda done, prefix=prefix: progress(f"{prefix}, {done:.0%}"))
        validation_loss, validation_accuracy = validate()
        if not isfinite(loss + validation_loss):
            raise WinoforgeError(
                f"train: the loss stopped being finite in epoch {number}. Lower "
                f"train.learning_rate (now {settings.learning_rate:g}), or check dataset.scale."
            )
        epochs.append(
            Epoch(
                loss=loss,
                accuracy=accuracy,
                validation_loss=validation_loss,
                validation_accuracy=validation_accuracy,
            )
        )
        progress(
            f"{prefix}: loss {loss:.3f}, validation {objective.metric} {validation_accuracy:.1%}"
        )
        if not (settings.patience and kept) or validation_loss < epochs[kept - 1].validation_loss:
            kept, weights = number, head.restored(weights_of(head.network, model))
        elif number - kept >= settings.patience:
            break
    return TrainedNetwork(network, weights), History(
        epochs=tuple(epochs),
        kept_epoch=kept,
        validation_accuracy=epochs[kept - 1].validation_accuracy,
        device="gpu" if tf.config.get_visible_devices("GPU") else "cpu",
    )


def learning_rate(settings: TrainSettings, steps: int) -> Any:
    schedules, peak = keras.optimizers.schedules, settings.learning_rate
    if settings.schedule == "cosine":
        rising = int(steps * WARM_UP)
        warm_up = {"warmup_target": peak, "warmup_steps": rising} if rising else {}
        return schedules.CosineDecay(0.0 if rising else peak, steps - rising, **warm_up)
    if settings.schedule == "exponential":
        return schedules.ExponentialDecay(peak, steps, EXPONENTIAL_END)
    return peak


def augmenters(settings: Augmentation, seed: int) -> list[Any]:
    layers, steps = keras.layers, []
    if settings.flip != "none":
        mode = "horizontal_and_vertical" if settings.flip == "both" else settings.flip
        steps.append(layers.RandomFlip(mode, seed=seed + 1))
    if settings.rotation:
        steps.append(layers.RandomRotation(settings.rotation / 360, "nearest", seed=seed + 2))
    if shift := settings.shift:
        steps.append(layers.RandomTranslation(shift, shift, "nearest", seed=seed + 3))
    if settings.zoom:
        steps.append(layers.RandomZoom(settings.zoom, fill_mode="nearest", seed=seed + 4))
    return steps


def _trainer(
    model: Any, judge: _Judge, data: Dataset, settings: TrainSettings, seed: int
) -> Callable[[Callable[..., None]], tuple[float, float]]:
    """A function that trains for one epoch, and gives its mean loss and accuracy."""
    split = data.split("train")
    starts = range(0, len(split), settings.batch_size)
    options = {} if settings.weight_decay is None else {"weight_decay": settings.weight_decay}
    rate = learning_rate(settings, len(starts) * settings.epochs)
    optimizer = _OPTIMIZERS[settings.optimizer](rate, **options)
    optimizer.build(model.trainable_variables)
    changes = augmenters(settings.augment, seed)
    shuffler = np.random.default_rng(seed)

    def step(x: Any, labels: Any) -> Any:
        for change in changes:
            x = change(x, training=True)
        with tf.GradientTape() as tape:
            stream = model(x, training=True)
            losses, weighted = judge.loss(stream, labels)
            loss = tf.reduce_mean(weighted)
        optimizer.apply(tape.gradient(loss, model.trainable_variables))
        return tf.reduce_sum(losses), stream

    compiled = _compiled(step, model, split)

    def batches(progress: Callable[..., None]) -> Iterator[tuple[Any, Any]]:
        order = shuffler.permutation(len(split))
        for number, start in enumerate(starts, 1):
            batch = order[start : start + settings.batch_size]
            yield split.read(batch), split.targets(batch)
            if number % ceil(len(starts) / 10) == 0:
                progress(number / len(starts))

    return lambda progress: judge.run(compiled, batches(progress))


def _validator(
    model: Any, judge: _Judge, split: Split, batch_size: int
) -> Callable[[], tuple[float, float]]:
    if not len(split):
        raise WinoforgeError("train: the validation split is empty. Add samples to each class.")

    def step(x: Any, labels: Any) -> Any:
        stream = model(x, training=False)
        return tf.reduce_sum(judge.loss(stream, labels)[0]), stream

    compiled = _compiled(step, model, split)
    return lambda: judge.run(compiled, split.batches(batch_size))


def _compiled(step: Callable[[Any, Any], Any], model: Any, split: Split) -> Any:
    first = split.targets(slice(1))
    targets = tf.TensorSpec([None, *first.shape[1:]], first.dtype)
    signature = [tf.TensorSpec(model.input_shape, tf.float32), targets]
    return tf.function(step, input_signature=signature, autograph=False)
