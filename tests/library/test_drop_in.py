"""The module is NumPy wherever the array has no part."""

import inspect
import pickle

import numpy
import pytest

import winoforge.numpy as np
from tests.library.arrays import assert_same, connect

ROUTED = {"dot", "matmul", "correlate", "convolve"}
M, V = numpy.arange(6).reshape(2, 3), numpy.arange(3)
READ_ONLY = numpy.broadcast_to(numpy.zeros(2, int), (2,))


def test_every_other_name_is_numpys_own():
    everything = {}
    exec("from winoforge.numpy import *", everything)
    assert set(everything) - {"__builtins__"} == {*numpy.__all__, "acf", "connect"}
    for name in set(numpy.__all__) - ROUTED:
        assert getattr(np, name) is getattr(numpy, name) is everything[name], name
    assert set(dir(numpy)) <= set(dir(np))
    with pytest.raises(AttributeError, match="has no attribute 'dott'"):
        np.dott  # noqa: B018


def test_the_functions_keep_their_text_and_attributes():
    assert np.matmul.signature == numpy.matmul.signature
    assert inspect.signature(np.convolve) == inspect.signature(numpy.convolve)
    assert np.dot.__doc__ == numpy.dot.__doc__
    assert pickle.loads(pickle.dumps(np.dot)) is np.dot


def test_calls_go_to_the_newest_open_device_or_the_cpu():
    with connect() as outer:
        with connect() as inner:
            np.dot(V, V)
        np.dot(V, V), np.dot(V, V)
    assert np.dot(V, V) == 5
    assert (len(inner.calls), len(outer.calls)) == (1, 2)


@pytest.mark.parametrize(
    ("name", "arguments", "options", "reason"),
    [
        ("dot", (M[:0], V), {}, "empty"),
        ("matmul", (M[:, :0], M.T[:0]), {}, "empty"),
        ("dot", (M, 3), {}, "no int"),
        ("dot", (M, numpy.array(3)), {}, "scalar"),
        ("convolve", (V, 2), {}, "no int"),
        ("dot", (M > 1, V > 0), {}, "no bool"),
        ("dot", (M.astype(object), V), {}, "no object"),
        ("dot", ([2**70], [3]), {}, "no object"),
        ("correlate", (V.astype(numpy.clongdouble), V), {}, "no complex"),
        ("dot", (M.view(numpy.matrix), M.T), {}, "no matrix"),
        ("dot", (numpy.ma.masked_equal(M, 1), V), {}, "no MaskedArray"),
        ("matmul", (M, M.T), {"order": "F"}, "`order`"),
        ("matmul", (M, V), {"out": (numpy.zeros(2, int),)}, "`out`"),
    ],
)
def test_what_the_array_cannot_do_goes_to_numpy(name, arguments, options, reason):
    with connect() as device:
        got = getattr(np, name)(*arguments, **options)
    assert_same(got, getattr(numpy, name)(*arguments, **options))
    assert device.calls[0].on == "cpu" and reason in device.calls[0].reason


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("dot", (M, M), {}),
        ("dot", (M,), {}),
        ("dot", (M, V), {"mode": "full"}),
        ("dot", ([[1], [2, 3]], V), {}),
        ("dot", (["a"], [1]), {}),
        ("dot", (M, V), {"out": numpy.zeros(2, "i4")}),
        ("dot", (M, V), {"out": numpy.zeros(4, int)[::2]}),
        ("dot", (M, V), {"out": READ_ONLY}),
        ("dot", (M, V), {"out": [0, 0]}),
        ("matmul", (M, M), {}),
        ("matmul", (M, 2), {}),
        ("matmul", (), {"a": M, "b": V}),
        ("matmul", (numpy.ones((2, 3, 3), int), numpy.ones((4, 3, 3), int)), {}),
        ("matmul", (M, V), {"out": numpy.zeros(3, int)}),
        ("matmul", (M, V), {"out": numpy.zeros(2, "u8")}),
        ("matmul", (M, V), {"out": READ_ONLY}),
        ("matmul", (M, V), {"dtype": "u4"}),
        ("matmul", (M, V), {"dtype": ">i4"}),
        ("matmul", (M, V), {"dtype": "nothing"}),
        ("correlate", (M, V), {}),
        ("correlate", (V[:0], V), {}),
        ("correlate", (V, V, "Full"), {}),
        ("correlate", (V, V, 3), {}),
        ("correlate", (V, V, None), {}),
        ("convolve", (V, M), {}),
        ("convolve", (V, []), {}),
        ("convolve", (V, V), {"out": V}),
    ],
)
def test_a_bad_call_raises_what_numpy_raises(name, arguments, options):
    with pytest.raises((TypeError, ValueError)) as expected:
        getattr(numpy, name)(*arguments, **options)
    with connect() as device, pytest.raises(expected.type) as got:
        getattr(np, name)(*arguments, **options)
    assert str(got.value) == str(expected.value)
    assert got.value.__context__ is None or expected.value.__context__
    assert device.cycles == 0
