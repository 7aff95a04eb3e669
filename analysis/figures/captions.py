"""A figure brings its own caption, which is made from what it really shows."""

from collections.abc import Iterable
from string import ascii_lowercase

from matplotlib.axes import Axes

_MARK = "Caption: "  # matplotlib gives some axes a label of its own


def captioned(ax: Axes, *sentences: str) -> Axes:
    """Keep the caption with the axes. Empty sentences are left out."""
    ax.set_label(_MARK + " ".join(filter(None, sentences)))
    return ax


def caption(drawn: Axes | Iterable[Axes]) -> str:
    """Say what a figure of ours shows.

    Parameters
    ----------
    drawn : Axes or list of Axes
        What a function of `analysis.figures` returns.

    Returns
    -------
    str
        Its caption. Several panels are told apart by letters. It is empty for a figure that needs no caption.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> analysis.figures.caption(analysis.figures.difference(result, "moves"))
    'Each point is one participant, ...'
    """
    panels = [drawn] if isinstance(drawn, Axes) else list(drawn)
    letters_by_text: dict[str, list[str]] = {}
    for letter, ax in zip(ascii_lowercase, panels):
        label = str(ax.get_label())
        if label.startswith(_MARK):
            letters_by_text.setdefault(label.removeprefix(_MARK), []).append(letter)
    if len(letters_by_text) == 1:
        return next(iter(letters_by_text))
    return " ".join(f"({', '.join(letters)}) {text}" for text, letters in letters_by_text.items())
