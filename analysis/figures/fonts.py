"""Find a font for letters that the chosen one lacks."""

import warnings
from functools import cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.text import Text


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
