"""Runs the example in a real kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

EXAMPLE = Path(__file__).parents[2] / "examples/keras_to_rtl.ipynb"
CHECKS = """
assert (results.cycles_basis, results.mismatches) == ("counted", {"sim": 0})
assert results.fixed_accuracy > 0.9
Project.create("twice", model, (x, y))
__import__("time").sleep(1.1)  # Keras writes the time into its file
Project.create("twice", model, (x, y))
"""


def test_the_example_goes_from_keras_to_simulated_rtl(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    notebook = nbformat.read(EXAMPLE, 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS))
    NotebookClient(notebook, timeout=1800).execute(cwd=tmp_path)
    _, plan, sweep, sim, predicted, _ = (c.outputs for c in notebook.cells if "outputs" in c)

    def drawn(outputs):
        return [output.data["text/html"] for output in outputs if "data" in output]

    progress, table = drawn(plan)
    assert "Tasks: 5 ran." in progress and "<progress>" not in progress
    assert "estimated, of the core" in table and "<td>conv</td>" in table
    assert drawn(sweep)[1].count("<svg") == 6
    assert "counted, of the core" in drawn(sim)[1]
    assert "Keras agrees on 8 of 8" in "".join(output.get("text", "") for output in predicted)
