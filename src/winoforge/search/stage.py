"""The `train:<n>` stage. It imports no planner or quantiser, so their edits retrain nothing."""

import os
from pathlib import Path

from winoforge.config.training import TrainSettings
from winoforge.data.store import Dataset
from winoforge.errors import WinoforgeError
from winoforge.network.graph import Network, TrainedNetwork
from winoforge.runner.job import Job
from winoforge.search.inherit import inherit
from winoforge.train.history import HISTORY, WEIGHTS


def train(job: Job) -> None:
    """Inputs: `data`, and `parent` if the candidate starts from a trained network's filters."""
    network = Network.model_validate(job.params["network"])
    given = job.params["train"]
    settings = None if given is None else TrainSettings.model_validate(given)
    data = Dataset.open(job.inputs["data"])
    parent = job.inputs.get("parent")
    start = inherit(TrainedNetwork.load(parent), network) if parent else {}

    _start_tensorflow(job.params["threads"], settings.device if settings else "cpu")
    from winoforge.train.fit import fit

    trained, history = fit(network, start, data, settings, job.params["seed"], job.progress)
    history = history.model_copy(update={"inherited_layers": tuple(start)})
    folder = Path(job.params["folder"])
    trained.save(job.output(folder / WEIGHTS))
    job.output(folder / HISTORY).write_text(history.model_dump_json(indent=1) + "\n")


def _start_tensorflow(threads: int, device: str) -> None:
    """Fixes whatever the machine, or the user's Keras settings, could change in a result."""
    os.environ |= {
        "KERAS_BACKEND": "tensorflow",
        "TF_ENABLE_ONEDNN_OPTS": "1",
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # so that candidates can share a GPU
    }
    import keras
    import tensorflow as tf

    keras.config.set_floatx("float32")
    keras.config.set_image_data_format("channels_last")
    tf.config.threading.set_intra_op_parallelism_threads(threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_op_determinism()
    if device == "cpu":
        tf.config.set_visible_devices([], "GPU")
    elif device == "gpu" and not tf.config.list_physical_devices("GPU"):
        raise WinoforgeError(
            "train.device: is gpu, but TensorFlow finds none. "
            "Install tensorflow[and-cuda], or set it to auto."
        )
