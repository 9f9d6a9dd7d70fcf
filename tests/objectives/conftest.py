"""Projects whose real steps run in the test's own process, which is much quicker than `doit`."""

import json
from types import SimpleNamespace

import pytest

from tests.search.projects import run_step, steps_of
from winoforge.config.load import load_project
from winoforge.data.scan import survey
from winoforge.objectives.table import OBJECTIVES
from winoforge.search import stage
from winoforge.search.outline import make_outline
from winoforge.tasks.context import Context


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Writes project.yaml, and runs these groups of steps."""
    monkeypatch.chdir(tmp_path)
    # TensorFlow takes its settings only once in a process.
    monkeypatch.setattr(stage, "start_tensorflow", lambda threads, device: None)

    def run(groups="data training quantize", **settings):
        usual = {"dataset": {"source": "data.npz"}, "hardware": {"multipliers": 16}}
        (tmp_path / "project.yaml").write_text(json.dumps(usual | settings))
        project = load_project(tmp_path)
        found = survey(tmp_path, project.dataset, OBJECTIVES[project.objective].by_class)
        context = Context(tmp_path, project, (), make_outline(tmp_path, project, (), found))
        steps = [step for group in groups.split() for step in steps_of(group, context).values()]
        jobs = [run_step(tmp_path, step) for step in steps]
        return SimpleNamespace(
            warnings=[text for job in jobs for text in job.warnings],
            read=lambda name: json.loads((tmp_path / "build" / name).read_bytes()),
            keys=json.loads((tmp_path / "build/data/samples.json").read_bytes()),
        )

    return run
