import numpy as np
import pytest

from tests.search.networks import RELU, conv, dense, network, striped_dataset
from winoforge.config.training import Augmentation, TrainSettings
from winoforge.errors import WinoforgeError
from winoforge.network.lower import lower
from winoforge.objectives.objective import class_weights
from winoforge.quantize.measure import float_classes
from winoforge.train.fit import augmenters, fit, learning_rate

BODY = (conv(6), RELU, {"op": "global_max_pool"})
NET = network((8, 8, 1), *BODY, dense(2))
SIGMOID = {"op": "activation", "function": "sigmoid"}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return striped_dataset(tmp_path_factory.mktemp("data"))


def train(net, data, seed=0, **options):
    settings = TrainSettings(**{"epochs": 8, "learning_rate": 0.05} | options)
    return fit(net, {}, data, settings, seed, lambda text: None)


def accuracy(trained, split):
    return np.mean(float_classes(lower(trained), split) == split.labels)


@pytest.mark.parametrize(
    ("head", "options"),
    [
        ([dense(2)], {"optimizer": "adamw", "weight_decay": 0.01}),
        ([dense(2), {"op": "softmax"}], {"optimizer": "sgd", "schedule": "constant"}),
        ([dense(1)], {"optimizer": "rmsprop", "schedule": "exponential"}),
        ([dense(1), SIGMOID], {}),
    ],
)
def test_it_learns_and_reports_the_accuracy_of_what_it_returns(data, head, options):
    net = network((8, 8, 1), *BODY, *head)
    trained, history = train(net, data, **options)
    assert trained.network == net
    assert history.validation_accuracy > 0.9
    assert history.validation_accuracy == pytest.approx(accuracy(trained, data.split("validation")))


def test_the_seed_fixes_shuffling_dropout_and_augmentation(data):
    net = network((8, 8, 1), *BODY, {"op": "dropout", "rate": 0.3}, dense(2))
    augment = {"flip": "both", "rotation": 10, "shift": 0.1, "zoom": 0.1}
    first, again, plain = (
        train(net, data, epochs=1, augment=changes)[0].weights["l0"]["kernel"].tobytes()
        for changes in (augment, augment, {})
    )
    assert first == again != plain


def test_a_horizontal_flip_mirrors_some_images_and_not_others():
    x = np.tile(np.arange(4, dtype=np.float32).reshape(1, 2, 2, 1), (32, 1, 1, 1))
    (flip,) = augmenters(Augmentation(flip="horizontal"), 0)
    seen = {tuple(image.ravel()) for image in flip(x, training=True).numpy()}
    assert seen == {(0, 1, 2, 3), (1, 0, 3, 2)}


def test_early_stopping_keeps_the_best_epoch(tmp_path):
    noise = striped_dataset(tmp_path, contrast=0)
    net = network((8, 8, 1), {"op": "reshape"}, dense(2))
    trained, history = train(net, noise, epochs=50, patience=3, schedule="constant")
    losses = [epoch.validation_loss for epoch in history.epochs]
    assert history.kept_epoch == np.argmin(losses) + 1 == len(losses) - 3
    ((x, labels),) = noise.split("validation").batches(100)
    scores = x.reshape(len(x), -1) @ trained.weights["l1"]["kernel"] + trained.weights["l1"]["bias"]
    loss = np.log(np.exp(scores).sum(axis=1)) - scores[np.arange(len(x)), labels]
    assert loss.mean() == pytest.approx(min(losses), rel=1e-4)


def test_class_weights_move_the_answer(tmp_path):
    noise = striped_dataset(tmp_path, share=0.1, contrast=0)
    labels = [noise.split("train").labels]
    balanced = class_weights(noise.classes, labels, TrainSettings(class_weights="balanced"))
    assert balanced == pytest.approx([1 / 1.8, 5])
    trained, _ = train(NET, noise, epochs=2, class_weights={"column": 200})
    assert set(float_classes(lower(trained), noise.split("test"))) == {1}


def test_schedules():
    cosine = learning_rate(TrainSettings(learning_rate=1), 200)
    rates = [float(cosine(step)) for step in (0, 10, 105, 200)]
    assert rates == pytest.approx([0, 1, 0.5, 0], abs=1e-6)
    falling = learning_rate(TrainSettings(learning_rate=1, schedule="exponential"), 200)
    assert float(falling(100)) == pytest.approx(0.1)
    assert float(learning_rate(TrainSettings(learning_rate=1), 1)(0)) == 1


def test_divergence_is_explained(data):
    with pytest.raises(WinoforgeError, match=r"stopped being finite in epoch 1.*learning_rate"):
        train(NET, data, learning_rate=1e30)


@pytest.mark.parametrize(("initialization", "centred"), [("fitted", True), ("glorot", False)])
def test_only_a_fitted_start_looks_at_the_data(data, initialization, centred):
    trained, _ = train(NET, data, epochs=1, learning_rate=1e-9, initialization=initialization)
    assert (np.abs(trained.weights["l0"]["bias"]).max() > 1e-3) == centred
