"""Every colour of the figures, and how each group is drawn and named."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import is_color_like, to_hex

from analysis.groups import BLUE, RED
from sim.support.errors import InputError, match_label, quoted

INK, GREY, PALE = "#222222", "#777777", "#cccccc"
ACTIVE, HEARTS, COVERED, FAR_SIDE = "#1a9850", "#c62828", "#d9dde3", "#eef1f5"  # of cards
# In the order of the moves. The first groups have none of these colours, since both may stand in one figure.
MOVE_COLOURS = ("#56b4e9", "#cc79a7", "#f0e442", "#222222", "#cccccc")
_RED, _BLUE = "#e4492f", "#0b4596"
_OTHER_COLOURS = ("#1b7f5c", "#e69f00", "#6a3d9a", "#56b4e9", "#555555", "#cc79a7", "#8c510a", "#9aa500")
_OTHER_MARKERS = "^vPX<>ph*"  # a diamond is a difference
_DASHES = ("-", (0, (4, 1.5)), (0, (4, 1, 1, 1)), (0, (9, 2)))  # a dotted line is a perfect player

Palette = str | Sequence[Any] | Mapping[str, Any] | None
Order = Sequence[str] | None
Labels = Sequence[str] | Mapping[str, str] | None


class Look(NamedTuple):
    color: Any
    marker: str
    linestyle: Any
    name: str

    @property
    def line(self) -> dict[str, Any]:
        """For `Axes.plot`."""
        return {"color": self.color, "marker": self.marker, "linestyle": self.linestyle, "label": plain(self.name)}

    @property
    def points(self) -> dict[str, Any]:
        return self.line | {"linestyle": ""}


def plain(text: str) -> str:
    """A user's text, which matplotlib must not read as mathematics."""
    return text.replace("$", r"\$")


def looks(
    groups: Sequence[str], palette: Palette = None, order: Order = None, labels: Labels = None
) -> dict[str, Look]:
    """Groups differ in colour, lightness, shape and dash, so that grey print and colour-blind eyes lose nothing."""
    found, others = {}, 0
    for index, group in enumerate(groups):
        if group.casefold() in RED:
            found[group] = Look(_RED, "o", _DASHES[0], group)
        elif group.casefold() in BLUE:
            found[group] = Look(_BLUE, "s", _DASHES[1], group)
        else:
            colour, marker = _OTHER_COLOURS[others % len(_OTHER_COLOURS)], _OTHER_MARKERS[others % len(_OTHER_MARKERS)]
            found[group], others = Look(colour, marker, _DASHES[index % len(_DASHES)], group), others + 1
    shown = [match_label("group", str(group), groups, "figure") for group in order] if order else list(groups)
    colours, names = (
        _by_group("palette", _colours(palette, len(shown)), shown, groups),
        _by_group("labels", labels, shown, groups),
    )
    for colour in (colour for colour in colours.values() if not is_color_like(colour)):
        raise InputError(
            f"The palette has {quoted(colour)}, which is no colour. Give a name, or a code such as #1b7f5c."
        )
    return {
        group: found[group]._replace(
            color=to_hex(colours.get(group, found[group].color)), name=str(names.get(group, group))
        )
        for group in shown
    }


def _colours(palette: Palette, count: int) -> Any:
    if not isinstance(palette, str):
        return palette
    import seaborn as sns

    try:
        colours = sns.color_palette(palette, count)
        if not any(np.ptp(colour) for colour in colours):  # the lightest of some greys would hardly show
            colours = sns.color_palette(palette, count + 1)[1:]
        return list(map(to_hex, colours))
    except ValueError:
        raise InputError(
            f"The palette {quoted(palette)} is not one of seaborn's. Try 'colorblind' or 'Greys'."
        ) from None


def _by_group(what: str, given: Any, shown: list[str], groups: Sequence[str]) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {match_label("group", str(group), groups, "figure"): value for group, value in given.items()}
    if given is not None and (isinstance(given, str) or len(given) < len(shown)):
        raise InputError(f"{what}= needs one entry for each of {', '.join(shown)}, or a dictionary by group.")
    return dict(zip(shown, () if given is None else given))
