"""Fit players to a pilot."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from analysis.api.shown import Shown
from analysis.loading.provenance import read_clean
from analysis.loading.sources.files import Source
from analysis.planning.fitting.fit import FitData, fit_reading
from analysis.progress import working
from analysis.report.html import fragment
from analysis.report.planning import fit_sections, fit_text, save_fit


class Fit(FitData, Shown):
    """Players fitted to a pilot. `fit` returns one.

    Attributes
    ----------
    design : Design
        It simulates players like the pilot's.
    player : str
        ``human`` or ``routine``: the player of that design.
    parameters, populations : DataFrame
        The traits by participant, and by group.
    models, recovery, behaviour : DataFrame
        How far to trust them: rival models, recovery of known traits, and observed against re-simulated play.
    times : DataFrame
        By group, the pace and the traits of haste that match the pilot's times.
    rival_parameters, rival_populations : DataFrame
        The parameters of your own players by participant, and by group. They are empty without any.
    warnings : list of str
        What the checks found.

    Examples
    --------
    >>> fit = analysis.fit(sim.simulate("luiss", 2).query("hand <= 4"))
    >>> fit.models["model"].tolist()
    ['fixed route', 'planning only', 'habit', 'routine']
    """

    _documented = (
        "design",
        "player",
        "parameters",
        "populations",
        "models",
        "recovery",
        "behaviour",
        "times",
        "rival_parameters",
        "rival_populations",
        "warnings",
        "save",
    )

    def save(self, out: str | os.PathLike[str]) -> Path:
        """Write what ``ttt fit`` writes.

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
        >>> fit = analysis.fit(sim.simulate("luiss", 2).query("hand <= 4"))
        >>> (fit.save("fit") / "design.toml").exists()
        True
        """
        return save_fit(self, Path(out))

    def __repr__(self) -> str:
        return fit_text(self)

    def _repr_html_(self) -> str:
        return fragment("tables", sections=fit_sections(self), warnings=self.warnings)


def fit(
    log: Source, seed: int = 1, *, player: str | None = None, rivals: Sequence[Any] | Mapping[str, Any] | None = None
) -> Fit:
    """Estimate each participant's traits by likelihood, shrunk towards their group.

    docs/reference/planning.md has the method, and how well each trait can be recovered.

    Parameters
    ----------
    log : DataFrame, path or list
        A log of Target The Two with deals and actions.
    seed : int
        The same seed gives the same result.
    player : {"human", "routine"}, optional
        Whose traits to report and to put in the design. By default ``routine`` where it clearly predicts held-out
        hands best, and else ``human``. All models are compared either way.
    rivals : list or dict, optional
        Classes of your own that have ``probabilities(view)``; a dictionary names them. The ``parameters`` of each are
        estimated, and it is judged on the same held-out hands as our models. See docs/how-to/write-a-player.md.

    Returns
    -------
    Fit
        It shows itself in a notebook.

    References
    ----------
    Wei and Tanner (1990), Journal of the American Statistical Association 85, 699-704: Monte Carlo EM.
    Louis (1982), Journal of the Royal Statistical Society B 44, 226-233: the errors of the populations.

    Examples
    --------
    >>> fit = analysis.fit(sim.simulate("luiss", 2).query("hand <= 4"))
    >>> fit.design.sizes
    {'red': 2, 'blue': 2}
    """
    with working("Fitting players"):
        return Fit(**vars(fit_reading(read_clean(log), seed, player, rivals)))
