"""On integers, every function gives what NumPy gives, and gives it from the array."""

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import winoforge.numpy as np
from tests.library.arrays import CRAMPED, INTEGERS, PYNQ, TINY, assert_same, connect, full_range

MACHINES = st.sampled_from([TINY, CRAMPED, PYNQ])
# A signed integer with a uint64 would give floats.
TYPES = st.tuples(st.sampled_from([*INTEGERS, bool]), st.sampled_from(INTEGERS)).filter(
    lambda pair: numpy.result_type(*pair).kind in "iu"
)


@st.composite
def operands(draw, shape, dtype):
    """Values from some range of the type, at its edges too, laid out in some way."""
    rng = numpy.random.default_rng(draw(st.integers(0, 1 << 30)))
    wide = tuple(2 * size for size in shape)
    if dtype is bool:
        values = rng.random(wide) < 0.5
    else:
        limits = numpy.iinfo(dtype)
        edges = {
            sign * (1 << bits) + by
            for bits in (0, 7, 15, 16, 31, 32, 47, 63, 64)
            for sign in (1, -1)
            for by in (-1, 0)
        }
        ends = st.sampled_from(sorted(edge for edge in edges if limits.min <= edge <= limits.max))
        low, high = sorted((draw(ends), draw(ends)))
        values = rng.integers(low, high, wide, dtype, endpoint=True)
        values[rng.random(wide) < 0.1], values[rng.random(wide) < 0.1] = low, high
    strided = values[(slice(None, None, -2),) * len(shape)]
    layouts = [
        strided,
        strided.copy(),
        numpy.asfortranarray(strided),
        strided.astype(strided.dtype.newbyteorder()),
        numpy.broadcast_to(strided[:1], shape),
    ]
    return layouts[rng.integers(len(layouts))]


def check(machine, name, a, b, *rest, **options):
    before = a.copy(), b.copy()
    with connect(machine) as device:
        got = getattr(np, name)(a, b, *rest, **options)
    assert [call.on for call in device.calls] == ["array"], device.calls
    assert_same(got, getattr(numpy, name)(*before, *rest, **options))
    assert_same(a, before[0]), assert_same(b, before[1])
    assert got.flags.c_contiguous
    return device


@settings(max_examples=80)
@given(
    st.data(),
    MACHINES,
    TYPES,
    st.tuples(*[st.integers(1, 40)] * 3),
    st.sampled_from(["dot", "matmul"]),
)
def test_matrices(data, machine, types, sizes, name):
    a, b = (data.draw(operands(sizes[i : i + 2], types[i])) for i in range(2))
    check(machine, name, a, b)


@settings(max_examples=100)
@given(st.data(), MACHINES, TYPES)
def test_matmul_of_vectors_and_stacks(data, machine, types):
    shapes = data.draw(
        hnp.mutually_broadcastable_shapes(signature=numpy.matmul.signature, max_side=5, max_dims=3)
    )
    a, b = (data.draw(operands(*each)) for each in zip(shapes.input_shapes, types, strict=True))
    check(machine, "matmul", a, b)


@settings(max_examples=60)
@given(st.data(), TYPES, st.integers(1, 9), *[st.lists(st.integers(1, 4), max_size=3)] * 2)
def test_dot_of_any_dimensions(data, types, depth, left, right):
    a = data.draw(operands((*left, depth), types[0]))
    b = data.draw(operands((*right[:-1], depth, *right[-1:]), types[1]))
    check(TINY, "dot", a, b)


@settings(max_examples=150)
@given(
    st.data(),
    MACHINES,
    TYPES,
    st.tuples(*[st.integers(1, 12) | st.integers(1, 300)] * 2),
    st.sampled_from(["correlate", "convolve"]),
    st.sampled_from([(), ("valid",), ("same",), ("full",), (1,)]),
)
def test_signals(data, machine, types, lengths, name, mode):
    a, v = (data.draw(operands((lengths[i],), types[i])) for i in range(2))
    check(machine, name, a, v, *mode)


@pytest.mark.parametrize(
    ("name", "left", "right"),
    [
        ("dot", (70, 90), (90, 50)),
        ("dot", (9000,), (9000,)),
        ("matmul", (150, 3, 5), (150, 5, 4)),
        ("correlate", (5000,), (4990,)),
        ("convolve", (7,), (6000,)),
        ("convolve", (500,), (400,)),
    ],
)
def test_operands_larger_than_the_memory_go_in_several_runs(name, left, right):
    rng = numpy.random.default_rng(0)
    a, b = (full_range(rng, shape, numpy.int16).astype(int) for shape in (left, right))
    assert check(CRAMPED, name, a, b).cycles > 3


@pytest.mark.parametrize(
    ("dtype", "low", "high", "products"),
    [
        ("i1", -128, 127, 1),
        ("u2", 0, 65535, 1),
        ("i8", -32768, 32767, 1),
        ("i8", 0, 65535, 1),
        ("i8", 10**15, 10**15 + 65535, 1),
        ("i8", -32768, 32768, 4),
        ("i8", -(2**31), 2**31 - 1, 4),
        ("u8", 0, 2**32 - 1, 4),
        ("i4", -(2**31), 2**31 - 1, 3),  # the product of the two high limbs wraps to nothing
        ("i8", -(2**47), 2**47 - 1, 8),
        ("u8", 0, 2**64 - 1, 10),
    ],
)
def test_values_get_the_limbs_that_they_need(dtype, low, high, products):
    a = numpy.random.default_rng(1).integers(low, high, (9, 9), dtype, endpoint=True)
    a[0, :2] = low, high
    assert check(TINY, "dot", a, a.T).calls[0].products == products


def test_the_largest_sums_of_a_long_product_are_exact():
    a = numpy.full(140_000, -32768)  # their squares add up to more than 47 bits
    assert check(PYNQ, "correlate", a, a).calls[0].products == 1


@pytest.mark.parametrize("name", ["dot", "matmul"])
@pytest.mark.parametrize(("left", "right"), [((6, 6), (6, 6)), ((6,), (6, 3)), ((6,), (6,))])
def test_out_is_filled_and_returned(name, left, right):
    rng = numpy.random.default_rng(2)
    a, b = (full_range(rng, shape, numpy.int32) for shape in (left, right))
    outs = [numpy.zeros(left[:-1] + right[1:], numpy.int32) for _ in range(2)]
    expected = getattr(numpy, name)(a, b, out=outs[0])
    with connect() as device:
        got = getattr(np, name)(a, b, outs[1])
    assert device.calls[0].on == "array"
    assert_same(got, expected), assert_same(outs[1], outs[0])
    assert (got is outs[1]) == (expected is outs[0])


def test_out_may_be_an_operand_or_of_another_type():
    a = full_range(numpy.random.default_rng(3), (7, 7), numpy.int8)
    wide, own = numpy.zeros((7, 14))[:, ::2], a.copy()
    with connect() as device:
        np.matmul(a, a, out=wide), np.dot(own, own, out=own)
    assert [call.on for call in device.calls] == ["array"] * 2
    assert_same(wide, numpy.matmul(a, a, out=numpy.zeros((7, 7))))
    assert_same(own, a @ a)


@pytest.mark.parametrize(
    ("given", "dtype"), [("i1", "i4"), ("u2", int), ("i8", "i2"), ("u8", "i1")]
)
def test_matmul_takes_a_dtype(given, dtype):
    a = full_range(numpy.random.default_rng(4), (7, 7), given)
    check(TINY, "matmul", a, a, dtype=dtype)


def test_lists_and_keywords():
    with connect() as device:
        assert_same(np.dot(b=[[1, 2], [3, 4]], a=(5, 6)), numpy.array([23, 34]))
        assert np.convolve(v=[1, 2, 3], a=range(3), mode="same").tolist() == [1, 4, 7]
    assert [call.on for call in device.calls] == ["array"] * 2
