"""Estimate power, and choose deals."""

import os
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from analysis.comparing.study.plan import PlanSource, gather_plan
from analysis.planning.deal_search import ChosenDealsData, search_deals
from analysis.planning.plan_power import sweep_plan
from analysis.planning.power import Grid, PowerData, sweep
from analysis.planning.workers import Progressing, Running
from analysis.progress import working
from analysis.report.html import fragment
from analysis.report.planning import deals_sections, deals_text, power_sections, power_text, save_deals, save_power
from analysis.report.words.preregistration import sample_size_paragraph
from sim.games import DesignSource, load_design
from sim.support.caller import option
from sim.support.errors import InputError


class Power(PowerData):
    """Power by sample size, from synthetic studies. `power` returns one.

    Attributes
    ----------
    table : DataFrame
        power.csv: a row for each combination of settings and measure.
    sample_sizes : DataFrame
        The smallest group that reaches the target.
    paragraph : str
        Under a plan, the sample-size paragraph of a preregistration.

    Examples
    --------
    >>> power = analysis.power("reminder", [10, 20], studies=10, measures=["violation_rate"])
    >>> power.sample_sizes["measure"].tolist()
    ['violation_rate']
    """

    @property
    def paragraph(self) -> str:
        """The sample-size paragraph of a preregistration, with its assumptions."""
        if "plan" not in self.settings:
            raise InputError("A preregistration rests on an analysis plan. Estimate power again, with plan=.")
        return sample_size_paragraph(self)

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
    design: DesignSource,
    participants: int | Sequence[int] | None = None,
    studies: int = 1000,
    seed: int = 1,
    *,
    plan: PlanSource = None,
    hands: int | Sequence[int] | None = None,
    vary: Mapping[str, Sequence[Any]] | None = None,
    measures: Sequence[str] | None = None,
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
    design : str, path, dict or Design
        A shipped name, a TOML file, or what `sim.load_design` returns.
    participants : int or list of int, optional
        Sizes of each group. By default, the design's.
    studies : int
        How many to simulate for each combination of settings.
    seed : int
        The same seed gives the same result.
    plan : str, path or dict, optional
        An analysis plan, as for `compare`. Each study is then analysed by it, and the result also has the false
        positives without the treatments, bias, coverage, the smallest detectable effect and a `Power.paragraph`.
        It takes the place of `measures`, `groups`, `phase`, `alpha` and `holm`.
    hands : int or list of int, optional
        Numbers of compared hands. Where all hands are compared, the phases share them in proportion.
    vary : dict, optional
        Other keys of the design with their values: ``{"groups.blue.population.slips": [0.05, 0.1]}``.
    measures : list of str, optional
        By default, the main ones of the game.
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
    registered = None if plan is None else gather_plan(plan)[0]
    of_the_plan = {
        "--measure": measures,
        "--groups": groups,
        "--phase": phase,
        "--alpha": alpha != 0.05,
        "--holm": holm,
    }
    for flag in (flag for flag, given in of_the_plan.items() if given and registered):
        raise InputError(
            f"{option(flag)} cannot go with a plan, whose analysis is run as it stands, at α = 0.05. "
            "Leave it out, and name measures, groups and phase in the plan."
        )
    compared = registered.phase if registered else phase
    grid = Grid.of(load_design(design), participants, hands, vary, compared, studies, seed)
    running = Running(workers, scheduler, None if checkpoints is None else Path(checkpoints), progress)
    with nullcontext() if progress else working("Simulating studies"):
        if registered:
            swept = sweep_plan(grid, running, registered, target)
        else:
            swept = sweep(
                grid, running, measures=measures, groups=groups, phase=phase, target=target, alpha=alpha, holm=holm
            )
    return Power(**vars(swept))


class ChosenDeals(ChosenDealsData):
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
        The measure whose standardised difference should be largest.
    seed : int
        The same seed gives the same result.
    groups : list of str, optional
        The two groups to compare, where the design has more.
    phase : str, optional
        The phase that gets the deals, and is compared. By default ``test``, else all.
    effort : float
        Scales all sample sizes of the search.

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
    with working("Searching for deals"):
        return ChosenDeals(**vars(search_deals(design, hands, measure, seed, groups, phase, effort)))
