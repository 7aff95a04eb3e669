"""A chart's files, which come from one recorded drawing, against matplotlib's own drawing of each format."""

import subprocess
from unittest import mock

import matplotlib as mpl
import numpy as np
import pytest
import seaborn
from matplotlib.patches import Circle
from matplotlib.patheffects import withStroke
from PIL import Image
from scipy.ndimage import maximum_filter

import analysis
from analysis.figures import chart
from analysis.figures.charts import report_charts
from analysis.figures.style import ONE_COLUMN, JournalFigure
from tests.helpers import program


def clipped(ax):
    ax.scatter([0, 0.5, 1], [0, 0.5, 1], [3000, 300, 3000], ["r", "g", "b"]).set_clip_path(
        Circle((0.5, 0.5), 0.5, transform=ax.transAxes)
    )
    ax.plot([-1, 2], [2, -1], "k--o")
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="two\nlines", ylabel="$x^2$")


def by_matplotlib(figure, path, dpi):
    figure.savefig(path, dpi=dpi)


@pytest.fixture(scope="module")
def charts(luiss):
    found = report_charts(analysis.compare(luiss))
    return found | {"clipped": chart.Chart("", [clipped]), "board": chart.Chart("", found["mistakes"].panels[:1])}


def save_both_ways(drawn, folder):
    drawn.save(folder / "ours", "figure", [ONE_COLUMN])
    with mock.patch.multiple(chart, DrawnOnce=JournalFigure, save_png=by_matplotlib):
        drawn.save(folder / "theirs", "figure", [ONE_COLUMN])
    return [folder / way / "one-column" / "figure" for way in ("ours", "theirs")]


def assert_alike(*paths):
    """Each pixel of either picture has its like nearby in the other. Text is placed a pixel or two apart."""
    first, second = (255 - np.asarray(Image.open(path).convert("RGBA"), int) for path in paths)
    assert first.shape == second.shape
    assert first[..., :3].max() > 200
    for one, other in ((first, second), (second, first)):
        assert (one - maximum_filter(other, (7, 7, 1)) > 128).sum() == 0


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("moves", {}),
        ("learning", {}),
        ("board", {}),
        ("clipped", {}),
        ("passes", dict(seaborn.axes_style("darkgrid"))),
        ("passes", {"savefig.transparent": True, "svg.fonttype": "none", "figure.dpi": 150}),
        ("passes", {"savefig.bbox": "tight"}),
        ("passes", {"path.effects": [withStroke(linewidth=2, foreground="y")]}),
    ],
)
def test_each_file_is_what_matplotlib_would_draw(charts, name, settings, tmp_path):
    with mpl.rc_context(settings):
        ours, theirs = save_both_ways(charts[name], tmp_path)
    if name != "clipped":  # whose outline gets a name by its address
        assert ours.with_suffix(".svg").read_text() == theirs.with_suffix(".svg").read_text()
    assert_alike(ours.with_suffix(".png"), theirs.with_suffix(".png"))
    assert Image.open(ours.with_suffix(".png")).info["dpi"] == pytest.approx((300, 300), abs=0.01)
    for path in (ours, theirs):
        command = [program("pdftoppm"), "-png", "-singlefile", "-r", "300", f"{path}.pdf", f"{path}-pdf"]
        subprocess.run(command, check=True)
    assert_alike(f"{ours}-pdf.png", f"{theirs}-pdf.png")
