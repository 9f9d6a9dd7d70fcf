"""Writing small TensorFlow Lite files by their schema, and running them in its own interpreter."""

import flatbuffers
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

RESOLVER = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES


class File:
    """`f.op("ADD", [x, y], sizes, "Add", fusedActivationFunction=1)` adds an operator."""

    def __init__(self, *sizes):
        self.model, self.graph = schema.ModelT(), schema.SubGraphT()
        self.model.version, self.model.subgraphs = 3, [self.graph]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.graph.tensors, self.graph.operators = [], []
        self.random = np.random.default_rng(0)
        self.x = self.tensor((1, *sizes))
        self.graph.inputs = [self.x]

    def tensor(self, shape, data=None):
        tensor = schema.TensorT()
        tensor.name, tensor.shape = f"t{len(self.graph.tensors)}", list(shape)
        if data is not None:
            tensor.type = getattr(schema.TensorType, data.dtype.name.upper())
            tensor.buffer = len(self.model.buffers)
            self.model.buffers.append(schema.BufferT())
            self.model.buffers[-1].data = np.frombuffer(data.tobytes(), np.uint8)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def w(self, *shape, kind=np.float32):
        return self.tensor(shape, self.random.normal(0, 0.6, shape).astype(kind))

    def k(self, values):
        return self.tensor(np.shape(values), np.array(values, np.int32))

    def op(self, kind, inputs, sizes, options="", parts=1, batch=(1,), **fields):
        code, operator = schema.OperatorCodeT(), schema.OperatorT()
        code.builtinCode = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
        code.deprecatedBuiltinCode, code.customCode = min(code.builtinCode, 127), kind
        operator.opcodeIndex, operator.inputs = len(self.model.operatorCodes), inputs
        operator.outputs = [self.tensor((*batch, *sizes)) for _ in range(parts)]
        if options:
            operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
            operator.builtinOptions = getattr(schema, f"{options}OptionsT")()
            vars(operator.builtinOptions).update(fields)
        self.model.operatorCodes.append(code)
        self.graph.operators.append(operator)
        return operator.outputs if parts > 1 else operator.outputs[0]

    def save(self, path, *outputs):
        self.graph.outputs = list(outputs)
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def interpreted(path, x, before_softmax=False):
    """The real values of the first output, a row a sample."""
    runtime = tf.lite.Interpreter(
        str(path),
        experimental_op_resolver_type=RESOLVER,
        experimental_preserve_all_tensors=True,
    )
    runtime.allocate_tensors()
    given, made = runtime.get_input_details()[0], runtime.get_output_details()[0]
    if before_softmax:
        graph = schema.ModelT.InitFromPackedBuf(path.read_bytes()).subgraphs[0]
        scores = graph.operators[-1].inputs[0]
        made = next(each for each in runtime.get_tensor_details() if each["index"] == scores)
    rows = []
    for sample in x:
        scale, zero = given["quantization"]
        if scale:
            ends = np.iinfo(given["dtype"])
            sample = np.clip(np.rint(sample / scale) + zero, ends.min, ends.max)
        runtime.set_tensor(given["index"], sample.reshape(given["shape"]).astype(given["dtype"]))
        runtime.invoke()
        scale, zero = made["quantization"]
        rows.append((runtime.get_tensor(made["index"]).ravel() - np.float32(zero)) * (scale or 1))
    return np.stack(rows)
