"""The training loop. Importing this starts TensorFlow."""

from collections.abc import Callable, Mapping
from math import ceil, isfinite
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from numpy.typing import NDArray

from winoforge.config.training import Augmentation, TrainSettings
from winoforge.data.store import Dataset, Split
from winoforge.errors import WinoforgeError
from winoforge.ir.bundle import Arrays
from winoforge.network.graph import Network, TrainedNetwork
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
    logits = _before_final_sigmoid(network)
    model = to_keras(logits, start, seed)
    if not start and settings and settings.initialization == "fitted":
        standardize(model, data.split("train"))
    validate = _validator(model, data.split("validation"), (settings or TrainSettings()).batch_size)
    if settings is None:
        history = History(epochs=(), kept_epoch=0, validation_accuracy=validate()[1])
        return TrainedNetwork(network, dict(start)), history

    run_epoch = _trainer(model, data, settings, seed)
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
        progress(f"{prefix}: loss {loss:.3f}, validation accuracy {validation_accuracy:.1%}")
        if not (settings.patience and kept) or validation_loss < epochs[kept - 1].validation_loss:
            kept, weights = number, weights_of(logits, model)
        elif number - kept >= settings.patience:
            break
    return TrainedNetwork(network, weights), History(
        epochs=tuple(epochs),
        kept_epoch=kept,
        validation_accuracy=epochs[kept - 1].validation_accuracy,
        device="gpu" if tf.config.get_visible_devices("GPU") else "cpu",
    )


def class_weights(data: Dataset, settings: TrainSettings) -> NDArray[np.float32]:
    if settings.class_weights == "balanced":
        counts = np.bincount(data.split("train").labels, minlength=len(data.classes))
        balanced: NDArray[np.float32] = (counts.mean() / np.maximum(counts, 1)).astype(np.float32)
        return balanced
    named = settings.class_weights or {}
    return np.array([named.get(name, 1) for name in data.classes], np.float32)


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
    model: Any, data: Dataset, settings: TrainSettings, seed: int
) -> Callable[[Callable[..., None]], tuple[float, float]]:
    """A function that trains for one epoch, and gives its mean loss and accuracy."""
    split = data.split("train")
    starts = range(0, len(split), settings.batch_size)
    options = {} if settings.weight_decay is None else {"weight_decay": settings.weight_decay}
    rate = learning_rate(settings, len(starts) * settings.epochs)
    optimizer = _OPTIMIZERS[settings.optimizer](rate, **options)
    optimizer.build(model.trainable_variables)
    weights, changes = class_weights(data, settings), augmenters(settings.augment, seed)
    shuffler = np.random.default_rng(seed)

    def step(x: Any, labels: Any) -> Any:
        for change in changes:
            x = change(x, training=True)
        with tf.GradientTape() as tape:
            losses, correct = _judge(model(x, training=True), labels)
            loss = tf.reduce_mean(losses * tf.gather(weights, labels))
        optimizer.apply(tape.gradient(loss, model.trainable_variables))
        return tf.stack([tf.reduce_sum(losses), correct])

    compiled = _compiled(step, model)

    def run_epoch(progress: Callable[..., None]) -> tuple[float, float]:
        order, totals = shuffler.permutation(len(split)), np.zeros(2)
        for number, start in enumerate(starts, 1):
            batch = order[start : start + settings.batch_size]
            totals += compiled(split.read(batch), split.labels[batch]).numpy()
            if number % ceil(len(starts) / 10) == 0:
                progress(number / len(starts))
        return float(totals[0] / len(split)), float(totals[1] / len(split))

    return run_epoch


def _validator(model: Any, split: Split, batch_size: int) -> Callable[[], tuple[float, float]]:
    if not len(split):
        raise WinoforgeError("train: the validation split is empty. Add samples to each class.")

    def step(x: Any, labels: Any) -> Any:
        losses, correct = _judge(model(x, training=False), labels)
        return tf.stack([tf.reduce_sum(losses), correct])

    compiled = _compiled(step, model)

    def validate() -> tuple[float, float]:
        totals = sum((compiled(*batch).numpy() for batch in split.batches(batch_size)), np.zeros(2))
        return float(totals[0] / len(split)), float(totals[1] / len(split))

    return validate


def _compiled(step: Callable[[Any, Any], Any], model: Any) -> Any:
    signature = [tf.TensorSpec(model.input_shape, tf.float32), tf.TensorSpec([None], tf.int64)]
    return tf.function(step, input_signature=signature, autograph=False)


def _judge(scores: Any, labels: Any) -> tuple[Any, Any]:
    """Each sample's cross-entropy, and the count of right answers."""
    if scores.shape[1] == 1:  # the log-odds of the second of two classes
        scores = tf.concat([tf.zeros_like(scores), scores], axis=1)
    losses = -tf.reduce_sum(tf.nn.log_softmax(scores) * tf.one_hot(labels, scores.shape[1]), axis=1)
    return losses, tf.reduce_sum(tf.cast(tf.equal(tf.argmax(scores, axis=1), labels), tf.float32))


def _before_final_sigmoid(network: Network) -> Network:
    """The loss takes log-odds. A sigmoid keeps the scores' order, so the answers are the same."""
    if network.layers[-1].gives_probabilities():
        return network.model_copy(update={"layers": network.layers[:-1]})
    return network
