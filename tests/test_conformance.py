"""Every listed op through Keras, the float and integer references, and each kernel of both engines.

The layers are the ops' own `examples`, so an op or a kernel is tested here by being listed.
"""

from functools import cache

import numpy as np
import pytest

from tests.hls.amd import AMD_HEADERS
from tests.hls.layers import check, simulator, written
from tests.network.compare import assert_close, assert_float_matches
from tests.networks import designs, random_arrays, samples
from tests.quantize.cases import conv
from tests.rtl.rack import Rack
from tests.search.networks import with_random_weights
from winoforge.config.hardware import HardwareSettings
from winoforge.config.quantize import QuantizeSettings
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.engines import cxx
from winoforge.engines.headers import stream_output
from winoforge.engines.hls_files import copied_files
from winoforge.errors import WinoforgeError
from winoforge.ir.integer import Format
from winoforge.ir.node import INPUT
from winoforge.kernels import table
from winoforge.kernels.table import KERNELS
from winoforge.network.check import check_network
from winoforge.network.graph import Network
from winoforge.network.lower import lower, lower_structure
from winoforge.ops.table import OPS
from winoforge.pipeline.options import possible_kernels
from winoforge.pipeline.planner import make_plan
from winoforge.quantize.calibration import calibrate
from winoforge.quantize.convert import convert
from winoforge.quantize.equalize import equalize
from winoforge.quantize.reference import quantize_input, run_network, to_scores
from winoforge.quantize.widths import widths_for
from winoforge.resources import HLS_SRC
from winoforge.runner.job import local_job
from winoforge.train.keras_model import to_keras

KINDS = {kind.key(): kind for kind in OPS.values()}
WIDEST = 24  # multipliers or lanes, to keep the builds short


def networks(kind, example):
    """The layer behind a convolution, into which it may fold, and also by itself if it can be."""
    before = {**conv(example.shape[2]), "name": "before", "inputs": (INPUT,)}
    for first in ([before], [before] * kind.joins):
        source = first[0]["name"] if first else INPUT
        inputs = (source, INPUT) if kind.joins else (source,)
        layer = kind(name="dut", inputs=inputs, **example.options)
        network = Network(input_shape=example.shape, layers=(*first, layer))
        check_network(network)
        try:
            lower_structure(network)
        except WinoforgeError:  # it needs no node, so by itself the network computes nothing
            continue
        yield with_random_weights(network)
        if kind.joins:
            return


@pytest.fixture(scope="module")
def quantized(tmp_path_factory):
    """By op: each network, its inputs, and its integer forms at 8 and 16 bits."""

    @cache
    def of(op):
        found = []
        for example in KINDS[op].examples():
            x = np.random.default_rng(0).normal(0, 2, (32, *example.shape)).astype(np.float32)
            folder, raw = (
                tmp_path_factory.mktemp("data"),
                Preprocessing(example.shape, "float32", 1.0),
            )
            data = Dataset.create(folder, ["a", "b"], raw)
            data.add("train", x, np.arange(len(x)) % 2)
            for trained in networks(KINDS[op], example):
                lowered = lower(trained)
                seen = equalize(calibrate(lowered, data.split("train"), len(x), None))
                settings = (QuantizeSettings(bits=n) for n in (8, 16))
                widths = (widths_for(lowered.nodes, each) for each in settings)
                found.append((trained, x, [convert(seen, each) for each in widths]))
        return found

    return of


@pytest.mark.parametrize("op", KINDS)
def test_both_references_agree_with_keras(op, quantized):
    assert quantized(op), "the op supplies no example"
    for trained, x, integer in quantized(op):
        expected = np.asarray(to_keras(trained.network, trained.weights)(x))
        assert_float_matches(trained, x, expected)
        narrow, wide = (
            to_scores(fixed.graph, run_network(fixed, quantize_input(fixed.graph, x)))
            for fixed in integer
        )
        assert_close(wide, expected, 0.002)
        # At 8 bits a few outliers are clipped on purpose, so the error is judged as a whole.
        assert np.linalg.norm(narrow - expected) < 0.08 * np.linalg.norm(expected)


def size(design):
    return max(design.kernel.multipliers, *design.input_lanes, design.output_lanes)


@pytest.fixture(scope="module")
def cases(quantized):
    """By kernel, designs with their arrays: the widest at 8 bits, and the narrowest at 16."""
    found = {name: {} for name in KERNELS}
    for fixed, pick in (
        pair
        for op in KINDS
        for *_, both in quantized(op)
        for pair in zip(both, (max, min), strict=True)
    ):
        *before, layer = fixed.graph.layers

        def add(layer, name, fused=False, fixed=fixed, pick=pick):
            fitting = [each for each in designs(layer, name, fused) if size(each) <= WIDEST]
            design = pick(fitting, key=lambda each: (size(each), -each.cycles))
            found[name][design.kernel] = (design, fixed.arrays.get(layer.name, {}))
            return design

        if layer.name == "dut" and (len(layer.inputs) > 1 or not before):
            for name in possible_kernels(layer):
                add(layer, name)
            if layer.weight_bits == 8:  # some kernels build only narrow layers
                narrow = layer.model_copy(
                    update={"input_formats": (Format(bits=4, zero_point=-3),), "weight_bits": 4}
                )
                for name in set(possible_kernels(narrow)) - set(possible_kernels(layer)):
                    design = add(narrow, name)
                    arrays = random_arrays(narrow, np.random.default_rng(0))
                    found[name][design.kernel] = (design, arrays)
        for producer in before:
            for name in possible_kernels(producer):
                if KERNELS[name].fuses(producer, layer):
                    rest = add(producer, name, fused=True).kernel.fused_reader(layer)
                    found[rest.name][rest] = (rest.design("dut"), {})
    return {name: list(each.values()) for name, each in found.items()}


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_rtl_equals_the_reference(kernel, cases, tmp_path):
    assert cases[kernel], "no op supplies an example that this kernel builds"
    rack, rng = Rack(tmp_path, *zip(*cases[kernel], strict=True)), np.random.default_rng(0)
    for index, (design, arrays) in enumerate(cases[kernel]):
        inputs = [samples((n,), design.layer.input_format, rng) for n in design.input_values]
        expected = stream_output(design, arrays, inputs).reshape(len(inputs[0]), -1)
        np.testing.assert_array_equal(
            rack.run(index, inputs, "stalls").outputs, expected, repr(design)
        )


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_cpp_equals_the_reference(kernel, cases, tmp_path):
    assert cases[kernel], "no op supplies an example that this kernel builds"
    job = local_job(tmp_path)
    built = written(job, *zip(*cases[kernel], strict=True))
    program = simulator(job)
    for design, arrays in built:
        check(program, design, arrays)


def test_every_kernel_also_runs_on_amds_own_types(cases, tmp_path, monkeypatch):
    monkeypatch.setattr(cxx, "TYPES", AMD_HEADERS)
    monkeypatch.setattr(cxx, "FLAGS", (*cxx.FLAGS, "-O0"))
    job = local_job(tmp_path)
    built = written(job, *zip(*(each[0] for each in cases.values()), strict=True))
    program = simulator(job)
    for design, arrays in built:
        check(program, design, arrays)


@pytest.mark.parametrize("kernel", KERNELS)
def test_a_kernel_lists_as_a_setting_each_zero_point_and_limit_that_it_uses(kernel, cases):
    for design, _ in cases[kernel]:
        layer = design.layer.untrained().model_copy(update={"loadable": False})
        forms = [*layer.input_formats, layer.output_format]
        changes = [{"low": -1}, {"high": 1}]
        for place, form in enumerate(forms):
            *given, made = (
                *forms[:place],
                Format(bits=form.bits, zero_point=1),
                *forms[place + 1 :],
            )
            changes.append({"input_formats": tuple(given), "output_format": made})
        plain = design.model_copy(update={"layer": layer}).kernel
        for change in changes:
            other = design.model_copy(update={"layer": layer.model_copy(update=change)}).kernel
            used = other.rtl(design) != plain.rtl(design)
            assert used == (other.settings() != plain.settings()), change


def test_every_header_is_some_kernel_s_and_each_takes_only_its_own(cases):
    used = {}
    for name, [(design, _), *_] in cases.items():
        assert KERNELS[name].name == name
        used[name] = {file.name for file in copied_files(design.kernel.hls(design).header, False)}
    assert set().union(*used.values()) == {file.name for file in HLS_SRC.glob("*.*")}
    assert [name for name in used if "wf_transforms.h" in used[name]] == [
        name for name in KERNELS if name.startswith(("winograd", "split"))
    ]
    assert used["add"] == {"wf_add.h", "wf_common.h", "wf_load.h", "wf_ports.h", "run_hls.tcl"}


def test_an_op_that_no_kernel_builds_is_refused_by_name(quantized, monkeypatch):
    monkeypatch.delitem(table._LISTED, "add")
    layers = quantized("add")[0][2][0].graph.layers
    with pytest.raises(WinoforgeError, match="layer 'dut': no kernel builds this add layer"):
        make_plan(layers, HardwareSettings(), [])
