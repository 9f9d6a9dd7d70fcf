"""Where a call runs, and what happens when the board fails."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy
import pytest

import winoforge.numpy as np
from tests.library.arrays import PYNQ, TINY, Untimed, assert_same, connect, full_range
from winoforge import WinoforgeError
from winoforge.runtime.library import costs
from winoforge.runtime.library.offloader import Offloader

A = full_range(numpy.random.default_rng(0), (200, 200), numpy.int16)


@pytest.fixture
def host(monkeypatch):
    """A host of known speeds, so that no test depends on a clock."""

    def set_speeds(integer=1e-9, instruction=1e-6):
        rates = lambda _, name, dtype: 2e-11 if dtype.kind == "f" else integer  # noqa: E731
        monkeypatch.setattr(costs.Host, "mac_seconds", rates)
        monkeypatch.setattr(costs.Host, "copy_seconds", 1e-9)
        monkeypatch.setattr(costs.Host, "instruction_seconds", instruction)

    set_speeds()
    return set_speeds


def place(*operands, machine=PYNQ, **options):
    with connect(machine, "auto", **options) as device:
        np.dot(*operands)
    return device.calls[0]


def test_auto_sends_only_what_the_array_does_faster(host):
    assert place(A, A).on == "array"
    assert place(A, A).reason.endswith(" against about 8 ms")
    assert place(A[:9, :9], A[:9, :9]).reason.startswith("the CPU is faster")
    assert place(A, A[0]).on == "cpu"  # each value travels for one multiplication
    assert place(A / 3, A / 3, tolerance=0.1).on == "cpu"


def test_auto_counts_the_link_and_the_limbs(host):
    assert place(A, A, machine=replace(PYNQ, link_bytes_per_second=3e5)).on == "cpu"
    wide = full_range(numpy.random.default_rng(0), A.shape, numpy.int64)
    assert [place(x, x).on for x in (wide >> 48, wide)] == ["array", "cpu"]


def test_a_program_is_compiled_once_repeated_calls_would_have_paid_for_it(host):
    host(instruction=2e-4)
    with connect(PYNQ, "auto") as device:
        for _ in range(12):
            np.dot(A, A)
    places = [call.on for call in device.calls]
    assert places == sorted(places, reverse=True) and set(places) == {"cpu", "array"}
    assert "for a new program" in device.calls[0].reason


@pytest.mark.parametrize("name", ["dot", "matmul", "correlate", "convolve", "acf"])
def test_auto_measures_this_host_and_keeps_tiny_calls(name):
    with connect(PYNQ, "auto") as device:
        getattr(np, name)([1, 2, 3], 1 if name == "acf" else [4, 5, 6])
    assert device.calls[0].reason.startswith("the CPU is faster")


class Failing(Untimed):
    def run(self, work):
        yield from super().run([next(iter(work))])
        raise WinoforgeError("board: the array has stood still.")


def refuse():
    raise WinoforgeError("board: is not there.")


def test_a_fault_is_an_error_and_leaves_out_alone():
    out = numpy.zeros((5, 5), numpy.int16)
    with connect(array=Failing(TINY)), pytest.raises(WinoforgeError, match="stood still"):
        np.dot(A[:5, :5], A[:5, :5], out=out)
    assert not out.any()
    with pytest.raises(WinoforgeError, match="is not there"):
        Offloader("board", TINY, refuse)


def test_with_a_fallback_it_warns_once_and_goes_on_with_the_cpu():
    array, a = Failing(TINY), A[:5, :5]
    with connect(array=array, fallback=True) as device, pytest.warns(RuntimeWarning) as warned:
        assert_same(np.dot(a, a), a @ a), assert_same(np.dot(a, a), a @ a)
        assert array.closed
    assert [(each.filename, "stood still" in str(each.message)) for each in warned] == [
        (__file__, True)
    ]
    assert [(call.on, call.reason[:16]) for call in device.calls] == [
        ("cpu", "the board failed")
    ] * 2

    with pytest.warns(RuntimeWarning, match="Running on the CPU, not on board. board: is not"):
        device = Offloader("board", TINY, refuse, "always", fallback=True)
    with device:
        assert_same(np.dot(a, a), a @ a)


def test_threads_share_the_device():
    parts = [A[:size, :size] for size in range(3, 11)]
    with connect() as device, ThreadPoolExecutor(4) as pool:
        for got, part in zip(pool.map(np.dot, parts, parts), parts, strict=True):
            assert_same(got, part @ part)
    assert [call.cycles for call in device.calls] == [1] * device.cycles == [1] * 8


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_leaves_the_device_to_its_parent():
    with connect(array=Failing(TINY)), multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(np.dot, ([1, 2], [3, 4])) == 11


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"offload": "never"}, "offload is 'never'. It must be 'auto' or 'always'"),
        ({"tolerance": 0}, "must lie between 0 and 1"),
        ({"tolerance": float("nan")}, "must lie between 0 and 1"),
        ({"tolerance": "1e-3"}, "must lie between 0 and 1"),
        ({"timeout": -1}, "seconds above 0"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(WinoforgeError, match=message):
        np.connect("build", **options)
