"""Small planned networks, taken through the C++ engine's tasks."""

from dataclasses import replace

import numpy as np

from tests.networks import samples
from winoforge.config.board import load_board
from winoforge.config.hardware import HardwareSettings
from winoforge.engines.csim import csim
from winoforge.engines.cxx import compile_layer
from winoforge.engines.headers import headers
from winoforge.kernels.design import save_layer
from winoforge.pipeline.planner import make_plan
from winoforge.pipeline.task import arrays_of
from winoforge.quantize.reference import run_network


def run(job, stage, params, **inputs):
    stage(replace(job, params=params, inputs={k: job.root / v for k, v in inputs.items()}))


def make_headers(job, design, arrays, cosim=False):
    folder = job.root / "build/layers" / design.id
    save_layer(folder / "layer.npz", design, arrays)
    run(job, headers, {"cosim": cosim}, layer=folder / "layer.npz")
    return folder / "hls"


def make_object(job, layer_id):
    run(job, compile_layer, {"id": layer_id}, sources=f"build/layers/{layer_id}/hls")
    return job.root / "build/layers" / layer_id / "csim.o"


def prepare(job, network, **hardware):
    """Makes all that `csim` reads."""
    graph = network.graph
    plan = make_plan(graph.layers, HardwareSettings(**hardware), [load_board(job.root, "kcu116")])
    network.save(job.output("build/quantized.npz"))
    job.output("build/plan.json").write_text(plan.model_dump_json())
    job.output("build/pipeline.json").write_text(plan.pipeline.model_dump_json())
    inputs = samples(graph.input_shape, graph.input_format, np.random.default_rng(0))
    np.savez(job.output("build/vectors.npz"), inputs=inputs, expected=run_network(network, inputs))
    for layer in plan.layers:
        make_headers(job, layer.design, arrays_of(layer.design, network))
        make_object(job, layer.id)
    return plan


def run_csim_task(job, plan):
    objects = {f"object:{layer.id}": f"build/layers/{layer.id}/csim.o" for layer in plan.layers}
    files = {"pipeline": "pipeline.json", "network": "quantized.npz", "vectors": "vectors.npz"}
    run(job, csim, {}, **{role: f"build/{name}" for role, name in files.items()}, **objects)
