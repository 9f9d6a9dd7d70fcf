"""TensorFlow Lite files, against that format's own interpreter."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from tests.network.compare import assert_close, assert_float_matches, normalised, pixels
from tests.network.quantised_files import quantised, widths
from tests.network.tflite_files import File, interpreted, schema
from winoforge.errors import WinoforgeError
from winoforge.frontends.load import load_model
from winoforge.network.evaluate import run_float
from winoforge.network.lower import lower

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")

MAP = (6, 5, 4)
SAME, VALID = 0, 1


def window(padding=SAME, rows=1, columns=1, fused=0):
    steps = {"strideH": rows, "strideW": columns}
    return {"padding": padding, "fusedActivationFunction": fused, **steps}


def conv(f, weights, sizes, **options):
    return f.op("CONV_2D", [f.x, weights, f.w(sizes[-1])], sizes, "Conv2D", **options)


def pool(kind):
    options = {"filterHeight": 3, "filterWidth": 2, **window(SAME, 2, 2)}
    return lambda f: f.op(kind, [f.x], (3, 3, 4), "Pool2D", **options)


def resize(kind, table, **options):
    return lambda f: f.op(kind, [f.x, f.k([12, 10])], (12, 10, 4), table, **options)


def mean(f, kind="MEAN"):
    return f.op(kind, [f.x, f.k([1, 2])], (1, 1, 4), "Reducer", keepDims=True)


def flattened_by_shape(f):
    shape = f.op("SHAPE", [f.x], (4,), "Shape", batch=(), outType=2)
    ends = [shape, f.k([0]), f.k([1]), f.k([1])]
    batch = f.op("STRIDED_SLICE", ends, (), "StridedSlice", batch=(), shrinkAxisMask=1)
    sizes = f.op("PACK", [batch, f.k(120)], (2,), "Pack", batch=(), valuesCount=2)
    for number in (shape, batch, sizes):
        f.graph.tensors[number].type = 2
    flat = f.op("RESHAPE", [f.x, sizes], (1,))
    f.graph.tensors[flat].shapeSignature = [-1, -1]
    return f.op("FULLY_CONNECTED", [flat, f.w(3, 120), -1], (3,), "FullyConnected")


def transposed_conv(padding, kernel, sizes):
    def build(f):
        inputs = [f.k([1, *sizes]), f.w(2, *kernel, 4), f.x, f.w(2)]
        return f.op("TRANSPOSE_CONV", inputs, sizes, "TransposeConv", **window(padding, 2, 2, 1))

    return build


def pruned(f):
    """Its rows keep some blocks of two weights."""
    weights = f.w(4, 2)
    levels = [schema.DimensionMetadataT() for _ in range(5)]
    for level, size in zip(levels, (3, 1, 1, 0, 2), strict=True):
        level.denseSize = size
    listed = levels[3]
    listed.format, listed.arraySegmentsType, listed.arrayIndicesType = 1, 1, 3
    listed.arraySegments, listed.arrayIndices = schema.Int32VectorT(), schema.Uint8VectorT()
    listed.arraySegments.values, listed.arrayIndices.values = [0, 1, 3, 4], [1, 0, 1, 0]
    tensor, layout = f.graph.tensors[weights], schema.SparsityParametersT()
    layout.traversalOrder, layout.blockMap, layout.dimMetadata = [0, 1, 2, 3, 4], [3], levels
    tensor.shape, tensor.sparsity = [3, 1, 1, 4], layout
    return conv(f, f.op("DENSIFY", [weights], (3, 1, 1, 4), batch=()), (6, 5, 3), **window())


CASES = {
    "pruned": pruned,
    "more channels": lambda f: f.op("PAD", [f.x, f.k([[0, 0]] * 3 + [[0, 3]])], (6, 5, 7)),
    "depth to space": lambda f: f.op(
        "DEPTH_TO_SPACE", [f.x], (12, 10, 1), "DepthToSpace", blockSize=2
    ),
    "conv": lambda f: conv(f, f.w(3, 3, 2, 4), (3, 5, 3), **window(SAME, 2, 1, fused=3)),
    "grouped": lambda f: conv(f, f.w(6, 1, 1, 2), (6, 5, 6), **window(fused=2)),
    "dilated": lambda f: conv(f, f.w(2, 2, 2, 4), (4, 4, 2), dilationHFactor=2, **window(VALID)),
    "float16": lambda f: conv(
        f,
        f.op("DEQUANTIZE", [f.w(2, 1, 1, 4, kind=np.float16)], (2, 1, 1, 4), batch=()),
        (6, 5, 2),
        **window(),
    ),
    "depthwise": lambda f: f.op(
        "DEPTHWISE_CONV_2D",
        [f.x, f.w(1, 3, 3, 8), f.w(8)],
        (3, 3, 8),
        "DepthwiseConv2D",
        depthMultiplier=2,
        **window(SAME, 2, 2, fused=1),
    ),
    "dense": lambda f: f.op("FULLY_CONNECTED", [f.x, f.w(3, 120), f.w(3)], (3,), "FullyConnected"),
    "dense on a map": lambda f: f.op(
        "FULLY_CONNECTED", [f.x, f.w(3, 4), -1], (6, 5, 3), "FullyConnected", keepNumDims=True
    ),
    "computed shape": flattened_by_shape,
    "max pool": pool("MAX_POOL_2D"),
    "average pool": pool("AVERAGE_POOL_2D"),
    "mean": mean,
    "sum": lambda f: mean(f, "SUM"),
    "maximum": lambda f: mean(f, "REDUCE_MAX"),
    "add": lambda f: f.op(
        "ADD", [f.x, f.op("TANH", [f.x], MAP)], MAP, "Add", fusedActivationFunction=2
    ),
    "constant": lambda f: f.op("SUB", [f.w(4), f.op("MUL", [f.x, f.w(4)], MAP, "Mul")], MAP, "Sub"),
    "pad": lambda f: f.op("PAD", [f.x, f.k([[0, 0], [1, 2], [0, 1], [0, 0]])], (9, 6, 4)),
    "concat": lambda f: f.op(
        "CONCATENATION", [f.x, f.op("NEG", [f.x], MAP)], (6, 5, 8), "Concatenation", axis=-1
    ),
    "nearest": resize("RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor"),
    "nearest centres": resize(
        "RESIZE_NEAREST_NEIGHBOR", "ResizeNearestNeighbor", halfPixelCenters=True
    ),
    "leaky": lambda f: f.op("LEAKY_RELU", [f.x], MAP, "LeakyRelu", alpha=0.2),
    "prelu": lambda f: f.op("PRELU", [f.x, f.w(1, 1, 4)], MAP),
    **{
        kind: lambda f, kind=kind: f.op(kind, [f.x], MAP)
        for kind in ("RELU", "RELU6", "RELU_N1_TO_1", "LOGISTIC", "ABS", "EXP", "SQUARE")
    },
    "transposed same": transposed_conv(SAME, (3, 4), (12, 10, 2)),
    "transposed valid": transposed_conv(VALID, (3, 2), (13, 10, 2)),
    "bilinear": resize("RESIZE_BILINEAR", "ResizeBilinear", halfPixelCenters=True),
    "gate": lambda f: f.op("MUL", [f.x, f.op("LOGISTIC", [mean(f)], (1, 1, 4))], MAP, "Mul"),
    "split": lambda f: f.op(
        "SUB", f.op("SPLIT", [f.k(3), f.x], (6, 5, 2), "Split", 2, numSplits=2), (6, 5, 2), "Sub"
    ),
    "slice": lambda f: f.op("SLICE", [f.x, f.k([0, 1, 0, 1]), f.k([1, 3, -1, 2])], (3, 5, 2)),
    "strided slice": lambda f: f.op(
        "STRIDED_SLICE",
        [f.x, f.k([0, 1, 2, 0]), f.k([0, -1, 0, 0]), f.k([1, 1, 1, 1])],
        (4, 3, 4),
        "StridedSlice",
        beginMask=9,
        endMask=13,
    ),
    "gelu": lambda f: f.op("GELU", [f.x], MAP, "Gelu"),
    **{kind: lambda f, kind=kind: f.op(kind, [f.x], MAP) for kind in ("HARD_SWISH", "ELU")},
}


@pytest.mark.parametrize("case", CASES)
def test_a_float_operator_gives_what_the_interpreter_gives(case, tmp_path):
    f = File(*MAP)
    path = f.save(tmp_path / "m.tflite", CASES[case](f))
    x = f.random.normal(0, 3, (3, *MAP)).astype(np.float32)
    assert_float_matches(load_model(path), x, interpreted(path, x))


def test_what_the_converter_makes_of_dilation_upsampling_and_activations(tmp_path):
    """With an open batch it spells all of these out, and states wrong shapes behind a TILE."""
    layers, given = keras.layers, keras.Input((None, 5, 2))
    x = layers.Conv2D(2, 3, padding="same", bias_initializer="ones")(given)
    grown = layers.Conv2DTranspose(1, 3, 2, "same")(layers.UpSampling2D((2, 3))(x))
    parts = [grown, *(layers.Activation(name)(x) for name in ("selu", "softplus", "mish"))]
    fixed = keras.Input((6, 5, 2))
    dilated = layers.DepthwiseConv2D(3, padding="same", dilation_rate=(2, 3))(fixed)
    causal = layers.Conv1D(2, 3, padding="causal", dilation_rate=4)(
        layers.Reshape((30, 2))(dilated)
    )
    x = normalised(pixels((6, 5, 2), 3)) * 6 - 3
    joined = layers.Concatenate(axis=1)([layers.Reshape((-1, 5))(part) for part in parts])
    for model, size in ((keras.Model(given, joined), [6]), (keras.Model(fixed, causal), [])):
        (path := tmp_path / "m.tflite").write_bytes(
            tf.lite.TFLiteConverter.from_keras_model(model).convert()
        )
        trained = load_model(path, input_size=size)
        assert_float_matches(trained, x, np.reshape(model(x), (len(x), -1)))
    assert [node.dilation for node in lower(trained).nodes if node.op != "max_pool"] == [
        (2, 3),
        (1, 4),
    ]


def test_mediapipes_transposed_convolution_is_the_usual_one_with_a_bias(tmp_path):
    usual, own = File(6, 4, 4), File(6, 4, 4)
    path = usual.save(tmp_path / "usual.tflite", transposed_conv(SAME, (2, 2), (12, 8, 2))(usual))
    made = own.op("Convolution2DTransposeBias", [own.x, own.w(2, 2, 2, 4), own.w(2)], (12, 8, 2))
    own.graph.operators[0].customOptions = np.array([1, 2, 2], "<i4").view(np.uint8)
    own.save(tmp_path / "own.tflite", own.op("RELU", [made], (12, 8, 2)))
    x = normalised(pixels((6, 4, 4), 3))
    assert_float_matches(load_model(tmp_path / "own.tflite"), x, interpreted(path, x))


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        ("ARG_MAX", "ARG_MAX is not supported: choosing among the results is left to the host"),
        ("COS", "COS is not supported: no layer computes it. These are: ABS, ADD, "),
        ("TFLite_Detection_PostProcess", "TFLite_Detection_PostProcess is a custom operator"),
    ],
)
def test_another_operator_is_refused_by_name_and_the_model_can_be_cut(kind, reason, tmp_path):
    f = File(*MAP)
    heads = [f.op("TANH", [f.x], MAP), mean(f)]
    path = f.save(tmp_path / "m.tflite", f.op(kind, heads, MAP))
    with pytest.raises(WinoforgeError, match=reason) as refusal:
        load_model(path)
    assert 'outputs: ["t1", "t3"]' in str(refusal.value)
    outputs = load_model(path, outputs=["t3", "t1"]).network.outputs
    assert [(each.name, each.shape) for each in outputs] == [("t3", (1, 1, 4)), ("t1", MAP)]


def test_a_refusal_inside_an_operator_names_a_tensor_of_the_file(tmp_path):
    f = File(*MAP)
    inputs = [f.op("TANH", [f.x], MAP), f.k([7, 7])]
    last = f.op("RESIZE_NEAREST_NEIGHBOR", inputs, (7, 7, 4), "ResizeNearestNeighbor")
    with pytest.raises(WinoforgeError, match=r'outputs: \["t1"\]'):
        load_model(f.save(tmp_path / "m.tflite", last))


def test_a_damaged_file_opens_or_gets_a_message(tmp_path):
    f = File(*MAP)
    path = f.save(tmp_path / "m.tflite", CASES["conv"](f))
    whole, refused = path.read_bytes(), 0
    for place in range(0, len(whole), 12):
        for content in (whole[:place], whole[:place] + b"\xf1" + whole[place + 1 :]):
            path.write_bytes(content)
            try:
                load_model(path)
            except WinoforgeError:
                refused += 1
    assert refused > len(whole) // 12


@pytest.fixture(scope="module")
def converted(tmp_path_factory):
    """A residual network, as TensorFlow's converter quantises it to 8 bits."""
    keras.utils.set_random_seed(0)
    layers, given = keras.layers, keras.Input((8, 8, 3), batch_size=1)
    x = layers.Conv2D(8, 3, padding="same", activation="relu")(given)
    x = layers.ReLU()(layers.Add()([x, layers.DepthwiseConv2D(3, padding="same")(x)]))
    x = layers.Concatenate()([layers.MaxPooling2D()(x), layers.Conv2D(4, 2, 2)(x)])
    converter = tf.lite.TFLiteConverter.from_keras_model(
        keras.Model(given, layers.Dense(5)(layers.Flatten()(x)))
    )
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([x[None]] for x in normalised(pixels((8, 8, 3))))
    converter.inference_input_type = converter.inference_output_type = tf.uint8
    path = tmp_path_factory.mktemp("int8") / "m.tflite"
    path.write_bytes(converter.convert())
    return path


def test_an_int8_file_keeps_its_widths_and_its_input_step(converted):
    raw = pixels((8, 8, 3))
    fixed, scores = quantised(load_model(converted), raw)
    assert_close(scores, interpreted(converted, normalised(raw)), 0.03)
    assert widths(fixed) == [(8, 8), (8, 8), (8, 8), (8, 16)]
    assert fixed.graph.scales["<input>"] == pytest.approx(1 / 255)


def test_an_int8_file_saturates_where_the_interpreter_does(converted):
    x = normalised(pixels((8, 8, 3))) * 3 - 1
    assert_close(run_float(lower(load_model(converted)), x), interpreted(converted, x), 0.03)


@pytest.mark.parametrize(
    ("settings", "first"),
    [({"bits": 5}, (5, 5)), ({"weight_bits": 6}, (6, 8)), ({"format": "ap_fixed<16,6>"}, (16, 16))],
)
def test_the_settings_may_name_other_widths(converted, settings, first):
    raw = pixels((8, 8, 3))
    fixed, scores = quantised(load_model(converted), raw, **settings)
    assert widths(fixed)[0] == first
    assert_close(scores, interpreted(converted, normalised(raw)), 0.25)


@pytest.mark.parametrize(
    ("name", "scale", "softmax"),
    [("resnet8_int8", 1, True), ("vww96_int8", 1 / 255, True), ("autoencoder_int8", 0.1, False)],
)
def test_files_of_other_people_agree_with_the_interpreter(shared, name, scale, softmax):
    path = shared / "trained" / f"mlperf_{name}.tflite"
    trained, images = load_model(path), np.load(shared / "data/cifar10/train.npz")["x"][::1250]
    shape = trained.network.input_shape
    grown = images.repeat(max(shape[0] // 32, 1), 1).repeat(max(shape[1] // 32, 1), 2)
    raw = grown.reshape(len(images), -1)[:, : np.prod(shape)]
    expected = interpreted(path, raw * np.float32(scale), softmax)
    unrounded = run_float(lower(trained), raw * np.float32(scale))
    theirs, ours = (
        np.linalg.norm(each - unrounded) for each in (expected, quantised(trained, raw, scale)[1])
    )
    assert theirs < 0.1 * np.linalg.norm(expected)
    assert ours < 2 * theirs
