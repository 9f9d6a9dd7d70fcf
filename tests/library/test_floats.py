"""Floats go to the array only with a tolerance, which the result then meets."""

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import winoforge.numpy as np
from tests.library.arrays import assert_same, connect

SHAPES = {"dot": ((9, 30), (30, 7)), "matmul": ((2, 1, 5, 20), (3, 20, 4))}
SHAPES |= {"correlate": ((60,), (45,)), "convolve": ((11,), (70,))}
KINDS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "positive": lambda rng, shape: rng.random(shape) + 100,
    "spiky": lambda rng, shape: rng.standard_cauchy(shape) ** 3,
    # Each value but one lies just short of half a step of one limb, so the errors all add up.
    "worst": lambda rng, shape: numpy.where(rng.random(shape) < 0.03, 32767, 100.49),
}


def error_of(name, got, a, b):
    exact = getattr(numpy, name)(a.astype(numpy.longdouble), b.astype(numpy.longdouble))
    return abs(got - exact).max() / abs(exact).max()


@settings(max_examples=120)
@given(
    st.sampled_from(list(SHAPES)),
    st.tuples(*[st.sampled_from(list(KINDS))] * 2),
    st.sampled_from(["f4", "f8", "f8"]),
    st.floats(1, 13),
    st.integers(0, 1 << 30),
)
def test_what_the_array_gives_is_within_the_tolerance(name, kinds, dtype, digits, seed):
    rng = numpy.random.default_rng(seed)
    a, b = (
        (KINDS[kind](rng, shape) * 10.0 ** rng.integers(-6, 6)).astype(dtype)
        for kind, shape in zip(kinds, SHAPES[name], strict=True)
    )
    with connect(tolerance=10**-digits) as device:
        got = getattr(np, name)(a, b)
    expected = getattr(numpy, name)(a, b)
    assert (got.dtype, got.shape) == (expected.dtype, expected.shape)
    if device.calls[0].on == "array":
        assert error_of(name, got, a, b) <= 10**-digits
    else:
        assert digits > 6 or "spiky" in kinds
        assert_same(got, expected)


@pytest.mark.parametrize(("tolerance", "products"), [(1e-2, 1), (1e-6, 4), (1e-11, 9), (1e-15, 0)])
def test_a_finer_tolerance_takes_more_limbs(tolerance, products):
    a, b = numpy.random.default_rng(0).normal(size=(2, 20, 20))
    with connect(tolerance=tolerance) as device:
        assert error_of("dot", np.dot(a, b), a, b) <= tolerance
    assert device.calls[0].products == products


def test_integers_beside_floats_and_halves_keep_numpys_type():
    a = numpy.random.default_rng(1).normal(size=(8, 8))
    for left, right in [(a.astype("f4"), (a * 9).astype("i1")), (a.astype("f2"), a.astype("f2"))]:
        with connect(tolerance=1e-2) as device:
            got = np.matmul(left, right)
        assert (device.calls[0].on, got.dtype) == ("array", (left @ right).dtype)
        assert error_of("matmul", got, left, right) <= 1e-2


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("a", "b", "tolerance", "reason"),
    [
        ([1.5, 2.0], [3, 4], None, "floats need a tolerance"),
        (numpy.ones(2, "u8"), numpy.ones(2, "i1"), None, "floats need a tolerance"),
        ([1.0, numpy.nan], [3, 4], 0.1, "NaN or an infinity"),
        ([1.0, 2.0], [-numpy.inf, 4], 0.1, "NaN or an infinity"),
        ([0.0, 0.0], [3, 4], 0.1, "all zeros"),
        ([1e-200, 1e-200], [1e-120, 0], 0.1, "ends of the range"),
        (numpy.full(2, 1e20, "f4"), numpy.full(2, 1e20, "f4"), 0.1, "might overflow float32"),
        (numpy.full(2, 1e-23, "f4"), numpy.full(2, 1e-22, "f4"), 0.1, "not sure to meet"),
        ([1e18, 1.0, -1e18], [1, 1, 1], 0.1, "not sure to meet"),
        ([1j, 2], [3, 4], 0.1, "no complex128"),
    ],
)
def test_other_floats_are_numpys(a, b, tolerance, reason):
    with connect(tolerance=tolerance) as device:
        assert_same(np.dot(a, b), numpy.dot(a, b))
    assert device.calls[0].on == "cpu" and reason in device.calls[0].reason
    assert device.cycles == 0
