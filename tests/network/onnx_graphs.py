"""Building small ONNX models, and running them with ONNX's own evaluator."""

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from winoforge.frontends.load import load_model


class Graph:
    """`g.Conv(x, weights, pads=...)` adds a node. Arrays and lists become initialisers."""

    def __init__(self):
        self.nodes, self.stored, self.random = [], [], np.random.default_rng(0)

    def __getattr__(self, op):
        def add(*operands, **options):
            output, inputs = f"{op}{len(self.nodes)}", [self.value(item) for item in operands]
            self.nodes.append(helper.make_node(op, inputs, [output], **options))
            return output

        return add

    def value(self, item):
        if isinstance(item, str):
            return item
        array = np.asarray(item)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.stored.append(numpy_helper.from_array(array, f"constant{len(self.stored)}"))
        return self.stored[-1].name

    def w(self, *shape):
        return self.random.normal(0, 0.4, shape)

    def norm(self, x, channels):
        gamma, beta, mean, spread = self.w(4, channels)
        return self.BatchNormalization(x, gamma, beta, mean, spread**2 + 0.5, epsilon=0.01)

    def dense(self, x, values, **options):
        return self.Gemm(self.Flatten(x), self.w(3, values), self.w(3), transB=1, **options)


def make(build, sizes=(2, 6, 5), opset=19, batch="n"):
    g = Graph()
    outputs = [helper.make_empty_tensor_value_info(name) for name in np.ravel(build(g, "x"))]
    source = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, (batch, *sizes))
    graph = helper.make_graph(g.nodes, "net", [source], outputs, g.stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def imported(model, folder):
    onnx.save(model, folder / "m.onnx")
    return load_model(folder / "m.onnx")


def evaluated(model, x):
    return ReferenceEvaluator(model).run(None, {"x": x})[0].reshape(len(x), -1)
