"""`acf` against its definition in exact fractions. test_r.py compares it with R itself."""

from fractions import Fraction
from itertools import product

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import winoforge.numpy as np
from tests.library.arrays import CRAMPED, INTEGERS, PYNQ, TINY, connect
from tests.library.test_integers import operands


def covariances(signal, lags, demean=True):
    length, series = signal.shape
    x = [[Fraction(value) for value in own] for own in signal.T.tolist()]
    means = [sum(own) / length if demean else 0 for own in x]
    x = [[value - mean for value in own] for own, mean in zip(x, means, strict=True)]
    result = numpy.empty((min(lags, length - 1) + 1, series, series))
    for lag, i, j in product(*map(range, result.shape)):
        result[lag, i, j] = sum(a * b for a, b in zip(x[i][lag:], x[j], strict=False)) / length
    return result


def scales(exact):
    deviations = numpy.sqrt(numpy.diagonal(exact[0]))
    return numpy.outer(deviations, deviations)


@settings(max_examples=60)
@given(
    st.data(),
    st.sampled_from([TINY, CRAMPED, PYNQ]),
    st.sampled_from([*INTEGERS, bool]),
    st.tuples(st.integers(2, 70), st.integers(1, 3)),
    st.integers(0, 8) | st.integers(0, 80),
    st.booleans(),
)
def test_integers_on_the_cpu_and_on_the_array(data, machine, dtype, shape, lags, demean):
    signal = data.draw(operands(shape, dtype))
    exact = covariances(signal, lags, demean)

    def both():
        types = ("covariance", "correlation")
        return [np.acf(signal, lags, type=kind, demean=demean) for kind in types]

    with connect(machine) as device:
        there = both()
    assert [call.on for call in device.calls] == ["array"] * 2
    for covariance, correlation in (there, both()):
        assert (abs(covariance - exact) <= 1e-13 * scales(exact)).all()
        with numpy.errstate(invalid="ignore"):  # a constant series has no correlation, as in R
            expected = exact / scales(exact)
        numpy.testing.assert_allclose(correlation, expected, rtol=0, atol=1e-13, strict=True)


def test_many_lags_on_the_cpu_are_as_right_as_few():
    signal = numpy.random.default_rng(0).integers(0, 9, (128, 2))
    exact = covariances(signal, 127)
    numpy.testing.assert_allclose(np.acf(signal, 127, type="covariance"), exact, atol=1e-13)


def test_a_small_signal_on_a_large_mean_takes_one_limb():
    small = numpy.random.default_rng(1).integers(0, 9, 50)
    with connect() as device:
        got = np.acf(small + 2**62, 5)
    assert (got.shape, device.calls[0].products) == ((6,), 1)
    exact = covariances(small[:, None], 5)[:, 0, 0]
    numpy.testing.assert_allclose(got, exact / exact[0], atol=1e-15)


@pytest.mark.parametrize("tolerance", [1e-2, 1e-6, 1e-10])
def test_floats_meet_the_tolerance_in_each_series(tolerance):
    signal = numpy.random.default_rng(2).normal(size=(60, 2)).cumsum(axis=0) * [1e-9, 1e9]
    with connect(tolerance=tolerance) as device:
        got = np.acf(signal, 9)
    exact = covariances(signal, 9)
    assert device.calls[0].on == "array"
    assert abs(got - exact / scales(exact)).max() <= tolerance


def test_nan_stays_on_the_cpu_and_spreads():
    with connect(tolerance=0.1) as device:
        assert numpy.isnan(np.acf([1, numpy.nan, 3], 1)).all()
    assert device.calls[0].on == "cpu"


@pytest.mark.parametrize(
    ("signal", "options", "error", "message"),
    [
        ([1, 2], {"lags": -1}, ValueError, "lags must be at least 0"),
        ([1, 2], {"lags": 1.5}, TypeError, "cannot be interpreted as an integer"),
        ([1, 2], {"type": "partial"}, ValueError, "type must be 'correlation' or 'covariance'"),
        ([], {}, ValueError, r"its shape is \(0,\)"),
        ([[[1]]], {}, ValueError, r"its shape is \(1, 1, 1\)"),
        ([1j, 2], {}, TypeError, "real numbers, not of complex128"),
        (numpy.ma.masked_equal([1, 2], 1), {}, ValueError, "masked values"),
    ],
)
def test_a_bad_call_is_refused(signal, options, error, message):
    with connect(), pytest.raises(error, match=message):
        np.acf(signal, **options)
