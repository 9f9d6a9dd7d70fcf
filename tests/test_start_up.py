"""A `doit` with nothing to do spends most of its time on imports, so it may have no heavy one."""

import re

from tests.runner.project import Project

HEAVY = (
    *("tensorflow", "keras", "onnx", "h5py", "scipy", "matplotlib", "PIL", "jinja2", "apycula"),
    *("dask", "distributed", "pandas", "serial", "psutil", "wasmtime"),
    *("winoforge.pipeline.planner", "winoforge.network.lower", "winoforge.quantize"),
    *("winoforge.data.scan", "winoforge.frontends.builder", "winoforge.report.page"),
)
MODEL = "{input: [28, 28, 1], layers: [{op: global_avg_pool}, {op: dense, units: classes}]}"
PROJECT = """\
dataset: {source: builtin:mnist5k}
model: tiny.yaml
train: {epochs: 1}
boards: [kcu116, ulx3s, tangnano20k, zedboard, arty-a7-100t]
"""


def heavy_imports(project, *arguments):
    """Those of doit's own process."""
    usual = project.environment
    project.environment = usual | {"PYTHONPROFILEIMPORTTIME": "1"}
    run = project.command(*arguments)
    project.environment = usual
    assert run.status == 0, run.text
    imported = re.findall(r"^import time:.*\| +(\S+)$", run.text, re.MULTILINE)
    return set(HEAVY).intersection(imported)


def test_only_a_changed_project_is_checked_and_planned_to_declare_its_tasks(tmp_path):
    project = Project(tmp_path, tmp_path / "cache")
    project.write("dodo.py", "from winoforge.tasks.dodo import *\n")
    project.write("tiny.yaml", MODEL)
    project.write("project.yaml", PROJECT)
    assert "winoforge.pipeline.planner" in heavy_imports(project, "list")
    assert heavy_imports(project, "list") == set()
