"""A tiny built project. Each task runs as tasks/ declares it, but here and with no engine."""

import importlib
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from tests.networks import int_network, stack
from winoforge.config.board import load_board
from winoforge.config.project import Project
from winoforge.data.preprocess import Preprocessing
from winoforge.data.store import Dataset
from winoforge.pipeline.identifiers import layer_ids
from winoforge.runner.job import local_job
from winoforge.tasks.context import Context

BOARDS = ("kcu116", "pynq-z2", "ulx3s")
CLASSES = ("cat", "d<o>g [b]", "été")
SHAPE = (5, 7, 3)  # 105 bytes, which fill no whole number of words


def tiny_network(seed=1, bits=8, outputs=3):
    layers = stack(
        SHAPE,
        ("conv", "conv", {"filters": 2, "kernel": (3, 3), "padding": "same"}),
        ("dense", "dense", {"filters": outputs, "output_bits": 16}),
        bits=bits,
    )
    return int_network(layers, seed)


def write_project(root, network, classes=CLASSES):
    """Leaves the build as `quantize` would."""
    shape = network.graph.input_shape
    dataset = Dataset.create(
        root / "build/data", classes, Preprocessing(shape, mean=(0.5,), std=(0.5,))
    )
    dataset.add("test", np.random.default_rng(0).integers(0, 256, (4, *shape)), np.zeros(4))
    network.save(root / "build/quantized.npz")


def declared_steps(root, network, boards=BOARDS, **hardware):
    project = Project(
        dataset={"source": "unused"}, model="unused", boards=list(boards), hardware=hardware
    )
    ids = tuple(layer_ids(layer.name for layer in network.graph.layers).values())
    context = Context(
        root=root,
        project=project,
        boards=tuple(load_board(root, name) for name in boards),
        outline=SimpleNamespace(
            layer_ids=ids, op_modules=list, node_ops=(), architecture="pipeline"
        ),
    )
    groups = ("quantize", "plan", "rtl", "hls", "shell", "host", "ip")
    modules = (importlib.import_module(f"winoforge.tasks.{group}") for group in groups)
    return {step.name: step for module in modules for step in module.steps(context)}


def run_steps(root, steps, *tasks):
    """A task such as "rtl" stands for all of its kind."""
    for task in tasks:
        chosen = [step for name, step in steps.items() if task in (name, name.split(":")[0])]
        assert chosen, task
        for step in chosen:
            made = {
                role: path
                for role, path in step.optional_inputs.items()
                if Path(root, path).exists()
            }
            module, function = step.run.split(":")
            job = local_job(root, step.params, {**step.inputs, **made})
            getattr(importlib.import_module(module), function)(job)
