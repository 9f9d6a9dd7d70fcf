"""What the data stage must know of the model, beside the shape of its input."""

from winoforge.frozen import Frozen


class ModelInput(Frozen):
    sizes: tuple[int, ...] | None = (
        None  # as an ONNX or TFLite file declares them, without the batch
    )
    planes: int = 1  # its channels, if they come first in the file
    reshaped: bool = False  # at once, so that its axes may be those of no picture
    trained: bool = False
