"""Estimate power, and choose deals."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from analysis.api.measures import Measure, as_settings
from analysis.api.request import read_by
from analysis.api.shown import Shown
from analysis.comparing.study.plan import Plan, PlanSource, gather_plan
from analysis.loading.sources.files import Source
from analysis.planning.deal_search import ChosenDealsData, search_deals
from analysis.planning.grid import Grid
from analysis.planning.judging import Judging
from analysis.planning.power import PowerData, example_of, sweep
from analysis.planning.smallest_effect import sweep_of_an_effect
from analysis.planning.workers import Progressing, Running
from analysis.progress import working
from analysis.report.html import fragment
from analysis.report.planning import deals_sections, deals_text, power_sections, power_text, save_deals, save_power
from analysis.report.words.preregistration import preregistration
from analysis.report.words.sample_size import sample_size_paragraph
from sim.games import DesignSource, load_design
from sim.study.design import Design
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.support.own_players import Players, players_by_group


class Power(PowerData, Shown):
    """Power by sample size, from synthetic studies. `power` returns one.

    Attributes
    ----------
    table : DataFrame
        power.csv: a row for each combination of settings, measure and claim. It has the same columns with a plan and
        without. Those that need the true effects or the null, such as ``bias``, are filled only under a plan.
    sample_sizes : DataFrame
        The smallest group that reaches the target.
    preregistration, paragraph : str
        Under a plan, the text of a preregistration under AsPredicted's headings; and only its part on the sample size.
    warnings : list of str
        What to know before trusting a sample size.

    Examples
    --------
    >>> power = analysis.power("reminder", [10, 20], studies=10, measures=["violation_rate"])
    >>> power.sample_sizes["measure"].tolist()
    ['violation_rate']
    """

    _documented = ("table", "sample_sizes", "preregistration", "paragraph", "warnings", "save")

    @property
    def paragraph(self) -> str:
        """The sample-size paragraph of a preregistration, with its assumptions."""
        if not self.has_plan:
            raise InputError("A preregistration rests on an analysis plan. Estimate power again, with plan=.")
        return sample_size_paragraph(self)

    @property
    def preregistration(self) -> str:
        """The hypotheses, the whole rule by which they will be judged, and the sample size."""
        if not self.has_plan or self.example is None:
            raise InputError(
                "A preregistration rests on an analysis plan, and on a design that has the study's groups and phases. "
                "Estimate power again, with both."
            )
        return preregistration(self)

    def save(self, out: str | os.PathLike[str]) -> Path:
        """Write what ``ttt power`` writes.

        Parameters
        ----------
        out : str or path
            A folder. Unchanged files of an earlier run there are replaced, and all others are kept.

        Returns
        -------
        Path
            `out`.

        Examples
        --------
        >>> power = analysis.power("reminder", [10, 20], studies=10, measures=["violation_rate"])
        >>> (power.save("power") / "power.csv").exists()
        True
        """
        return save_power(self, Path(out))

    def __repr__(self) -> str:
        return power_text(self)

    def _repr_html_(self) -> str:
        return fragment("tables", sections=power_sections(self), warnings=self.warnings)


def power(
    design: DesignSource | None = None,
    participants: int | Sequence[int] | None = None,
    studies: int = 1000,
    seed: int = 1,
    *,
    plan: PlanSource = None,
    effect: float | str | Mapping[str, float | str] | None = None,
    pilot: Source | None = None,
    player: Any = None,
    hands: int | Sequence[int] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    measures: Sequence[str | Measure] | None = None,
    groups: Sequence[str] | None = None,
    phase: str | None = None,
    target: float = 0.8,
    alpha: float = 0.05,
    holm: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    checkpoints: str | os.PathLike[str] | None = None,
    progress: Progressing = False,
) -> Power:
    """Estimate power by simulating whole studies, each tested as `compare` does.

    Parameters
    ----------
    design : str, path, dict or Design, optional
        A shipped name, a TOML file, or what `sim.load_design` returns. With a `pilot`, it can be left out.
    participants : int or list of int, optional
        Sizes of each group. By default, the plan's last look, or else the design's size, or with an `effect` a few
        sizes that we choose. A plan's looks keep their shares of each size.
    studies : int
        How many to simulate for each combination of settings.
    seed : int
        The same seed gives the same result.
    plan : str, path or dict, optional
        An analysis plan, as for `compare`. Each study is then analysed by it, and the result also has the false
        positives without the treatments, bias, coverage, the smallest detectable effect and a `Power.paragraph`.
        It takes the place of `measures`, `groups`, `phase`, `alpha` and `holm`.
    effect : float, str or dict, optional
        The smallest effect of interest: a number in the measure's unit, or SDs as in ``"0.5 SD"``. A dictionary gives
        one for each hypothesis or measure. Only the spread then comes from the design, and not the effect.
    pilot : DataFrame, path or list, optional
        With an `effect`, a log from which to take the spread. It needs the compared phases, and any groups.
    player : str, class or dict, optional
        Replaces the design's players, as in `sim.simulate`. Without the treatments, all play as the first group does.
    hands : int or list of int, optional
        Numbers of compared hands. Where all hands are compared, the phases share them in proportion.
    vary : dict, optional
        Other keys of the design with their values: ``{"groups.blue.population.slips": [0.05, 0.1]}``.
    measures : list of str or Measure, optional
        By default, the main ones of the game. A `Measure` of your own works as in `compare`. With a plan, give
        only the functions that the plan defines with ``in_python = true``.
    groups : list of str, optional
        The two groups to compare, where the design has more.
    phase : str, optional
        The phase to compare, or ``"all"``. By default ``test`` where there is one, else all hands.
    target, alpha : float
        The power for which the smallest sample is sought, and the significance level.
    holm : bool
        Judge the primary measures by their Holm-adjusted p.
    workers : int
        Processes on this machine. Results do not depend on them.
    scheduler : str, optional
        The address of a Dask scheduler to run on instead.
    checkpoints : path, optional
        A folder in which an interrupted sweep keeps its progress, until `Power.save`. The same call resumes.
        It cannot go with a measure or a player that is written in Python.
    progress : bool or callable
        Show a progress bar; or a function that is told the share done, and can stop the sweep by raising.

    Returns
    -------
    Power
        It shows itself in a notebook.

    References
    ----------
    Gelman and Carlin (2014), Perspectives on Psychological Science 9, 641-651: ``exaggeration`` and ``wrong_sign``.

    Examples
    --------
    >>> power = analysis.power("reminder", [10, 20], studies=10, measures=["violation_rate"])
    >>> power.table["participants"].tolist()
    [10, 20]
    """
    if (pilot is not None and effect is None) or (design is None and pilot is None):
        raise InputError(f"Give a design, or else {option('--pilot LOG')} together with {option('--effect SIZE')}.")
    base = None if design is None else load_design(design)
    registered = None if plan is None else gather_plan(plan)[0]
    reading = None if pilot is None else read_by(registered or Plan(), pilot, needs_group=False)
    source = reading or base
    assert source is not None
    if registered is None:
        named, functions = as_settings(measures=measures)
        names = named["measures"] or _measures_of(effect)
        judging = Judging.of_arguments(
            source, names, groups, phase, alpha=alpha, holm=holm, define=named["define"], functions=functions
        )
    else:
        _refuse_beside_a_plan({"--groups": groups, "--phase": phase, "--alpha": alpha != 0.05, "--holm": holm})
        judging = Judging.of_plan(source, registered, _functions_for(registered, measures))
    if checkpoints is not None and judging.functions:
        raise InputError(
            "checkpoints= cannot go with a measure that is a Python function, because we could not tell whether the "
            "function had changed before the sweep resumed. Leave it out, or define the measure as a ratio of columns."
        )
    players = _players_of(base if pilot is None else None, player, checkpoints is not None)
    running = Running(workers, scheduler, None if checkpoints is None else Path(checkpoints), progress)
    with nullcontext() if progress else working("Simulating studies"):
        if effect is None:
            assert base is not None
            if participants is None and judging.plan.looks:
                participants = judging.plan.looks[-1]
            grid = Grid.of(base, participants, hands, vary, judging.plan.phase, studies, seed)
            return Power(**vars(sweep(grid, judging, running, target, players)))

        if hands is not None or vary:
            raise InputError(
                "An effect is added to one spread, so only the participants can be swept. Leave the rest out."
            )
        settings = {"studies": studies, "seed": seed, "target": target}
        planned_groups = list(base.groups) if base else []
        found = sweep_of_an_effect(source, effect, participants, judging, running, settings, players, planned_groups)
        if base is not None and registered is not None:
            found.example = partial(
                example_of, base, players, Judging.of_plan(base, registered, judging.functions), seed
            )
        return Power(**vars(found))


def _players_of(design: Design | None, player: Any, has_checkpoints: bool) -> Players:
    """`design` is None where nothing is simulated, because a pilot gives the spread."""
    if design is None:
        if player:
            raise InputError(
                "With a pilot, the spread is that of its people, so player= would do nothing. Leave one out."
            )
        return {}
    players = players_by_group(player, design.groups, design.PLAYERS)
    if has_checkpoints and any(map(callable, players.values())):
        raise InputError(
            "checkpoints= cannot go with a player of your own, because we could not tell whether its code had changed "
            "before the sweep resumed. Leave checkpoints= out."
        )
    return players


def _measures_of(effect: Any) -> list[str] | None:
    """Without a plan or measures, an effect is in the measures that it names, or else in moves."""
    if effect is None:
        return None
    return list(effect) if isinstance(effect, Mapping) else ["moves"]


def _functions_for(registered: Plan, measures: Sequence[str | Measure] | None) -> dict[str, Any]:
    """A plan cannot hold a Python function, so `measures` may bring those that it names. It may bring nothing else."""
    named, functions = as_settings(measures=measures)
    for name in named["measures"] or ():
        if name in functions and not (name in registered.define and registered.define[name].in_python):
            raise InputError(
                f"The plan does not know the function {quoted(name)}. Give the plan a table [define.{name}] with "
                "in_python = true."
            )
        _refuse_beside_a_plan({"--measure": name not in functions})
    return functions


def _refuse_beside_a_plan(given: Mapping[str, object]) -> None:
    for flag, is_given in given.items():
        if is_given:
            raise InputError(
                f"{option(flag)} cannot go with a plan, whose analysis is run as it stands. "
                "Leave it out, and give the measures, the groups, the phase and alpha in the plan."
            )


class ChosenDeals(ChosenDealsData, Shown):
    """A design with chosen deals. `choose_deals` returns one.

    Attributes
    ----------
    design : Design
        The design, with those deals in its compared hands.
    gain : DataFrame
        Their power beside that of random deals and of the design's, on seeds that the search never saw.

    Examples
    --------
    >>> chosen = analysis.choose_deals("luiss", hands=3, effort=0.01)
    >>> chosen.gain["deals"].tolist()
    ['chosen', "the design's own", 'random']
    """

    _documented = ("design", "gain", "save")

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the design.

        Parameters
        ----------
        path : str or path
            A TOML file.

        Returns
        -------
        Path
            `path`.

        Examples
        --------
        >>> chosen = analysis.choose_deals("luiss", hands=3, effort=0.01)
        >>> sim.load_design(chosen.save("chosen.toml")).hands_compared
        3
        """
        return save_deals(self, Path(path))

    def __repr__(self) -> str:
        return deals_text(self)

    def _repr_html_(self) -> str:
        return fragment("tables", sections=deals_sections(self))


def choose_deals(
    design: DesignSource,
    hands: int | None = None,
    measure: str = "moves",
    seed: int = 1,
    *,
    groups: Sequence[str] | None = None,
    phase: str | None = None,
    effort: float = 1.0,
    player: Any = None,
) -> ChosenDeals:
    """Choose the deals that best tell two synthetic groups apart.

    Every deal is screened in random company. The best then start a hill climb over whole sequences, because habit
    makes a deal's worth depend on those before it.

    Parameters
    ----------
    design : str, path, dict or Design
        A shipped name, a TOML file, or what `sim.load_design` returns.
    hands : int, optional
        How many different deals. By default, as many as the design's compared hands.
    measure : str
        The measure whose standardised difference should be largest. It must be one of the game's, not your own.
    seed : int
        The same seed gives the same result.
    groups : list of str, optional
        The two groups to compare, where the design has more.
    phase : str, optional
        The phase that gets the deals, and is compared. By default ``test``, else all.
    effort : float
        Scales all sample sizes of the search.
    player : str, class or dict, optional
        Replaces the design's players, as in `sim.simulate`. A class of your own is far slower, so lower the `effort`.

    Returns
    -------
    ChosenDeals
        It shows itself in a notebook.

    Examples
    --------
    >>> chosen = analysis.choose_deals("luiss", hands=3, effort=0.01)
    >>> chosen.design.hands_compared
    3
    """
    if isinstance(measure, Measure):
        raise InputError(
            f"Deals cannot be chosen for a measure of your own, such as {quoted(measure.name)}. Choose them for the "
            "game's measure that is closest to it, and then estimate the power of yours on the chosen design."
        )
    with working("Searching for deals"):
        return ChosenDeals(**vars(search_deals(design, hands, measure, seed, groups, phase, effort, player)))
