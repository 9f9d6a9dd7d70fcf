"""Keras models that use every supported layer, and the forms that have broken other tools."""

import keras
import numpy as np
from keras import layers as L


def chain(*steps):
    def apply(x):
        for step in steps:
            x = step(x)
        return x

    return apply


def two_branches(x):
    trunk = L.Conv2D(3, 3, padding="same")(x)
    active, normalised = L.ReLU()(trunk), L.BatchNormalization()(trunk)
    total = L.ReLU()(L.Add()([active, normalised, trunk]))
    return L.Concatenate()([total, x, L.Add()([x, x])])


def joined_vectors(x):
    a = L.Flatten()(L.Conv2D(2, 3, strides=2)(x))
    return L.Dense(3)(L.Concatenate()([a, L.Flatten()(x), L.GlobalMaxPooling2D()(x)]))


def joined_maps(x):
    tall = L.Concatenate(axis=1)([x, L.Conv2D(2, (3, 1))(x)])
    return L.Conv2D(2, 3)(L.Concatenate(axis=2)([L.MaxPooling2D((1, 2))(tall), tall]))


def shared_layer(x):
    conv = L.Conv2D(2, 3, padding="same", activation="relu")
    return conv(L.BatchNormalization()(conv(x)))


def nested(x):
    """Frozen in part, which changes the order of the weights in an HDF5 file."""
    inner = keras.Input(x.shape[1:])
    trunk = L.BatchNormalization()(L.Conv2D(2, 3, padding="same", trainable=False)(inner))
    tail = keras.Sequential([L.Conv2D(2, 3, padding="same"), L.BatchNormalization(scale=False)])
    base = keras.Model(inner, L.Add()([trunk, tail(trunk)]))
    return L.Conv2D(2, 1)(base(x, training=False))


def nested_twice(x):
    inner = keras.Input(x.shape[1:])
    block = keras.Model(inner, L.Conv2D(2, 3, padding="same", activation="relu")(inner))
    tail = keras.Sequential([L.Conv2D(2, 1), L.BatchNormalization()])
    once = block(x)
    return L.Concatenate()([tail(block(once)), once, tail(x)])


def gates(x):
    x = L.Conv2D(4, 3, padding="same")(x)
    by_channel = L.Dense(4, activation="sigmoid")(L.GlobalAveragePooling2D()(x))
    by_pixel, by_row = L.Conv2D(1, 1, activation="sigmoid")(x), L.Conv2D(4, (1, 6))(x)
    gated = L.Multiply()([by_channel, x, by_pixel])
    crossed = L.Add()([by_row, L.AveragePooling2D((7, 1))(x)])
    return L.Average()([L.Subtract()([gated, by_row]), L.ReLU()(L.Multiply()([crossed, x]))])


def planar(x):
    """Channels first, between two Permutes, since TensorFlow on a CPU is the judge."""
    first = {"data_format": "channels_first"}
    x = L.Conv2D(4, 3, padding="same", **first)(L.Permute((3, 1, 2))(x))
    x = L.PReLU(shared_axes=[2, 3])(L.BatchNormalization(axis=1)(x))
    gate = L.Dense(4, activation="sigmoid")(L.GlobalAveragePooling2D(**first)(x))
    x = L.Concatenate(axis=1)([L.Multiply()([x, L.Reshape((4, 1, 1))(gate)]), x])
    x = L.Cropping2D(((1, 0), (2, 1)), **first)(L.ZeroPadding2D(1, **first)(x))
    x = L.Conv2DTranspose(3, 2, 2, **first)(L.MaxPooling2D(**first)(x))
    flat = [L.ReLU()(L.Flatten()(x)), L.Flatten(**first)(x)]
    return L.Add()([L.Dense(3)(each) for each in flat])


def every_activation(x):
    names = (
        *("hard_swish", "hard_sigmoid", "silu", "swish", "gelu", "elu", "celu", "selu", "mish"),
        *("softplus", "softsign", "log_sigmoid", "squareplus", "sparse_plus", "sparse_sigmoid"),
        *("soft_shrink", "tanh_shrink", "hard_tanh"),
    )
    x = L.Rescaling(8, -4)(x)
    others = [L.ELU(0.4), L.ReLU(2, negative_slope=0.1)]
    return L.Concatenate()([layer(x) for layer in (*map(L.Activation, names), *others)])


def awkward_names(x):
    for name in ("module", "int", "Conv 1", "conv-1", "conv_1", "1é$[x]", "<input>", "int_relu"):
        x = L.Conv2D(2, 1, name=name)(x)
    return x


MAP, SEQUENCE = (7, 6, 2), (11, 2)

# By name: the input's shape, and a function that gives the function to apply to it.
CASES = {
    "same padding, even kernel": (MAP, lambda: L.Conv2D(3, (2, 4), padding="same")),
    "same padding, strides": (MAP, lambda: L.Conv2D(3, (4, 3), strides=2, padding="same")),
    "stride above the kernel": (
        (13, 14, 2),
        lambda: chain(L.Conv2D(3, 2, strides=(3, 4), padding="same"), L.MaxPooling2D(1, 3)),
    ),
    "kernel of height 1": (MAP, lambda: chain(L.Conv2D(3, (1, 3)), L.MaxPooling2D((2, 1)))),
    "padded cells in an average": (MAP, lambda: L.AveragePooling2D(3, 2, "same")),
    "zeros in an average": (
        MAP,
        lambda: chain(L.ZeroPadding2D(((1, 2), (0, 1))), L.AveragePooling2D(3, 2)),
    ),
    "zeros and padded cells in a pool": (
        MAP,
        lambda: chain(L.ZeroPadding2D(1), L.AveragePooling2D(3, 1, "same")),
    ),
    "overlapping padded maximum": (
        MAP,
        lambda: chain(L.Rescaling(1, -2), L.MaxPooling2D((3, 2), (2, 1), "same")),
    ),
    "large average": (
        (192, 192, 1),
        lambda: chain(L.AveragePooling2D(190, 1), L.GlobalAveragePooling2D()),
    ),
    "large global average": ((300, 300, 1), L.GlobalAveragePooling2D),
    "no bias": (
        MAP,
        lambda: chain(
            L.Conv2D(3, 3, use_bias=False),
            L.DepthwiseConv2D(2, use_bias=False),
            L.Flatten(),
            L.Dense(4, use_bias=False),
        ),
    ),
    "batch norm without centre or scale": (
        MAP,
        lambda: chain(
            L.Conv2D(3, 3, use_bias=False),
            L.BatchNormalization(center=False),
            L.BatchNormalization(scale=False, epsilon=0.1),
            L.BatchNormalization(center=False, scale=False),
        ),
    ),
    "batch norm after a bias": (MAP, lambda: chain(L.Conv2D(3, 3), L.BatchNormalization())),
    "batch norm that cannot fold": (
        MAP,
        lambda: chain(
            *(L.BatchNormalization(), L.Conv2D(3, 3, padding="same", activation="relu")),
            *(L.BatchNormalization(), L.MaxPooling2D(), L.BatchNormalization(), L.ReLU()),
            *(L.Conv2D(2, 1), L.Flatten(), L.BatchNormalization()),
        ),
    ),
    "offset before padding": (
        MAP,
        lambda: chain(L.Rescaling(2, -1), L.ZeroPadding2D(1), L.Conv2D(2, 3)),
    ),
    "normalisation": (
        MAP,
        lambda: chain(L.Normalization(mean=[0.5, 0.2], variance=[0.1, 2]), L.Conv2D(2, 3)),
    ),
    "depthwise and separable": (
        MAP,
        lambda: chain(
            L.DepthwiseConv2D(3, 2, "same", depth_multiplier=2),
            L.BatchNormalization(),
            L.SeparableConv2D(3, 2, depth_multiplier=2, activation="relu6"),
        ),
    ),
    "groups and dilation": (
        (9, 8, 4),
        lambda: chain(
            L.Conv2D(6, 2, dilation_rate=(2, 3), padding="same"),
            L.DepthwiseConv2D(2, dilation_rate=2),
            L.Conv2D(4, 3, groups=2),
            *(L.BatchNormalization(), L.ReLU(), L.Rescaling([1, 2, 3, 4], [0, 1, 0, -1])),
            L.Conv2D(6, 1, groups=2),
        ),
    ),
    "one dimension": (
        SEQUENCE,
        lambda: chain(
            *(L.Conv1D(3, 3, padding="causal", dilation_rate=2), L.ZeroPadding1D((2, 1))),
            *(L.SeparableConv1D(4, 2, padding="same"), L.MaxPooling1D(3, 2, "same"), L.Dense(3)),
            *(L.DepthwiseConv1D(2), L.AveragePooling1D(2, 1), L.GlobalAveragePooling1D()),
        ),
    ),
    "activations": (
        MAP,
        lambda: chain(
            *(L.Conv2D(3, 1), L.LeakyReLU(0.1), L.Conv2D(3, 1, activation="tanh")),
            *(L.Conv2D(3, 1), L.ReLU(max_value=0.5), L.Conv2D(3, 1, activation="leaky_relu")),
            *(L.Rescaling(20), L.ReLU(6), L.Conv2D(3, 1), L.ReLU(negative_slope=0.3)),
        ),
    ),
    "slopes": (
        MAP,
        lambda: chain(
            *(L.PReLU(shared_axes=[1, 2]), L.Conv2D(3, 2), L.BatchNormalization(), L.PReLU()),
            *(L.PReLU(shared_axes=[1]), L.Rescaling(2, -0.5), L.PReLU(shared_axes=[2, 3])),
            *(L.PReLU(shared_axes=[1, 2, 3]), L.Conv2D(2, 3, activation=L.PReLU(shared_axes=[2]))),
            *(L.Flatten(), L.PReLU(), L.Dense(3), L.PReLU()),
        ),
    ),
    "slopes in one dimension": (
        SEQUENCE,
        lambda: chain(
            L.Conv1D(3, 2), L.PReLU(), L.Conv1D(3, 2), L.PReLU(shared_axes=[1]), L.ReLU()
        ),
    ),
    "one tensor, two branches": (MAP, lambda: two_branches),
    "concatenated vectors": (MAP, lambda: joined_vectors),
    "concatenated rows and columns": (MAP, lambda: joined_maps),
    "shared layer": (MAP, lambda: shared_layer),
    "nested models": (MAP, lambda: nested),
    "nested models, called twice": (MAP, lambda: nested_twice),
    "broadcasting": (MAP, lambda: gates),
    "channels first": (MAP, lambda: planar),
    "functions of one value": (MAP, lambda: every_activation),
    "transposed convolutions": (
        (3, 2, 2),
        lambda: chain(
            *(L.Conv2DTranspose(3, 3, 2, "same"), L.BatchNormalization(), L.ReLU()),
            *(L.Rescaling(2, 1), L.Conv2DTranspose(2, (4, 1), (2, 3), use_bias=False)),
            L.Conv2DTranspose(2, (2, 1), (3, 2), "same"),
            L.Conv2DTranspose(2, (3, 4), 2, "same", output_padding=(0, 1)),
        ),
    ),
    "stretching and cropping": (
        MAP,
        lambda: chain(
            L.UpSampling2D((3, 2), interpolation="bilinear"), L.Cropping2D(((1, 4), (0, 3)))
        ),
    ),
    "stretching and cropping a sequence": (
        SEQUENCE,
        lambda: chain(L.Conv1DTranspose(3, 5, 3), L.Cropping1D((2, 0))),
    ),
    "awkward names": (MAP, lambda: awkward_names),
    "reshapes": (
        (6, 6),
        lambda: chain(
            *(L.Reshape((6, 6, 1)), L.RandomFlip(), L.Conv2D(4, 3), L.SpatialDropout2D(0.5)),
            *(L.Reshape((2, -1, 8)), L.Conv2D(2, 2), L.Dropout(0.5)),
        ),
    ),
    "binary classifier": (MAP, lambda: chain(L.Flatten(), L.Dense(1, activation="sigmoid"))),
}


def make_model(shape, apply, seed=0):
    """Every weight is random: fresh biases and statistics would hide mistakes."""
    keras.utils.set_random_seed(seed)
    x = keras.Input(shape)
    model, random = keras.Model(x, apply(x)), np.random.default_rng(seed)
    for weight in model.weights:
        if weight.name == "moving_variance":
            weight.assign(random.uniform(0.5, 2, weight.shape))
        elif weight.name == "gamma":
            weight.assign(
                random.uniform(0.5, 2, weight.shape) * random.choice([-1, 1], weight.shape)
            )
        elif weight.name == "alpha":
            weight.assign(random.uniform(-1, 1.5, weight.shape))
        elif len(weight.shape) == 1:
            weight.assign(random.normal(0, 0.3, weight.shape))
    return model


def keras_scores(model, x):
    given = x.reshape(len(x), *model.input_shape[1:])
    return np.asarray(model(given, training=False)).reshape(len(x), -1)
