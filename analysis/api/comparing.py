"""Compare the groups of a log."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

from analysis.api.logs import Audit
from analysis.api.measures import Measure, as_settings
from analysis.comparing.methods.groups.questions import QuestionData
from analysis.comparing.study.adjusting import about_adjusting
from analysis.comparing.study.completing import about_leavers
from analysis.comparing.study.own_measures import OfHands
from analysis.comparing.study.plan import Plan, PlanSource, gather_plan
from analysis.games.findings import Findings
from analysis.loading.options import Options
from analysis.loading.provenance import read_clean
from analysis.loading.sources.files import Source
from analysis.messages import Message
from analysis.report import console
from analysis.report.html import fragment
from analysis.report.saving import Wanted, save_result
from analysis.report.words import apa, methods, parts, wording


class Question(QuestionData):
    """One of a game's own, exploratory questions, from `Result.questions`.

    Attributes
    ----------
    title, explanation : str
        The question, and how it is measured or why this log cannot answer it.
    values, tests, verdicts : DataFrame
        Each participant's measures, their permutation tests, and this question's rows of `Result.verdicts`.
    reference : dict
        For ``lock_in``, a perfect player's value of each measure on each group's deals.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> result.questions["passes"].title
    'Are passes well used?'
    """

    def __repr__(self) -> str:
        return "\n".join([self.title, self.explanation, *wording.question_sentences(self)])

    def _repr_html_(self) -> str:
        return fragment("question", question=self)


class Result(Findings):
    """A comparison of groups. `compare` returns one, and data/codebook.md has the columns of its tables.

    Attributes
    ----------
    verdicts : DataFrame
        Every claim about the groups.
    tests, participants, hands : DataFrame
        Every test; each participant's measures over the compared hands; and every hand's scores.
    units : DataFrame
        The values on which the verdicts rest, with what is missing filled in and any covariates allowed for.
        In a study of pairs, it has each pair's measures.
    attrition, flow, balance : DataFrame
        Who finished; what each exclusion left of each group; and the people's own columns by group.
    questions : dict
        The game's own questions by name.
    warnings, answers, apa : list of str
        What could change a conclusion; the primary verdicts in plain words; and each test as a sentence.
    methods : str
        A methods paragraph.

    Examples
    --------
    >>> result = analysis.compare(sim.simulate("luiss", 6))
    >>> result.attrition["finished"].tolist()
    [6, 6]
    """

    participants = property(attrgetter("study.participants"))
    hands = property(attrgetter("study.hands"))
    attrition = property(attrgetter("study.attrition"))
    unfinished = property(attrgetter("study.unfinished"))
    flow = property(attrgetter("study.flow"))
    balance = property(attrgetter("study.balance"))
    groups = property(attrgetter("study.groups"))
    synthetic = property(attrgetter("study.synthetic"))
    plan = property(attrgetter("study.plan"))

    @classmethod
    def from_log(cls, log: Source, plan: Plan, departures: Sequence[Message], functions: Mapping[str, OfHands]) -> Self:
        reading = read_clean(
            log, Options(missing=plan.missing or [], real=plan.real or []), plan.people, plan.needs_group
        )
        return cls.of(reading, plan, departures, functions)

    @cached_property
    def questions(self) -> dict[str, Question]:
        """The game's own questions, such as ``learning`` and ``lock_in``."""
        return {key: Question(**vars(question)) for key, question in super().questions.items()}

    @property
    def audit(self) -> Audit:
        """How the log was read."""
        return Audit(**vars(self.study.reading.audit))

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
        """A methods paragraph, written from the settings that were used."""
        return methods.methods(self)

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
        """Write what ``ttt analyze`` writes.

        Parameters
        ----------
        out : str or path
            A folder. Unchanged files of an earlier run there are replaced, and all others are kept.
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
            `out`.

        Examples
        --------
        >>> result = analysis.compare(sim.simulate("luiss", 6))
        >>> (result.save("results", tables_only=True) / "verdicts.csv").exists()
        True
        """
        result = self
        if share:
            plan = gather_plan(self.plan.model_dump(), share=share)[0]
            result = replace(self, study=replace(self.study, plan=plan))
        formats = [figure_formats] if isinstance(figure_formats, str) else figure_formats
        return save_result(result, Path(out), Wanted(not tables_only, archive, formats, one_column))

    def __repr__(self) -> str:
        return console.summary(self)

    def _repr_html_(self) -> str:
        return fragment("result", result=self)


def from_part(key: str, name: str) -> property:
    return property(lambda result: getattr(result.part(key), name))


class PartResult(Result):
    """The result of one further analysis. The comparison of measures is made only if it is asked for."""

    def _start(self) -> None:
        _ = self.parts

    @property
    def answers(self) -> list[str]:
        """In plain words."""
        return list(map(str, parts.answers(self)))

    @property
    def apa(self) -> list[str]:
        """The same, for a paper."""
        return [" ".join(["[Synthetic data]"] * self.synthetic + self.answers)]

    @cached_property
    def warnings(self) -> list[str]:
        """What a reader should know: of the analysis, then of the log."""
        own = [caveat for part in self.parts.values() for caveat in part.caveats]
        caveats = [*self.study.departures, *own, *self.study.selection.caveats, *self.study.variables.caveats]
        caveats += [*about_leavers(self.study), *about_adjusting(self.study)]
        return [*dict.fromkeys(map(str, caveats)), *self.study.reading.audit.warnings]

    def __repr__(self) -> str:
        return console.of_parts(self)

    def _repr_html_(self) -> str:
        return fragment("parts", result=self)


def compare(
    log: Source,
    measures: Sequence[str | Measure] | None = None,
    tests: Sequence[str] | None = None,
    seed: int | None = None,
    *,
    primary: Sequence[str | Measure] | None = None,
    by: str | None = None,
    cluster: str | None = None,
    levels: Mapping[str, Sequence[str]] | None = None,
    phase: str | None = None,
    groups: Sequence[str] | None = None,
    bounds: Mapping[str, float] | None = None,
    covariates: Sequence[str] | None = None,
    baseline: str | None = None,
    exclude: Mapping[str, Any] | None = None,
    share: Sequence[str] | None = None,
    plan: PlanSource = None,
) -> Result:
    """Compare groups, with the participant (in PATTERNS, the table) as the unit.

    The primary test permutes the groups' labels under Welch's t, and Holm's method adjusts over the primary
    measures. docs/explanation/verdicts.md says what is done about different deals and people who left.

    Parameters
    ----------
    log : DataFrame, path or list
        What `load` returns, or anything that it reads without options.
    measures : list of str or Measure, optional
        By default, the usual ones of the game. data/codebook.md also lists those that are compared on request.
    tests : list of str, optional
        By default, all.
    seed : int, optional
        For random relabellings and the bootstrap; 1 by default.
    primary : list of str or Measure, optional
        The measures that Holm's method covers and the headline reports. Choose them before you see the data.
        By default, they are the usual primary ones among `measures`, or else all of `measures`.
    by : str, optional
        Compare the levels of this column in place of the groups. One that changes within people gives paired tests.
    cluster : str, optional
        A column such as the sitting, whose members got the treatment together. It is then the unit of the tests.
        By default such a column is found in the log; ``"none"`` takes people as independent all the same.
    levels : dict, optional
        For a column, the levels to use, in order: ``{"pay": ["time", "moves"]}``.
    phase : str, optional
        The phase to compare, or ``"all"``. By default ``test`` where there is one, else all but practice.
    groups : list of str, optional
        Which groups, in which order. Differences are first minus second.
    bounds : dict, optional
        A measure's smallest difference of interest, for the test of equivalence. There is none by default.
    covariates : list of str, optional
        Columns to adjust for. The verdicts then rest on the test ``adjusted``. Write numbered labels as
        ``"factor(lab)"``.
    baseline : str, optional
        An earlier phase, whose value of the same measure is adjusted for likewise.
    exclude : dict, optional
        Any of ``participants``, a ``file`` that lists them, ``min_hands``, ``min_seconds``, ``max_seconds``, and
        ``rules`` such as ``["violation_rate > 0.2", "moves beyond 3 SD"]``.
    share : list of str, optional
        Columns that the analysis does not use, and that the report and the archive should have all the same.
    plan : path or dict, optional
        A TOML file with these settings, or those of `anova` and `model`.
        Arguments that depart from it raise a warning in the result.

    Returns
    -------
    Result
        It shows itself in a notebook.

    References
    ----------
    Janssen (1997), Statistics & Probability Letters 36, 9-21: the studentised permutation test.
    Holm (1979), Scandinavian Journal of Statistics 6, 65-70.
    Mancl and DeRouen (2001), Biometrics 57, 126-134: the errors of ``gee``.
    Schuirmann (1987), Journal of Pharmacokinetics and Biopharmaceutics 15, 657-680: ``tost``.
    Rouder, Speckman, Sun, Morey and Iverson (2009), Psychonomic Bulletin & Review 16, 225-237: ``bayes``.

    Examples
    --------
    >>> log = sim.simulate("luiss", 8, player={"red": "route_422", "blue": "route_442"})
    >>> analysis.compare(log).verdicts.set_index("measure").loc["use_422", ["verdict", "higher"]].tolist()
    ['differs', 'red']
    """
    named, functions = as_settings(measures=measures, primary=primary)
    settings, departures = gather_plan(
        plan,
        **named,
        tests=tests,
        seed=seed,
        by=by,
        cluster=cluster,
        levels=levels,
        phase=phase,
        groups=groups,
        bounds=bounds,
        covariates=covariates,
        baseline=baseline,
        exclude=exclude,
        share=share,
    )
    return Result.from_log(log, settings, departures, functions)
