import json
import re
import subprocess

import docx
import matplotlib.pyplot as plt
import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image

import analysis
import sim
from analysis import figures
from analysis.figures.charts import report_charts
from analysis.figures.style import ONE_COLUMN, TWO_COLUMNS, png
from analysis.report.paper import write_latex
from analysis.report.tables.paper_tables import for_print, paper_tables
from analysis.report.words.numbers import number, p_value
from tests.helpers import WORKED, counts_log, program, refusal

NASTY = {"red": "=1+1 <b>$x^$", "blue": r"[a_b%] \input{x} & ~#♥"}


@pytest.fixture
def nasty(luiss):
    return analysis.compare(luiss.replace({"group": NASTY}).assign(participant="=" + luiss["participant"]))


def test_other_formats_and_one_column_come_on_request(luiss, tmp_path, print_figures):
    result = analysis.anova(luiss, "moves", ["group"])
    folder = result.save(tmp_path, figure_formats=["svg", "eps", "tiff"], one_column=True) / "figures" / "one-column"
    assert {path.suffix for path in folder.iterdir()} == {".png", ".pdf", ".svg", ".eps", ".tiff"}
    assert "synthetic data" in (folder / "main.svg").read_text("utf-8")
    for place, width in ((folder, ONE_COLUMN), (folder.parent, TWO_COLUMNS)):
        with Image.open(place / "main.png") as image:
            assert image.width == round(300 * width)


def test_the_full_output_keeps_text_as_text(nasty, tmp_path, print_figures, monkeypatch):
    monkeypatch.setattr("analysis.figures.chart.DPI", 50)
    out = nasty.save(tmp_path)
    page = (out / "report.html").read_text("utf-8")
    assert "<b>" not in page
    assert "=1+1 &lt;b&gt;$x^$" in page
    assert not re.search(r'(src|srcset|href)="(?!data:|#)|@import|url\(', page)
    body = page.split("<body>")[1]
    assert body.index("synthetic") < body.index("<h1>") < body.index("pass rate") < body.index("<figure>")

    book = openpyxl.load_workbook(out / "paper" / "tables.xlsx")
    assert {cell.data_type for sheet in book for row in sheet for cell in row} <= {"s", "n", "b"}
    assert [cell.value for cell in book["participants"][2][:2]] == ["P01", NASTY["red"]]
    assert book["tests"]["G2"].value == pytest.approx(nasty.tests["estimate"][0], rel=1e-14)
    assert (out / "participants.csv").read_text("utf-8").splitlines()[1].startswith("'=red-001,'=1+1")
    assert docx.Document(out / "paper" / "results.docx").tables[0].cell(1, 1).text == NASTY["red"]

    for name in (
        "main",
        "moves",
        "pass_rate",
        "violation_rate",
        "learning",
        "routes",
        "lock_in",
        "passes",
        "violations",
        "mistakes",
    ):
        with Image.open(out / "figures" / f"{name}.png") as image:
            assert image.width == round(50 * TWO_COLUMNS)
        assert b"/FontFile2" in (out / "figures" / f"{name}.pdf").read_bytes()
    assert len(list((out / "figures").iterdir())) == 22

    (out / "mine.txt").write_text("kept")
    nasty.save(out, tables_only=True)
    assert not (out / "report.html").exists()  # it would describe an earlier run
    assert (out / "mine.txt").exists()


def test_latex_compiles(nasty, tmp_path):
    write_latex(map(for_print, paper_tables(nasty).values()), tmp_path / "tables.tex")
    done = subprocess.run(
        [program("pdflatex"), "-halt-on-error", "-no-shell-escape", "tables.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout[-1500:]
    assert r"\toprule" in (tmp_path / "tables.tex").read_text()


def test_files_are_unrounded_and_repeatable(result, tmp_path):
    one, other = (result.save(tmp_path / name, tables_only=True) for name in "ab")
    assert {path.name: path.read_bytes() for path in one.iterdir()} == {
        path.name: path.read_bytes() for path in other.iterdir()
    }
    tests = pd.read_csv(
        one / "tests.csv", converters=dict.fromkeys(["estimate", "p"], lambda text: float(text or "nan"))
    )
    np.testing.assert_array_equal(tests[["estimate", "p"]], result.tests[["estimate", "p"]])
    summary = json.loads((one / "results.json").read_text("utf-8"))
    assert (summary["synthetic"], summary["seed"], summary["tests"][0]["p"]) == (True, 1, result.tests["p"][0])
    assert "nan" not in (one / "tests.csv").read_text("utf-8").lower().split(",")


def test_an_input_is_never_overwritten(tmp_path):
    (path := tmp_path / "hands.csv").write_bytes(WORKED.read_bytes())
    assert "is an input" in refusal(analysis.compare(path).save, tmp_path, tables_only=True)
    assert [own.name for own in tmp_path.iterdir()] == ["hands.csv"]
    assert path.read_bytes() == WORKED.read_bytes()


def test_sentences():
    result = analysis.compare(counts_log(red=[7, 8, 9, 10, 11], blue=[1, 2, 3, 4, 5]), seed=5, bounds={"moves": 2})
    assert result.answers[0].startswith("Red needed more moves than blue.")
    assert "t(8) = 6.00, p < .001" in result.apa[1]
    assert result.apa[1].startswith("As a check")
    assert "±2.00 for moves per hand" in result.methods
    assert "seed 5" in result.methods
    assert "synthetic" not in (result.methods + repr(result) + result._repr_html_()).lower()


def test_not_significant_is_never_no_difference(result):
    text = " ".join([*result.answers, *result.apa, result.methods, *map(repr, result.questions.values())])
    assert "do not establish" in text
    assert not re.search(r"no difference|not differ|\bnan\b", text, re.IGNORECASE)


def test_rounding_never_misleads():
    assert [p_value(p) for p in (0.04996, 0.05, 0.0004, 1.0)] == [".04996", ".050", "< .001", "> .999"]
    assert [number(x) for x in (0.0004, -0.0, -1.239)] == ["0.0004", "0.00", "−1.24"]


def test_the_difference_plot_shows_the_numbers(result):
    ax, row = figures.difference(result, "moves"), result.tests.iloc[0]
    red, blue = (points for points in ax.collections if type(points).__name__ == "PathCollection")
    people = result.participants.groupby("group")["moves"]
    assert red.get_offsets()[:, 1].tolist() == sorted(people.get_group("red"))
    assert len(red.get_paths()[0]) != len(blue.get_paths()[0])  # their shapes differ
    assert ax.lines[0].get_ydata() - people.mean()["blue"] == pytest.approx([row["ci_low"], row["ci_high"]])


def test_the_learning_curve_shows_the_means(result):
    red = figures.learning_curve(result, block=1).lines[0]
    assert red.get_ydata() == pytest.approx(
        result.hands.query("group == 'red' and solved").groupby("hand")["moves"].mean().to_numpy()
    )


@pytest.mark.parametrize(
    "name", ["difference", "learning_curve", "violation_kinds", "pass_quality", "route_use", "first_switch", "mistake"]
)
def test_plots_draw_on_the_axes_given(result, name):
    ax = plt.figure().subplots()
    assert getattr(figures, name)(result, ax=ax) is ax
    assert ax.has_data()


def test_the_strip_tells_the_hand():
    texts = [text.get_text() for text in figures.hand_strip(analysis.load(WORKED), "021", 2).texts]
    assert [text for text in texts if len(text) > 2] == [
        "1. DownColor\na best move",
        "Target\nrefused",
        "2. DownNumber\na best move",
        "3. DownColor\na best move",
        "4. Target\na best move",
        "Solved",
    ]


@pytest.mark.parametrize(
    "log",
    [
        lambda: counts_log(a=[3], b=[3], c=[3, 4]),
        lambda: analysis.load(WORKED).drop(columns="deal"),
        lambda: analysis.load(WORKED).query("step == 1 and hand == 1"),
        lambda: sim.simulate("luiss", 2, player="optimal"),
        lambda: sim.simulate("patterns", 2, player="random"),
        lambda: sim.simulate(sim.load_design("patterns").changed({"seating": "mixed"}), 3),
    ],
)
def test_poor_and_degenerate_logs_are_drawn_and_worded(log):
    result = analysis.compare(log())
    for chart in report_charts(result).values():
        assert png(chart.draw(TWO_COLUMNS), 30).startswith(b"\x89PNG")
    text = " ".join(
        [repr(result), result._repr_html_(), result.methods, *result.apa, *map(repr, result.questions.values())]
    )
    assert not re.search(r"\b(nan|inf|None)\b", text)
