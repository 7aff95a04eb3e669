import shutil

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import analysis
from tests.helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_from_top_to_bottom(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells), "commit notebooks without their outputs"
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path / "notebooks"}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    drawing = [cell for cell in notebook.cells if cell.cell_type == "code" and "figures." in cell.source]
    assert drawing
    for cell in drawing:
        assert any("image/png" in output.get("data", {}) for output in cell.outputs), cell.source
    assert not [output.text for output in outputs if output.get("name") == "stderr" and "Warning" in output.text]


@pytest.mark.parametrize("path", sorted((ROOT / "data" / "examples").glob("*.csv")), ids=lambda path: path.name)
def test_example_logs_are_clean_and_say_synthetic(path):
    table = pd.read_csv(path) if path.name.endswith(".people.csv") else analysis.load(path)
    assert set(table["source"]) == {"synthetic"}
