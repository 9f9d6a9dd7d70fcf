"""Starts TensorFlow, before any module that imports it."""

import os
import sys

from winoforge.errors import WinoforgeError

# Keras and TensorFlow import these if they are installed, which takes seconds. We use none of them.
UNUSED = ("IPython", "jax", "matplotlib", "pandas", "scipy", "sklearn", "torch")


def start_tensorflow(threads: int, device: str) -> None:
    """Fixes whatever the machine, or the user's Keras settings, could change in a result."""
    os.environ |= {
        "KERAS_BACKEND": "tensorflow",
        "TF_ENABLE_ONEDNN_OPTS": "1",
        "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # so that candidates can share a GPU
    }
    hidden = set(UNUSED) - sys.modules.keys()
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    import keras
    import tensorflow as tf

    for name in hidden:
        del sys.modules[name]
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
