"""Run the notebooks. `python -m tests.notebooks` stores their outputs anew."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from tests.helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"


def workplace(folder):
    shutil.copytree(ROOT / "data", folder / "data")
    (folder / "notebooks").mkdir()
    return folder / "notebooks"


def is_progress(output):
    text = output.get("text", "")
    return text.startswith("\r") or (
        output.get("name") == "stderr" and all(line.endswith("…") for line in text.splitlines())
    )


def executed(path, folder):
    """With outputs that can be read without a kernel, and without the lines that only showed progress."""
    notebook, resources = nbformat.read(path, 4), {"metadata": {"path": workplace(folder)}}
    client = NotebookClient(notebook, timeout=600, resources=resources, record_timing=False, store_widget_state=False)
    client.execute(env={name: value for name, value in os.environ.items() if name != "MPLBACKEND"})
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        cell.outputs = [output for output in cell.outputs if not is_progress(output)]
        for output in cell.outputs:
            output.get("data", {}).pop(WIDGET, None)
    return notebook


if __name__ == "__main__":
    for path in [Path(name) for name in sys.argv[1:]] or NOTEBOOKS:
        with tempfile.TemporaryDirectory() as scratch:
            nbformat.write(executed(path, Path(scratch)), path)
        print(f"Renewed {path.name}")
