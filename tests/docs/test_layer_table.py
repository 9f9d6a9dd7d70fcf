"""The manual's table of layers comes from the front ends' own tables.

`python -m tests.docs.test_layer_table` writes it anew.
"""

import re
from pathlib import Path

from winoforge.frontends import keras_layers, onnx_ops, tflite_ops, yaml_model

PAGE = Path(__file__).parents[2] / "docs/layers.md"
FRONT_ENDS = {
    "YAML": yaml_model.NAMES,
    "Keras": {*keras_layers.CONVERTERS, *keras_layers.ACTIVE_IN_TRAINING_ONLY},
    "ONNX": onnx_ops.CONVERTERS,
    "TensorFlow Lite": tflite_ops.CONVERTERS,
}
# A name goes into the first row that matches it, in lower case and without underscores.
ROWS = {
    "Convolution": "conv|depthwise",
    "Dense": "dense|gemm|matmul|fully",
    "Pooling": "pool|reduce|^mean",
    "Upsampling": "upsampl|resiz|bilinear|tile|^expand$|broadcast|tospace",
    "Softmax": "softmax",
    "Activation": "[ei]lu|sigmoid|tanh|swish|mish|soft|plus|^exp(onential)?$|erf|abs|square|pow"
    "|clip|activation|logistic",
    "Scaling": "norm|rescal",
    "Arithmetic": "^add|^su[bm]|^mul|div|^neg|average|^max|^min",
    "Joining": "concat|interleave|^pack|outputs",
    "Parts": "crop|slice|split|gather|getitem",
    "Shape": "pad|shape|flatten|squeeze|transpose|permute|expand|todepth",
    "Others": "",
}


def table():
    def row_of(name):
        return next(
            r for r, words in ROWS.items() if re.search(words, name.lower().replace("_", ""))
        )

    lines = [["", *FRONT_ENDS], ["---"] * (len(FRONT_ENDS) + 1)]
    for row in ROWS:
        cells = (sorted(n for n in names if row_of(n) == row) for names in FRONT_ENDS.values())
        lines.append([row, *(", ".join(f"`{name}`" for name in cell) for cell in cells)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def renewed():
    return re.sub(r"(^\|.*\n)+", lambda _: table(), PAGE.read_text(), count=1, flags=re.MULTILINE)


def test_the_table_lists_just_what_the_front_ends_read():
    text = PAGE.read_text()
    assert table() in text and renewed() == text, "Run `python -m tests.docs.test_layer_table`."


if __name__ == "__main__":
    PAGE.write_text(renewed())
