"""Load, check and score logs."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from analysis.loading.audit.account import AuditData
from analysis.loading.columns.suggestion import offer_of_a_mapping
from analysis.loading.columns.table import UnmatchedColumns
from analysis.loading.options import MappingSource, Options, gather_options
from analysis.loading.provenance import marked_log, read_clean, read_or_recall
from analysis.loading.sources.files import Source
from analysis.report.words.audit import audit_json, audit_text
from sim.support.errors import InputError
from sim.support.text_type import independent


class Audit(AuditData):
    """How a log was read, and what became of every row. `check` returns one.

    Attributes
    ----------
    ok : bool
        No contradiction was found.
    files, rows : DataFrame
        Each file's format and columns; and how many of its rows were used, or skipped and why.
    problems : DataFrame
        Every contradiction, with its file, line, value, mend and cause.
    unfinished : DataFrame
        Participants, hands and unfinished hands by group.
    warnings : list of str
        What was assumed or looks doubtful: the first few of each cause.
    all_warnings : DataFrame
        All of them.

    Examples
    --------
    >>> analysis.check(sim.simulate("null", 2)).ok
    True
    """

    def to_dict(self) -> dict[str, Any]:
        """The audit as plain data."""
        return audit_json(self)

    def __repr__(self) -> str:
        return audit_text(self)

    def _repr_html_(self) -> str:
        from analysis.report.html import fragment

        return fragment("audit", audit=self)


def load(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
    first: str | None = None,
    missing: Sequence[str | float] | None = None,
    real: Sequence[float] | None = None,
    encoding: str | None = None,
    times_from: str | None = None,
    people: Source | None = None,
    skip_bad_hands: bool = False,
) -> pd.DataFrame:
    """Read a move log, replay it under the rules, and return it in the standard form.

    Parameters
    ----------
    source : path, DataFrame or list
        A file, a folder, a DataFrame, or a list of these. docs/reference/log-formats.md lists the formats.
    columns : dict, optional
        Our column names, each with the file's name for it: ``{"group": "Trattamento"}``.
    mapping : path or dict, optional
        A mapping file (TOML), or a dictionary with the same keys.
    first : {"color", "number"}, optional
        The place that moved first, if the log does not say.
    missing : list, optional
        Codes that stand for a missing value, such as ``[999, -99]``.
    real : list, optional
        Values that look like such a code, and are real.
    encoding : str, optional
        Of text files that are neither UTF-8 nor Western Windows, such as ``"cp1250"``.
    times_from : {"action", "deal", "start"}, optional
        What the log's times count from: the previous action, the deal, or the start of the session. We ask for it
        only if the times look cumulative.
    people : path or DataFrame, optional
        A table with a row for each participant, such as a questionnaire. Its columns are joined to the log, and a
        warning names who is missing on either side.
    skip_bad_hands : bool
        Go on without a few hands that contradict the rules, instead of raising `InputError`.

    Returns
    -------
    DataFrame
        A row for each attempted action; or for each hand, if the log has only counts.

    Examples
    --------
    >>> _ = sim.save(sim.simulate("null", 2).rename(columns={"group": "Arm B"}), "moves.csv")
    >>> log = analysis.load("moves.csv", columns={"group": "Arm B"})
    >>> log["group"].unique().tolist()
    ['red', 'blue']
    """
    given = {"missing": missing, "real": real, "encoding": encoding, "times_from": times_from}
    options = _options(mapping, first, columns=columns, skip_bad_hands=skip_bad_hands, **given)
    return marked_log(read_clean(source, options, people))


def check(
    source: Source,
    *,
    columns: Mapping[str, str] | None = None,
    mapping: MappingSource = None,
    first: str | None = None,
    missing: Sequence[str | float] | None = None,
    real: Sequence[float] | None = None,
    encoding: str | None = None,
    times_from: str | None = None,
    people: Source | None = None,
) -> Audit:
    """Say how a log is read and what becomes of every row. Contradictions are listed, not raised.

    Parameters
    ----------
    source : path, DataFrame or list
        A file, a folder, a DataFrame, or a list of these. docs/reference/log-formats.md lists the formats.
    columns : dict, optional
        Our column names, each with the file's name for it: ``{"group": "Trattamento"}``.
    mapping : path or dict, optional
        A mapping file (TOML), or a dictionary with the same keys.
    first : {"color", "number"}, optional
        The place that moved first, if the log does not say.
    missing : list, optional
        Codes that stand for a missing value, such as ``[999, -99]``.
    real : list, optional
        Values that look like such a code, and are real.
    encoding : str, optional
        Of text files that are neither UTF-8 nor Western Windows, such as ``"cp1250"``.
    times_from : {"action", "deal", "start"}, optional
        What the log's times count from: the previous action, the deal, or the start of the session. We ask for it
        only if the times look cumulative.
    people : path or DataFrame, optional
        A table with a row for each participant, such as a questionnaire. Its columns are joined to the log, and a
        warning names who is missing on either side.

    Returns
    -------
    Audit
        It shows itself in a notebook.

    Examples
    --------
    >>> log = sim.simulate("null", 2)
    >>> log.loc[3, "action"] = "upp"
    >>> analysis.check(log).problems[["line", "value", "problem"]]
       line value             problem
    0     3   upp  not a valid action
    """
    options = _options(
        mapping, first, columns=columns, missing=missing, real=real, encoding=encoding, times_from=times_from
    )
    try:
        return Audit(**vars(read_or_recall(source, options, people).audit))
    except UnmatchedColumns as error:
        raise InputError(f"{error}\n\n{offer_of_a_mapping(error)}") from None


def hands(log: Source) -> pd.DataFrame:
    """Score every hand of a log.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.

    Returns
    -------
    DataFrame
        A row for each participant (or pair) and hand, as in hands.csv.

    Examples
    --------
    >>> hands = analysis.hands(sim.simulate("null", 2, player="optimal"))
    >>> len(hands), float(hands["regret"].max())
    (168, 0.0)
    """
    return independent(read_clean(log).hands)


def actions(log: Source) -> pd.DataFrame:
    """Return the log with what the replay knows of each action.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.

    Returns
    -------
    DataFrame
        The log, with the ``board``, the cards that were ``known``, the ``best`` moves, and the ``violation``
        and ``regret``. It also has columns for models of actions, such as ``after_violation`` and ``moves_left``.
        data/codebook.md lists them all.

    Examples
    --------
    >>> actions = analysis.actions(sim.simulate("null", 2))
    >>> wasted = actions.query("action == 'pass' and regret > 0")
    """
    return independent(read_clean(log).recorded_actions)


def _options(mapping: MappingSource, first: str | None, **given: Any) -> Options:
    return gather_options(mapping, rules={"first": first} if first else None, **given)
