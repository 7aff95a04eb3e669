"""Run the notebooks. `python -m tests.notebooks` stores their outputs anew."""

import json
import os
import shutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from jupyter_client import KernelManager

from tests.helpers import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
WIDGET = "application/vnd.jupyter.widget-view+json"
# Nothing that another notebook named in the same kernel is left. The files that it saves are thrown away, so a
# report's figures are left blank.
AFRESH = """import gc, os
from analysis.figures.chart import Chart
from tests.blank_figures import save_blank
gc.set_threshold(100_000)
Chart.save = save_blank
os.chdir({folder!r})
%reset -f"""


def stored_cells(path):
    return json.loads(path.read_text("utf-8"))["cells"]


def workplace(folder):
    shutil.copytree(ROOT / "data", folder / "data")
    (folder / "notebooks").mkdir()
    return folder / "notebooks"


def is_progress(output):
    text = output.get("text", "")
    return text.startswith("\r") or (
        output.get("name") == "stderr" and all(line.endswith("…") for line in text.splitlines())
    )


@contextmanager
def started_kernel(*options):
    manager = KernelManager()
    environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
    manager.start_kernel(cwd=ROOT, env=environment, extra_arguments=list(options))
    try:
        yield manager
    finally:
        manager.shutdown_kernel(now=True)


def executed(path, folder, kernel):
    """With outputs that can be read without a kernel, and without the lines that only showed progress."""
    import nbformat  # it takes seconds to import, which only the worker that runs notebooks need spend
    from nbclient import NotebookClient

    notebook = nbformat.read(path, 4)
    client = NotebookClient(notebook, kernel, timeout=600, record_timing=False, store_widget_state=False)
    notebook.cells.insert(0, nbformat.v4.new_code_cell(AFRESH.format(folder=str(workplace(folder)))))
    try:
        client.execute()
    finally:
        client.kc.stop_channels()
    del notebook.cells[0]
    notebook.metadata = {"kernelspec": notebook.metadata.kernelspec, "language_info": {"name": "python"}}
    for count, cell in enumerate((cell for cell in notebook.cells if cell.cell_type == "code"), 1):
        cell.execution_count = count
        cell.outputs = [output for output in cell.outputs if not is_progress(output)]
        for output in cell.outputs:
            output.get("data", {}).pop(WIDGET, None)
            if "execution_count" in output:
                output.execution_count = count
    return notebook


if __name__ == "__main__":
    import nbformat

    for path in [Path(name) for name in sys.argv[1:]] or NOTEBOOKS:
        with tempfile.TemporaryDirectory() as scratch, started_kernel() as kernel:
            nbformat.write(executed(path, Path(scratch), kernel), path)
        print(f"Renewed {path.name}")
