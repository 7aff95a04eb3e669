"""Find a font for letters that the chosen one lacks, and a smaller one for text that needs few."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib as mpl
from fontTools import subset
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

_DEFAULT_FONT = Path(mpl.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
_COMMON_LETTERS = frozenset([*map(chr, range(32, 256)), *"\n−–—’…♥♣≤≥"])


def _lacking(path: str, letters: frozenset[str]) -> frozenset[str]:
    try:
        font = font_manager.get_font(path)
    except (OSError, RuntimeError):
        return letters
    return frozenset(letter for letter in letters if not font.get_char_index(ord(letter)))


@cache
def _families_for(letters: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Installed families that have the `letters`, and the letters that none has."""
    families: list[str] = []
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: (entry.style != "normal", entry.name)):
        is_placeholder = entry.name.replace(" ", "").startswith("LastResort")  # it has a box for every letter
        if letters and not is_placeholder and (left := _lacking(entry.fname, letters)) != letters:
            families, letters = [*families, entry.name], left
    return families, letters


def supply_glyphs(ax: Axes) -> None:
    legend = ax.get_legend()
    texts: list[Text] = [ax.xaxis.label, ax.yaxis.label, *ax.texts, *(legend.get_texts() if legend else [])]
    texts += [tick.label1 for axis in (ax.xaxis, ax.yaxis) for tick in axis.majorTicks]
    for text in texts:
        if letters := frozenset(letter for letter in text.get_text() if not letter.isascii()):
            font = font_manager.findfont(text.get_fontproperties())
            families, unknown = _families_for(_lacking(font, letters))
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))
            if unknown:
                warnings.warn(
                    f"No installed font has the letters {''.join(sorted(unknown))!r}, so the figure shows boxes. "
                    "Install a font that has them, such as Noto Sans, or give other names with labels=.",
                    stacklevel=1,
                )


@contextmanager
def small_default_font() -> Iterator[Path]:
    """The default font with only the common letters.

    To embed a font in a PDF, matplotlib reads all of it, which for the whole font takes longer than drawing.
    """
    options = subset.Options(layout_features=[], legacy_kern=True, glyph_names=True, name_IDs=["*"])
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(text="".join(_COMMON_LETTERS))
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder, subset.load_font(_DEFAULT_FONT, options) as font:
        subsetter.subset(font)
        font.save(path := Path(folder, _DEFAULT_FONT.name))
        yield path


def use_where_it_fits(small_font: Path, figure: Figure) -> None:
    for text in figure.findobj(Text):
        properties = text.get_fontproperties()
        if _COMMON_LETTERS.issuperset(text.get_text()) and Path(font_manager.findfont(properties)) == _DEFAULT_FONT:
            text.set_fontproperties(properties)  # a copy: the first is now a key in matplotlib's cache
            text.get_fontproperties().set_file(small_font)
