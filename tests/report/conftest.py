"""A small project, taken as far as its plan by the real stages, from random weights."""

import json
import shutil

import pytest

from tests.search.networks import striped_dataset, with_random_weights
from tests.search.projects import SMALL, context, run_step, steps_of
from winoforge.flows.bitstream import Bitstream, Power
from winoforge.flows.open.model import Synthesis
from winoforge.pipeline.model import Plan
from winoforge.tasks.training import trained_folders
from winoforge.train.history import HISTORY, WEIGHTS, Epoch, History

CLASSES = ('<b>&"', "$x$ <script>document.title='ran'</script>")
DEFINITION = SMALL.replace("op: conv, filters: 12", "name: <i>late, op: conv, filters: 12")
SETTINGS = {
    "search": {"iterations": 2, "max_macs": 20_000},
    "quantize": {"max_accuracy_drop": 0.5},
    "boards": ["kcu116", "ulx3s"],
}


def planned_project(root, classes=CLASSES, **settings):
    project = context(root, DEFINITION, classes, **settings)
    striped_dataset(root / "build/data", classes)
    for index, folder in trained_folders(project).items():
        with_random_weights(project.outline.candidates[index].network).save(root / folder / WEIGHTS)
        epochs = [
            Epoch(loss=1 / n, accuracy=n / 4, validation_loss=1.2 / n, validation_accuracy=n / 5)
            for n in (1, 2, 3)
        ]
        history = History(epochs=epochs, kept_epoch=3, validation_accuracy=0.6)
        (root / folder / HISTORY).write_text(history.model_dump_json())
    for group, name in (("training", "search"), ("quantize", "quantize"), ("plan", "plan")):
        run_step(root, steps_of(group, project)[name])
    return project


def write_report(project, root=None):
    root = root or project.root
    run_step(root, steps_of("report", project)["report"])
    return root / "build/report.html"


@pytest.fixture(scope="package")
def planned(tmp_path_factory):
    """As on a machine with no hardware tool at all."""
    project = planned_project(tmp_path_factory.mktemp("planned"), **SETTINGS)
    write_report(project)
    return project


@pytest.fixture(scope="package")
def routed(planned, tmp_path_factory):
    """The build folder of a copy in which both simulations ran and both boards were routed."""
    root = tmp_path_factory.mktemp("routed")
    build = shutil.copytree(planned.root / "build", root / "build")
    layers = Plan.load(build / "plan.json").layers
    states = [{"id": layer.id, "busy": 60, "starved": 30, "blocked": 10} for layer in layers]
    run = {"images": 12, "mismatches": 0}
    timing = {"cycles_per_image": 2500, "latency_cycles": 7100, "layers": states}
    (build / "csim.json").write_text(json.dumps(run))
    (build / "sim.json").write_text(json.dumps(run | timing))
    for layer in layers:
        cells = Synthesis(family="ecp5", dsp=3, lut=1001, ff=500, bram=1)
        (build / "layers" / layer.id / "synth.json").write_text(cells.model_dump_json())
    power = Power(total_w=8, dynamic_w=7, static_w=1, junction_c=40, confidence="Low")
    for board, mhz, watts in (("ulx3s", 50, None), ("kcu116", 150, power)):
        (build / board).mkdir()
        used = {"dsp": 39, "lut": 9000, "ff": 7000, "bram": 12}
        result = Bitstream(clock_mhz=mhz, fmax_mhz=mhz + 11.5, power=watts, **used)
        result.save(build / board / "bitstream.json")
    write_report(planned, root)
    return build
