"""One TensorFlow Lite operator, being written as the ONNX nodes that mean the same."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, NDArray

from winoforge.frontends.builder import Unsupported
from winoforge.frontends.tflite_file import FileTensor, Operator

_CODE_TYPES = ("INT8", "UINT8", "INT16", "UINT16")


@dataclass
class Call:
    operator: Operator
    name: str  # of the layer that it becomes
    prefix: str  # for the values in between, which no tensor of the file starts with
    nodes: list[onnx.NodeProto] = field(default_factory=list)
    constants: list[onnx.TensorProto] = field(default_factory=list)

    def tensor(self, number: int) -> FileTensor:
        tensor = self.operator.inputs[number]
        if tensor is None:
            raise Unsupported(f"input {number} of {self.operator.kind} is missing.")
        return tensor

    def has(self, number: int) -> bool:
        return number < len(self.operator.inputs) and self.operator.inputs[number] is not None

    def option(self, name: str, default: Any = 0) -> Any:
        options = self.operator.options
        return default if options is None else getattr(options, name)()

    def node(self, op: str, *inputs: str | ArrayLike, part: str = "", **options: Any) -> str:
        """An input is a value's name or a constant. The layer's main node has no `part`."""
        names = [each if isinstance(each, str) else self.stored(each) for each in inputs]
        output = f"{self.prefix}node{len(self.nodes)}"
        name = f"{self.name}/{part}" if part else self.name
        self.nodes.append(onnx.helper.make_node(op, names, [output], name, **options))
        return output

    def stored(self, values: ArrayLike) -> str:
        name = f"{self.prefix}constant{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(values), name))
        return name

    def integers(self, number: int) -> NDArray[np.int64]:
        """An input that must be known beforehand, such as axes or sizes."""
        tensor = self.tensor(number)
        if not tensor.data.size and 0 not in tensor.shape:
            raise Unsupported(f"input {number} of {self.operator.kind} must be a constant.")
        return tensor.values().astype(np.int64)

    def value(self, number: int = 0) -> str:
        """An input as real numbers, whether it is computed or stored."""
        tensor = self.tensor(number)
        if not tensor.data.size:
            return tensor.name
        values = tensor.values()
        if not tensor.quantised:
            return self.stored(values.astype(np.float32) if values.dtype.kind == "f" else values)
        if tensor.type == "INT4":
            values = values.astype(onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.INT4))
        zeros = _zero_points(tensor).astype(values.dtype)
        return self.node(
            "DequantizeLinear", values, tensor.scales, zeros, part="weights", axis=tensor.axis
        )

    def size(self, number: int, axes: ArrayLike) -> str:
        """An input's real sizes. Those that the file states are 1 wherever it leaves one open."""
        return self.node(
            "Gather", self.node("Shape", self.value(number), part="shape"), axes, part="size"
        )

    def transposed(self, value: str, *order: int) -> str:
        return self.node("Transpose", value, part="order", perm=order)

    def give(self, value: str, tensor: FileTensor) -> None:
        """Makes `value` that tensor of the file, on its grid if it is quantised."""
        if tensor.quantised:
            if tensor.type not in _CODE_TYPES or tensor.scales.size > 1:
                raise Unsupported(
                    f"its output is {tensor.type} with {tensor.scales.size} scales, but a map may "
                    "have only integers of 8 or 16 bits with one scale."
                )
            coding = tensor.scales[0], _zero_points(tensor).astype(tensor.type.lower())[0]
            codes = self.node("QuantizeLinear", value, *coding, part="codes")
            value = self.node("DequantizeLinear", codes, *coding, part="grid")
        self.nodes.append(onnx.helper.make_node("Identity", [value], [tensor.name], self.name))


def _zero_points(tensor: FileTensor) -> NDArray[np.int64]:
    return np.resize(tensor.zero_points, tensor.scales.shape)
