"""A chart's files, which come from one recorded drawing, against matplotlib's own drawing of each anew."""

import subprocess
from functools import partial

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
from analysis.figures.style import ONE_COLUMN, name_ticks, styled, unhinted
from tests.helpers import program


def clipped(ax):
    ax.scatter([0, 0.5, 1], [0, 0.5, 1], [3000, 300, 3000], ["r", "g", "b"]).set_clip_path(
        Circle((0.5, 0.5), 0.5, transform=ax.transAxes)
    )
    ax.plot([-1, 2], [2, -1], "k--o")
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="two\nlines", ylabel="$x^2$")


def with_colour_bar(ax):
    ax.figure.colorbar(ax.scatter([0, 1], [0, 1], c=[0, 1]), ax=ax)


@pytest.fixture(scope="module")
def charts(luiss):
    found = report_charts(analysis.compare(luiss))
    names = partial(name_ticks, names=[["unpaid_at_home"], ["paid", "in the lab"]])
    return found | {
        "clipped": chart.Chart("", [clipped]),
        "boards": chart.Chart("", found["mistakes"].panels[:2], 2),
        "colour bar": chart.Chart("", [with_colour_bar]),
        "image": chart.Chart("", [lambda ax: ax.imshow([[0, 1], [1, 0]])]),
        "names upright when wide": chart.Chart("", [names] * 4, 4, 1.5),
        "names upright when narrow": chart.Chart("", [partial(name_ticks, names=[["unpaid_at_home"]] * 5)]),
    }


def save_both_ways(drawn, folder):
    """At the second width, for which we lay out the first one's panels again."""
    drawn.save(folder, "ours")
    figure, folder = drawn.draw(ONE_COLUMN), folder / "one-column"
    with styled(), unhinted():
        figure.get_layout_engine().execute(figure)
        figure.set_layout_engine(None)
        for kind, metadata in (("svg", {"Date": None}), ("pdf", None), ("png", None)):
            figure.savefig(folder / f"theirs.{kind}", dpi=300, metadata=metadata)
    return folder / "ours", folder / "theirs"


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
        ("boards", {}),
        ("colour bar", {}),
        ("image", {}),
        ("names upright when wide", {}),
        ("names upright when narrow", {}),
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
