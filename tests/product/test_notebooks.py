import re
from functools import partialmethod

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from matplotlib.text import Text

import analysis
import sim
from analysis.api.result import Result
from tests.helpers import CLEAN, ROOT, design
from tests.notebooks import NOTEBOOKS, executed, started_kernel, stored_cells, workplace

NUMBER = r"\d+\.\d+"


def outputs_of(cells):
    return [output for cell in cells for output in cell.get("outputs", [])]


def text_of(cells):
    texts = [output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs_of(cells)]
    return " ".join(re.sub(r"\d+\.\d+\.\d+", "VERSION", " ".join(map("".join, texts))).split())


def code_of(path):
    return ["".join(cell["source"]) for cell in stored_cells(path) if cell["cell_type"] == "code"]


@pytest.fixture(scope="module")
def kernel():
    """One for all notebooks, so that the libraries are imported once. Only text is compared, so pictures are drafts."""
    with started_kernel("--InlineBackend.print_figure_kwargs={'bbox_inches': None, 'dpi': 30}") as manager:
        yield manager


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs_and_its_stored_text_is_fresh(path, tmp_path, kernel):
    stored, fresh = text_of(stored_cells(path)), text_of(executed(path, tmp_path, kernel).cells)
    assert re.sub(NUMBER, "#", stored) == re.sub(NUMBER, "#", fresh), "renew them with: make notebooks"
    # Another processor may round a last digit the other way.
    numbers = [list(map(float, re.findall(NUMBER, text))) for text in (stored, fresh)]
    assert numbers[0] == pytest.approx(numbers[1], rel=0.01, abs=0.002), "renew them with: make notebooks"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_reads_well_without_being_run(path):
    cells = stored_cells(path)
    assert re.match(r"# .*\?\n", cells[0]["source"][0])
    assert re.match(r"[A-Z]+ = ", cells[1]["source"][0])
    for cell in (cell for cell in cells if cell["cell_type"] == "code"):
        if re.search(r"(figures|widgets|sns)\.\w+\(", code := "".join(cell["source"])):
            assert any("image/png" in output.get("data", {}) for output in cell["outputs"]), code
    assert not [output for output in outputs_of(cells) if output.get("name") == "stderr"]
    assert not re.search(r"/(tmp|home|root|work|Users)/", text_of(cells))
    assert all((path.parent / link).exists() for link in re.findall(r"\]\((\S+\.ipynb)\)", path.read_text("utf-8")))


def test_the_notebooks_are_small():
    assert sum(path.stat().st_size for path in NOTEBOOKS) < 6_000_000


def three_groups(folder):
    phases = [{"name": "training", "hands": 3, "deals": "favour_422"}, {"name": "test", "hands": 4}]
    sim.save(
        sim.simulate(design(groups={"a": {}, "b": {}, "c": {}}, phases=phases, participants=3)), folder / "log.csv"
    )
    return {"LOG": folder / "log.csv"}


def one_group_with_own_codes(folder):
    log = sim.simulate(design(groups={"a": {}})).replace({"action": {"pass": "P"}}).rename(columns={"group": "Braccio"})
    log.to_csv(folder / "log.csv", index=False)
    return {
        "LOG": folder / "log.csv",
        "READING": {"columns": {"group": "Braccio"}, "mapping": {"actions": {"P": "pass"}}},
    }


def counts_only(folder):
    return {"LOG": CLEAN}


def pairs(folder):
    phases = [{"name": "training", "hands": 3, "deals": "favour_422"}, {"name": "test", "hands": 4}]
    sim.save(sim.simulate(design(players=2, phases=phases), 6), folder / "log.csv")
    return {"LOG": folder / "log.csv", "FORMULA": "moves ~ hand + (1 | pair)", "PREDICTORS": "hand + (1 | pair)"}


def shapes_for(path):
    """A notebook that plans a study reads no log, so only its groups differ."""
    of_groups = [three_groups, one_group_with_own_codes]
    return of_groups if "DESIGN = " in path.read_text("utf-8") else [*of_groups, counts_only, pairs]


@pytest.mark.parametrize(
    ("path", "shape"),
    [(path, shape) for path in NOTEBOOKS if "patterns" not in path.name for shape in shapes_for(path)],
    ids=lambda value: getattr(value, "stem", None),
)
def test_other_logs_need_only_other_settings(path, shape, tmp_path, monkeypatch, rough_fits, few_large_cohorts):
    monkeypatch.chdir(workplace(tmp_path))
    monkeypatch.setattr(plt, "show", lambda: None)
    monkeypatch.setattr(Result, "save", partialmethod(Result.save, tables_only=True))
    settings, *steps = code_of(path)
    names = {"display": repr}
    exec(settings, names)
    names |= {
        "READING": {},
        "SIZES": [4],
        "STUDIES": 2,
        "ASSUMED": {},
        "BY": None,
        "BETWEEN": ["group"],
        "CONTRASTS": {},
    }
    names |= {"FORMULA": "moves ~ hand + (1 | participant)", "PREDICTORS": "hand + (1 | participant)"} | shape(tmp_path)
    if shape is one_group_with_own_codes:
        names |= {"BETWEEN": [], "WITHIN": ["hand"]}
    if "DESIGN" in names:
        names["DESIGN"] = design(groups={group: {} for group in ("abc" if shape is three_groups else "ba")})
    if "FIRST_LOOK" in names:
        hypothesis = {"measure": "moves", "groups": ["a", "b"], "higher": "b"}
        names |= {"FIRST_LOOK": 2, "PLAN": {"looks": [2, 4], "hypotheses": {"H": hypothesis}}}
    for step in steps:
        exec(step, names)
    drawn = [text.get_text() for number in plt.get_fignums() for text in plt.figure(number).findobj(Text)]
    assert drawn or names.get("fit", True) is None or (shape is counts_only and path.name.startswith(("05", "12")))
    assert not [text for text in drawn if "cannot" in text]


@pytest.mark.parametrize("groups", ["a", "abc"])
def test_other_logs_of_patterns_need_only_other_settings(groups, tmp_path, monkeypatch):
    monkeypatch.chdir(workplace(tmp_path))
    study = {"game": "patterns", "participants": 4, "groups": {group: {} for group in groups}}
    sim.save(sim.simulate(study), tmp_path / "log.csv")
    (path,) = (path for path in NOTEBOOKS if "patterns" in path.name)
    settings, *steps = code_of(path)
    exec(settings, names := {"display": repr})
    names["LOG"] = tmp_path / "log.csv"
    for step in steps:
        exec(step.replace("participants=500", "participants=10"), names)
    assert list(names["result"].groups) == list(groups)


def test_a_refusal_in_a_notebook_is_its_message_alone():
    from IPython.core.interactiveshell import InteractiveShell

    shell, shown = InteractiveShell(), []
    shell._showtraceback = lambda kind, error, lines: shown.extend(lines)
    shell.run_cell("import analysis; analysis.load('absent.csv')")
    assert len(shown) == 1
    assert shown[0].startswith("InputError: absent.csv")


@pytest.mark.parametrize("path", sorted((ROOT / "data" / "examples").glob("*.csv")), ids=lambda path: path.name)
def test_example_logs_are_clean_and_say_synthetic(path):
    columns = {"group": "Colore"} if "lab-export" in path.name else {}
    table = pd.read_csv(path) if path.name.endswith(".people.csv") else analysis.load(path, columns=columns)
    assert set(table["source"]) == {"synthetic"}
