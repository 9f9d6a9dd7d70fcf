"""Random integer networks of every op that the array has, with branches and reshapes."""

from math import prod

import numpy as np

from tests.networks import int_layer, random_arrays
from winoforge.ir.geometry import resolve_padding, spanned, window_output
from winoforge.ir.integer import Format, IntGraph, IntNetwork
from winoforge.ir.node import INPUT
from winoforge.ops.table import op_of

MOST_VALUES = 6000


def random_network(seed, bits=8, layers=6):
    """For an odd seed, it ends in scores of 16 bits, as the quantiser makes them."""
    return _Graph(seed, bits).grown(layers, wide_end=seed % 2)


class _Graph:
    def __init__(self, seed, bits):
        self.rng, self.bits, self.made_bits = np.random.default_rng(seed), bits, bits
        self.zero = self.pick([-(1 << (bits - 1)), 0, 3])
        self.shape = (self.pick(range(1, 20)), self.pick(range(1, 24)), self.pick([1, 3, 4, 7, 9]))
        self.layers, self.arrays = [], {}

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def grown(self, count, wide_end):
        form = Format(bits=self.bits, zero_point=self.zero)
        routing = [
            self.pool,
            self.global_pool,
            self.crop,
            self.upsample,
            self.bilinear,
            self.lookup,
        ]
        weighted = [self.conv, self.conv, self.grouped, self.depthwise, self.dense]
        joining = [self.residual, self.product, self.branches, self.interleave]
        last = self.extended((INPUT, self.shape), routing + weighted + joining, count)
        if wide_end:
            self.made_bits = 16
            last = self.extended(last, [*weighted, self.lookup], len(self.layers) + 1)
            self.bits = 16
            self.extended(last, [*routing, self.doubled], len(self.layers) + self.pick([0, 1, 2]))
        graph = IntGraph(input_shape=self.shape, input_format=form, layers=self.layers, scales={})
        return IntNetwork(graph, self.arrays)

    def extended(self, last, steps, count):
        while len(self.layers) < count:
            name, shape = last
            before = len(self.layers)
            made = self.pick(steps)(
                name, self.reshaped(shape) if self.rng.random() < 0.15 else shape
            )
            if prod(made[1]) > MOST_VALUES:
                del self.layers[before:]
            else:
                last = made
        return last

    def reshaped(self, shape):
        def divisor(n):
            return self.pick([d for d in range(1, min(n, 24) + 1) if n % d == 0])

        channels = divisor(prod(shape))
        width = divisor(prod(shape) // channels)
        return prod(shape) // channels // width, width, channels

    def node(self, op, inputs, shapes, output, like="conv", **fields):
        layer = int_layer(like, shapes[0], bits=self.bits, zero_point=self.zero)
        named = {"name": f"n{len(self.layers)}", "op": op, "inputs": tuple(inputs)}
        sized = {"input_shapes": tuple(shapes), "output_shape": output}
        formats = {"input_formats": layer.input_formats * len(inputs)}
        made = Format(bits=fields.pop("made_bits", self.made_bits), zero_point=self.zero)
        formats |= {"output_format": made, "low": made.low, "high": made.high}
        layer = layer.model_copy(update=named | sized | formats | fields)
        self.layers.append(layer)
        self.arrays[layer.name] = arrays = random_arrays(layer, self.rng)
        if op == "grouped_conv":
            arrays["weights"] = arrays["weights"][..., : output[2] // layer.groups]
        return layer.name, output

    def plain(self, op, inputs, shapes, output, **fields):
        return self.node(op, inputs, shapes, output, "max_pool", **fields)

    def window(self, shape, dilates=True, padded_beyond=True):
        kernel = self.pick([(3, 3), (3, 3), (1, 1), (5, 5), (2, 4), (3, 1), (2, 2)])
        stride = self.pick([(1, 1), (1, 1), (1, 1), (2, 2), (1, 3)])
        dilation = self.pick([(1, 1)] * 4 + [(2, 3)]) if dilates else (1, 1)
        span = spanned(kernel, dilation)
        odd = tuple(int(self.rng.integers(n + 2 * padded_beyond)) for n in np.repeat(span, 2))
        pads = resolve_padding(self.pick(["same", "valid", odd]), shape, span, stride)
        if min(window_output(shape, span, stride, pads)) < 1:
            pads = resolve_padding("same", shape, span, stride)
        fields = {"kernel": kernel, "stride": stride, "dilation": dilation, "padding": pads}
        return window_output(shape, span, stride, pads), fields

    def conv(self, name, shape):
        size, fields = self.window(shape)
        return self.node("conv", [name], [shape], (*size, self.pick(range(1, 27))), **fields)

    def alike(self, name, shape, filters=None):
        fields = self.pick([{}, {"kernel": (3, 3), "padding": (1, 1, 1, 1)}])
        output = (*shape[:2], filters or shape[2])
        return self.node("conv", [name], [shape], output, made_bits=self.bits, **fields)

    def grouped(self, name, shape):
        groups = self.pick([2, 3])
        name, shape = self.alike(name, shape, groups * self.pick([1, 3, 4]))
        size, fields = self.window(shape)
        output = (*size, groups * self.pick([2, 4, 5]))
        return self.node("grouped_conv", [name], [shape], output, groups=groups, **fields)

    def depthwise(self, name, shape):
        size, fields = self.window(shape)
        output = (*size, shape[2] * self.pick([1, 1, 2]))
        return self.node("depthwise", [name], [shape], output, **fields)

    def dense(self, name, shape):
        return self.node("dense", [name], [(1, 1, prod(shape))], (1, 1, self.pick([12, 30, 48])))

    def pool(self, name, shape):
        zeros = self.pick([False, True])
        size, fields = self.window(shape, False, zeros)
        op = self.pick(["max_pool", "avg_pool"])
        return self.plain(op, [name], [shape], (*size, shape[2]), pad_with_zeros=zeros, **fields)

    def global_pool(self, name, shape):
        op, fraction = self.pick(
            [("global_max_pool", 0), *(("global_avg_pool", n) for n in (0, 2))]
        )
        return self.plain(op, [name], [shape], (1, 1, shape[2]), fraction_bits=fraction)

    def lookup(self, name, shape):
        return self.node("lookup", [name], [shape], shape, "lookup")

    def doubled(self, name, shape):
        op, output = self.pick(
            [
                ("add", shape),
                ("concat", (*shape[:2], 2 * shape[2])),
                ("interleave", (2 * shape[0], *shape[1:])),
            ]
        )
        return self.plain(op, [name, self.lookup(name, shape)[0]], [shape] * 2, output)

    def residual(self, name, shape):
        inputs = [name, self.alike(name, shape)[0]][:: self.pick([1, -1])]
        return self.plain("add", inputs, [shape] * 2, shape, **self.pick([{}, {"low": self.zero}]))

    def product(self, name, shape):
        made = self.plain("multiply", [name, self.alike(name, shape)[0]], [shape] * 2, shape)
        layer, scale = self.layers[-1], self.rng.uniform(0.5, 2) * 2**self.bits
        self.arrays[layer.name] = op_of(layer).tables(layer, [1.0, 1.0], scale)
        return made

    def branches(self, name, shape):
        other, own = self.alike(name, shape, self.pick(range(1, 10)))
        return self.plain("concat", [other, name], [own, shape], (*shape[:2], own[2] + shape[2]))

    def crop(self, name, shape):
        origin = tuple(int(self.rng.integers((n + 1) // 2)) for n in shape)
        spacing = tuple(self.pick([1, 1, 2]) for _ in shape)
        output = tuple(len(range(*cut)) for cut in zip(origin, shape, spacing, strict=True))
        return self.plain("crop", [name], [shape], output, origin=origin, spacing=spacing)

    def upsample(self, name, shape):
        rows, columns = self.pick([(2, 2), (1, 3), (4, 1)])
        return self.plain(
            "upsample", [name], [shape], (shape[0] * rows, shape[1] * columns, shape[2])
        )

    def bilinear(self, name, shape):
        output, axis = list(shape), self.pick([0, 1])
        output[axis] = self.pick([2 * shape[axis], shape[axis] + 3])
        grid = self.pick(["half_pixel", "align_corners", "asymmetric"])
        return self.plain("bilinear", [name], [shape], tuple(output), grid=grid)

    def interleave(self, name, shape):
        inputs = [name, self.alike(name, shape)[0]]
        return self.plain("interleave", inputs, [shape] * 2, (2 * shape[0], *shape[1:]))
