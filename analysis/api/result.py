"""The one kind of result: verdicts, tables and warnings, which show and save themselves."""

import os
from collections.abc import Sequence
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Self

import pandas as pd

from analysis.api.logs import Audit
from analysis.api.shown import Shown
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.comparing.people.reliability import reliability_of
from analysis.comparing.study.looks import looks_of
from analysis.comparing.study.plan import gather_plan
from analysis.games.findings import Findings
from analysis.report import console
from analysis.report.html import fragment
from analysis.report.result_files import save_result
from analysis.report.saving import Wanted
from analysis.report.words import apa, methods, wording


class Question(Shown, QuestionData):
    """One of a game's own, exploratory questions, from `Result.questions`.

    Attributes
    ----------
    title, explanation : str
        The question, and how it is measured or why this log cannot answer it.
    values, tests, verdicts : DataFrame
        Each participant's measures, their permutation tests, and this question's rows of `Result.verdicts`.
    measures : dict
        Its measures by name. It is empty if this log cannot answer the question.
    table : DataFrame or None
        What its figure shows besides, such as the costliest situations for ``mistakes``.
    reference : dict
        For ``lock_in``, a perfect player's value of each measure on each group's deals.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> result.questions["passes"].title
    'Are passes well used?'
    """

    _documented = ("title", "explanation", "values", "tests", "verdicts", "reference", "measures", "table")

    def __repr__(self) -> str:
        return console.of_a_question(self)

    def _repr_html_(self) -> str:
        return fragment("question", question=self)


class Reported(Shown):
    """What has verdicts and a report: an analysis of one log, or several studies pooled."""

    _documented: tuple[str, ...] = ("verdicts", "answers", "warnings", "apa", "methods", "synthetic", "save")

    def save(
        self,
        out: str | os.PathLike[str],
        tables_only: bool = False,
        *,
        archive: bool = False,
        share: Sequence[str] | None = None,
        figure_formats: Sequence[str] = (),
        one_column: bool = False,
    ) -> Path:
        """Write the tables, the figures, the report and the files for a paper, as the commands do.

        Parameters
        ----------
        out : str or path
            A folder. An earlier run of the same kind of analysis is replaced there, except for files that you changed.
            If it holds another kind, this one gets a folder within it, such as ``out/robustness``.
        tables_only : bool
            Skip the figures, the report and the files for a paper.
        archive : bool
            Also write the folder ``archive``: the data, a codebook and a script that remakes every number.
        share : list of str, optional
            Columns that the analysis does not use, and that the report and the archive should have all the same.
        figure_formats : list of str
            Formats besides PNG and PDF: ``svg``, ``eps`` or ``tiff``.
        one_column : bool
            Also draw each figure 85 mm wide, for one column of a journal.

        Returns
        -------
        Path
            The folder that was written.

        Examples
        --------
        >>> result = analysis.compare(sim.simulate("luiss", 6))
        >>> (result.save("results", tables_only=True) / "verdicts.csv").exists()
        True
        """
        formats = [figure_formats] if isinstance(figure_formats, str) else figure_formats
        saved = self._sharing(share) if share else self
        return saved._save(Path(out), Wanted(not tables_only, archive, formats, one_column))

    def _sharing(self, columns: Sequence[str]) -> Self:
        """The same result, with these columns among those that may be shared."""
        raise NotImplementedError

    def _save(self, out: Path, wanted: Wanted) -> Path:
        raise NotImplementedError


class Result(Reported, Findings):
    """What any analysis of a log returns. data/codebook.md has the columns of its tables.

    Attributes
    ----------
    verdicts : DataFrame
        Every claim of this analysis, with the primary ones first. A plan's hypotheses lead, in their order.
    looks : DataFrame
        Each planned look, with the size of a group and its level. It is empty if the plan has none.
    decision : str or None
        At a planned look, ``"stop"`` or ``"go on"``.
    tests, participants, hands : DataFrame
        Every test; each participant's measures over the compared hands; and every hand's scores.
    units : DataFrame
        The values on which the verdicts rest, with what is missing filled in and any covariates allowed for.
        In a study of pairs, it has each pair's measures.
    attrition, unfinished : DataFrame
        For each group, who reached the last hand; and how many hands were not finished.
    flow, balance : DataFrame
        What each exclusion left of each group; and the people's own columns by group.
    reliability : DataFrame
        How well each measure tells people apart, by split halves, and how many hands would bring that to .8.
    questions : dict
        The game's own questions by name. Like `tests`, they come only with a comparison of groups.
    warnings, answers, apa : list of str
        What could change a conclusion; the primary verdicts in plain words; and each test as a sentence.
    methods : str
        The Methods of a paper, in four paragraphs.
    groups : list of str
        In the order that gives differences their sign: first minus second.
    synthetic : bool
        Whether the log comes from the simulator.
    plan, audit
        Every setting that was used; and how the log was read, as `check` gives it.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> result.attrition["finished"].tolist()
    [6, 6]
    """

    _documented: tuple[str, ...] = (
        *Reported._documented,
        *("tests", "participants", "hands", "units", "attrition", "unfinished", "flow", "balance", "questions"),
        *("groups", "plan", "audit", "gives", "apa_for", "looks", "decision", "reliability"),
    )

    participants = property(attrgetter("study.participants"))
    hands = property(attrgetter("study.everyone.hands"))
    attrition = property(attrgetter("study.attrition"))
    unfinished = property(attrgetter("study.unfinished"))
    flow = property(attrgetter("study.flow"))
    balance = property(attrgetter("study.balance"))
    groups = property(attrgetter("study.groups"))
    synthetic = property(attrgetter("study.synthetic"))
    plan = property(attrgetter("study.own_plan"))

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        return {key: Question(**vars(question)) for key, question in super().questions.items()}

    @property
    def reliability(self) -> pd.DataFrame:
        return reliability_of(self.study).copy()

    @property
    def looks(self) -> pd.DataFrame:
        return looks_of(self.study.plan)

    @property
    def audit(self) -> Audit:
        """How the log was read."""
        return Audit(**vars(self.study.everyone.reading.audit))

    @property
    def answers(self) -> list[str]:
        """The answer for each primary measure, in plain words."""
        return list(map(str, wording.answers(self)))

    @property
    def apa(self) -> list[str]:
        """A sentence in APA style for each row of `tests`."""
        return apa.sentences(self)

    def gives(self, measure: str) -> bool:
        """Say whether the log holds what a measure needs.

        Parameters
        ----------
        measure : str
            Its name, as in `verdicts`, or a column of `hands` such as ``"seconds"``.

        Returns
        -------
        bool
            False if nobody has a value of it.

        Examples
        --------
        >>> analysis.compare(sim.simulate("luiss", 6, player="optimal")).gives("seconds")
        False
        """
        tables = [self.study.owner_values, self.study.people, self.hands]
        tables += [question.values for question in self.questions.values()]
        return any(measure in table and table[measure].notna().any() for table in tables)

    def apa_for(self, measure: str) -> list[str]:
        """Give the sentences of `apa` that are about one measure.

        Parameters
        ----------
        measure : str
            Its name, as in `verdicts`.

        Returns
        -------
        list of str
            Those of the tests on which the verdicts rest come first.

        Examples
        --------
        >>> analysis.compare(sim.simulate("luiss", 6)).apa_for("pass_rate")[0]
        '[Synthetic data] The difference in pass rate between red ...'
        """
        return apa.sentences(self, measure)

    @property
    def methods(self) -> str:
        """The Methods of a paper, written from the settings that were used."""
        return methods.methods(self)

    def _sharing(self, columns: Sequence[str]) -> Self:
        study = self.study
        plan, _ = gather_plan(study.asked.model_dump(), share=columns)
        return self.of(study.everyone.reading, plan, study.departures, study.functions)

    def _save(self, out: Path, wanted: Wanted) -> Path:
        return save_result(self, out, wanted)

    def __repr__(self) -> str:
        return console.summary(self)

    def _repr_html_(self) -> str:
        return fragment("result", result=self)


def from_part(key: str, name: str) -> property:
    """An attribute of a further analysis, such as that of sequences, offered as the result's own."""
    return property(lambda result: getattr(result.part(key), name))
