"""Works out the preprocessing that suits a data set to a model: its layout, size and scale."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import prod

import numpy as np

from winoforge.config.dataset import DatasetSettings
from winoforge.data.model_input import ModelInput
from winoforge.data.preprocess import Preprocessing
from winoforge.data.samples import Samples, Stack
from winoforge.data.scan import Sources
from winoforge.errors import WinoforgeError
from winoforge.runtime.arrangement import FIRST, LAST, Shape, text
from winoforge.runtime.deep_files import FULL
from winoforge.runtime.pictures import Depth, UnreadableImage, read_picture

Warn = Callable[[str], None]
_SHORTEST_SIDE = 8  # of an array that passes for a grey picture


def preprocessing_for(
    settings: DatasetSettings, shape: Shape, model: ModelInput, sources: Sources, warn: Warn
) -> Preprocessing:
    """Image files count as 8-bit data here. `for_depths` corrects that."""
    source, test = sources.source, sources.test
    dtype = _stored_type(source)
    if test and _stored_type(test) != dtype:
        raise WinoforgeError(
            f"{source.origin} holds {dtype} samples, but {test.origin} holds "
            f"{_stored_type(test)}. One scaling cannot serve both: save them alike."
        )
    mean, std = (tuple(np.atleast_1d(value).tolist()) for value in (settings.mean, settings.std))
    for key, values in (("mean", mean), ("std", std)):
        if len(values) not in (1, shape[2]):
            raise WinoforgeError(
                f"dataset.{key}: has {len(values)} values. Give one, or one for each of the "
                f"network's input channels ({shape[2]})."
            )
    if settings.resize is not None and not (source.stack or (test and test.stack)):
        raise WinoforgeError("dataset.resize: is for arrays, but these are image files. Remove it.")
    scale = settings.scale or (1 / 255 if dtype == "uint8" else 1.0)
    found = Preprocessing(
        shape, dtype, scale, mean, std, None, model.sizes, model.planes, settings.layout
    )
    for samples in filter(None, (source, test)):
        if samples.stack and samples.stack.dtype.kind in "buif":
            found = _for_arrays(found, samples.origin, samples.stack, settings, model, warn)
    if source.folder and model.sizes and shape[:2] == (1, 1) and not settings.layout:
        with suppress(UnreadableImage):  # decoding reports it
            path = source.folder / source.keys[0]
            if (
                read_picture(path, lambda height, width, colour: 3 if colour else 1).values.shape[2]
                > 1
            ):
                warn(
                    "The network's flat input cannot tell channels-first from channels-last, and "
                    "the pictures are in colour. They are flattened as channels-last. Set "
                    f"dataset.layout to {FIRST} or {LAST}."
                )
    return found


def for_depths(
    shallow: Preprocessing,
    depths: dict[Depth, str],
    settings: DatasetSettings,
    model: ModelInput,
    sources: Sources,
    warn: Warn,
) -> Preprocessing:
    """`depths` are those of the data's image files, with a file of each."""
    files = {depth.white: file for depth, file in depths.items()}
    if settings.bit_depth and FULL not in files:
        raise WinoforgeError("dataset.bit_depth: no picture of the data has 16 bits. Remove it.")
    if set(files) <= {255}:
        return shallow
    if sources.source.stack or (sources.test and sources.test.stack):
        deep = next(file for white, file in files.items() if white != 255)
        raise WinoforgeError(
            f"{deep} has more than 8 bits, but the arrays beside it have 8. One scaling cannot "
            "serve both: save them alike."
        )
    whites = [white for white in files if white]
    if None in files:
        if whites:
            raise WinoforgeError(
                f"{files[None]} has float, signed or 32-bit pixels, but {files[whites[0]]} has "
                f"{whites[0].bit_length()} bits. One scaling cannot serve both: save them alike."
            )
        return replace(shallow, dtype="float32", scale=settings.scale or 1.0)

    white, known, example = max(whites), True, files[max(whites)]
    if white == FULL:
        bits, example = max((d.bits, file) for d, file in depths.items() if d.white == FULL)
        if settings.bit_depth and bits > settings.bit_depth + 1:
            raise WinoforgeError(
                f"dataset.bit_depth: is {settings.bit_depth}, but {example} uses more. Raise it."
            )
        white = (1 << (settings.bit_depth or bits)) - 1
        known = bool(settings.bit_depth) or white in (255, FULL, *whites)
        if not (settings.bit_depth or settings.scale) and white < FULL:
            if model.trained and white > 255:  # a dark picture is no proof of a shallow one
                white, known = FULL, True
            warn(
                f"The 16-bit pictures use no more than {bits} bits, and are divided by {white:,}. "
                "Set dataset.bit_depth to the camera's bits, or dataset.scale to the network's."
            )
        if settings.scale and abs(settings.scale * white - 1) < 0.01:
            known = True
    scale = settings.scale or 1 / white
    # Tools that read such files at 8 bits give 0 to 255, and the scale was chosen for those.
    if scale >= 1 / 256 and white > 255 and white in whites and not settings.bit_depth:
        warn(
            f"The pictures run to {white:,}, as {example} does, and dataset.scale is one for 8 "
            "bits, so it is applied to a range of 0 to 255. To apply it to the values as they "
            "are, " + ("set dataset.bit_depth: 16." if white == FULL else "give them as an array.")
        )
        scale *= 255 / white
    return replace(shallow, dtype="float32", scale=scale, white=white if known else 0)


def _stored_type(samples: Samples) -> str:
    if samples.stack is None or samples.stack.dtype == np.uint8:
        return "uint8"
    return "complex64" if samples.stack.dtype.kind == "c" else "float32"


def _for_arrays(
    found: Preprocessing,
    origin: str,
    stack: Stack,
    settings: DatasetSettings,
    model: ModelInput,
    warn: Warn,
) -> Preprocessing:
    arrangement, given = found.arrangement, stack.shape
    if arrangement.planes_of(given) is None:
        return _for_resizing(found, origin, stack, settings, model, warn)
    if arrangement.is_ambiguous(given):
        if arrangement.in_doubt(given):
            warn(f"{origin}: {arrangement.doubt(given)}")
        return replace(found, layout=found.layout or LAST)
    if not arrangement.is_ambiguous((prod(given),)):
        return found
    shown = FIRST if arrangement.planes_of(given) != 1 else LAST
    if settings.layout not in (None, shown):
        raise WinoforgeError(
            f"dataset.layout: is {settings.layout}, but the samples of {origin} are {text(given)}, "
            f"which is {shown} for this network. Correct or remove it."
        )
    return replace(found, layout=found.layout or shown)  # flat rows will be taken to be like them


def _for_resizing(
    found: Preprocessing,
    origin: str,
    stack: Stack,
    settings: DatasetSettings,
    model: ModelInput,
    warn: Warn,
) -> Preprocessing:
    given, target = stack.shape, found.arrangement.picture()
    takes = (
        f"the samples are {text(given)}, but the network takes Nx{text(found.arrangement.sizes)}"
    )
    if target is None or len(given) not in (2, 3):
        raise WinoforgeError(f"{origin}: {takes}. Reshape the array.")
    shape = target[0]
    if len(given) == 3 and given[0] in (1, 3, shape[2]) and given[2] not in (1, 3, shape[2]):
        found = replace(found, layout=found.layout or FIRST)
    sizes = (*given[1:], given[0]) if found.layout == FIRST and len(given) == 3 else (*given, 1)
    if settings.resize is None:
        if not _looks_like_pictures(stack, sizes[:3], shape, model.reshaped):
            raise WinoforgeError(
                f"{origin}: {takes}. They do not look like pictures, so they are not resized. "
                "Reshape the array or, if they are pictures, set dataset.resize: true."
            )
        if stack.dtype != np.uint8:
            warn(
                f"{origin}: {takes}. They are taken for pictures, and resized. Set dataset.resize "
                "to true if they are, and to false if they are not."
            )
    elif not settings.resize:
        raise WinoforgeError(f"{origin}: {takes}, and dataset.resize is false. Reshape the array.")
    return replace(found, source_shape=found.source_shape or given)


def _looks_like_pictures(
    stack: Stack, sizes: tuple[int, ...], shape: Shape, reshaped: bool
) -> bool:
    height, width, channels = sizes
    if prod(sizes) == prod(shape) and channels == shape[2]:  # the same values in other axes
        return False
    if channels == 3:
        return True
    if min(height, width) < _SHORTEST_SIDE:
        return stack.dtype == np.uint8 and not reshaped
    if stack.dtype == np.uint8 or height * shape[1] == width * shape[0]:
        return True
    return not reshaped and not (next(stack.chunks()) < 0).any()
