"""A measure that the user defines."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd

from analysis.comparing.study.own_measures import OfActions
from sim.support.errors import InputError, quoted, require_choice


@dataclass(frozen=True)
class Measure:
    """A measure of your own, for `compare`: a ratio of columns, or a function of a participant's hands.

    Parameters
    ----------
    name : str
        Letters, digits and underscores. It names the column in the tables.
    function : callable, optional
        Gets one participant's compared hands, with the columns of `hands`, and returns a number or NaN.
    rows : {"hands", "actions"}
        With ``actions``, the function gets the single actions of those hands, with the columns of `actions`.
    numerator, denominator : str or list of str, optional
        Columns of `hands`, or columns of the log with one number for each hand. Several are added. The measure is
        the sum of the numerator over the sum of the denominator, or over the number of hands if there is none.
        Unfinished hands count, and hands that lack a value do not. ``rt_ms`` and our other numbers for each action,
        such as ``after_violation``, are first added up over the hand.
    pattern : str, optional
        Moves with spaces between them, where ``*`` is any one move and ``...`` any number: ``"up up * target"``. The
        measure is the share of solved hands whose sequence of moves contains it.
    label : str, optional
        For sentences, tables and figures.
    kind : {"other", "count", "share"}
        For a ratio. ``count`` adds a Poisson GEE, and ``share`` a binomial one and shows percent.

    Examples
    --------
    >>> peeking = analysis.Measure("peek_rate", numerator="peeks", denominator="moves")
    >>> longest = analysis.Measure("longest_hand", lambda hands: hands["moves"].max())
    >>> result = analysis.compare(sim.simulate("luiss", 6), [peeking, longest], primary=["peek_rate"])
    >>> result.verdicts[["question", "measure"]].head(2).to_numpy().tolist()
    [['primary', 'peek_rate'], ['secondary', 'longest_hand']]
    """

    name: str
    function: Callable[[pd.DataFrame], Any] | None = None
    _: KW_ONLY
    numerator: str | Sequence[str] | None = None
    denominator: str | Sequence[str] | None = None
    pattern: str | None = None
    label: str | None = None
    kind: str = "other"
    rows: str = "hands"

    def __post_init__(self) -> None:
        forms = [form for form in (self.function, self.numerator, self.pattern) if form is not None]
        if len(forms) != 1 or not (self.numerator or self.pattern or callable(self.function)):
            raise InputError(
                f"The measure {quoted(self.name)} needs either a function or numerator=COLUMN or pattern=."
            )
        require_choice("kind of rows", self.rows, ("hands", "actions"))
        if self.rows == "actions" and self.function is None:
            raise InputError(f'The measure {quoted(self.name)} has no function, so leave out rows="actions".')


def as_settings(**lists: Any) -> tuple[dict[str, Any], dict[str, Callable[[pd.DataFrame], Any]]]:
    """Turn lists that mix names and `Measure`s into what a plan holds.

    Returns the same lists with names only, together with ``define``; and by name, the measures that are functions.
    """
    settings: dict[str, Any] = {}
    own: dict[str, Measure] = {}
    for key, given in lists.items():
        items = [given] if isinstance(given, Measure) else given
        if not pd.api.types.is_list_like(items):  # None, a single name, or a fault that the plan will report
            settings[key] = given
            continue
        settings[key] = []
        for item in items:
            if isinstance(item, Measure):
                if own.setdefault(item.name, item) != item:
                    raise InputError(f"Two measures are named {quoted(item.name)}. Rename one.")
                settings[key].append(item.name)
            else:
                settings[key].append(item)
    settings["define"] = {name: _definition(measure) for name, measure in own.items()}
    functions = {}
    for name, measure in own.items():
        if measure.function:
            functions[name] = OfActions(measure.function) if measure.rows == "actions" else measure.function
    return settings, functions


def _definition(measure: Measure) -> dict[str, Any]:
    given = {key: getattr(measure, key) for key in ("numerator", "denominator", "pattern", "label", "kind")}
    return {key: value for key, value in given.items() if value is not None} | {"in_python": bool(measure.function)}
