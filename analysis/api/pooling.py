"""Pool one difference over several studies."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from analysis.api.comparing import Result
from analysis.api.measures import Measure, as_settings
from analysis.comparing.study.plan import PARTS, Plan, PlanSource, gather_plan, name_files_from
from analysis.games.pooling import PoolData
from analysis.loading.options import gather_options
from analysis.loading.provenance import read_clean
from analysis.progress import counting, working
from analysis.report import console
from analysis.report.html import fragment
from analysis.report.words import pooling as words
from analysis.stats.registry import PRIMARY_TEST
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.support.settings import read_toml

_FILES = ("log", "mapping", "plan", "people")


class Pool(PoolData):
    """What `pool` returns.

    Attributes
    ----------
    studies : DataFrame
        Each study's difference, with its standard error, its 95% interval and its weight in the common effect.
    pooled, heterogeneity : DataFrame
        The common and the random-effects estimate; and Cochran's Q with I squared. They are those of R's metafor.
    verdicts : DataFrame
        One row. For the common effect it allows for each study's error being estimated, which metafor does not.
    results : dict
        Each study's own comparison.
    answers, apa, warnings : list of str
        The result in plain words; the same for a paper; and what could change it.
    methods : str
        A methods paragraph.

    Examples
    --------
    >>> logs = {"pilot": sim.simulate("null", 6, seed=1), "main": sim.simulate("null", 12, seed=2)}
    >>> analysis.pool(logs, "moves").pooled["model"].tolist()
    ['common', 'random']
    """

    methods = property(words.methods)

    @property
    def answers(self) -> list[str]:
        return list(map(str, words.answers(self)))

    @property
    def apa(self) -> list[str]:
        return [" ".join(["[Synthetic data]"] * self.synthetic + self.answers)]

    @property
    def warnings(self) -> list[str]:
        return words.warnings(self)

    def save(self, out: str | os.PathLike[str], tables_only: bool = False, *, archive: bool = False) -> Path:
        """Write what ``ttt pool`` writes.

        Parameters
        ----------
        out : str or path
            A folder.
        tables_only : bool
            Skip the figure, the report and the files for a paper.
        archive : bool
            Also write the folder ``archive``: each study's own archive, and a script that pools them again.

        Returns
        -------
        Path
            `out`.

        Examples
        --------
        >>> logs = {"pilot": sim.simulate("null", 6, seed=1), "main": sim.simulate("null", 12, seed=2)}
        >>> (analysis.pool(logs, "moves").save("pooled", tables_only=True) / "pooled.csv").exists()
        True
        """
        from analysis.report.pooling import save_pool

        return save_pool(self, Path(out), tables_only, archive)

    def __repr__(self) -> str:
        return console.of_a_pool(self)

    def _repr_html_(self) -> str:
        return fragment("pool", pool=self, warnings=self.warnings)


def pool(
    studies: Mapping[str, Any] | None = None,
    measure: str | Measure | None = None,
    *,
    plan: PlanSource = None,
    **settings: Any,
) -> Pool:
    """Pool the difference of two groups over several studies. Each is analysed by its own design.

    Parameters
    ----------
    studies : dict, optional
        By name, each study's log. For settings of its own, give the result of `compare` in its place, or a dictionary
        with ``log`` and any of ``mapping``, ``plan`` and the keys of a plan.
    measure : str or Measure, optional
        By default, the first study's first primary measure.
    plan : path or dict, optional
        A TOML file with ``measure``, the shared settings, and a table ``[studies.NAME]`` for each study.
    settings : optional
        For all studies: any of ``by``, ``cluster``, ``phase``, ``groups``, ``covariates``, ``baseline``,
        ``exclude`` and ``mapping``.

    Returns
    -------
    Pool
        It shows itself in a notebook.

    References
    ----------
    Viechtbauer (2010), Journal of Statistical Software 36(3): metafor.
    Knapp and Hartung (2003), Statistics in Medicine 22, 2693-2710.

    Examples
    --------
    >>> logs = {"pilot": sim.simulate("null", 6, seed=1), "main": sim.simulate("null", 12, seed=2)}
    >>> analysis.pool(logs, "moves").studies["n_a"].tolist()
    [6, 12]
    """
    shared = _stored(plan) | {key: value for key, value in settings.items() if value is not None}
    listed, named_measure = shared.pop("studies", None), shared.pop("measure", None)
    studies, measure = studies or listed, measure or named_measure
    if not isinstance(studies, Mapping) or len(studies) < 2:
        raise InputError('Pooling needs two studies or more, each with a name: {"pilot": LOG, "main": LOG}.')
    if {"participants", "file"} & set(shared.get("exclude") or ()):
        raise InputError("A label means another person in each study. List excluded people in that study's settings.")
    results, groups = dict[str, Result](), None
    with working("Analysing the studies"):
        for name in counting(studies, "Analysing study"):
            try:
                result = results[str(name)] = _analysed(studies[name], shared, measure, groups)
            except InputError as error:
                raise InputError(f"In the study {quoted(name)}: {error}") from None
            groups, measure = result.groups, measure or result.study.game.primary[0]
    return Pool(results, next(iter(results.values())).study.game.primary[0])


def _stored(plan: PlanSource) -> dict[str, Any]:
    if plan is None or isinstance(plan, Mapping):
        return dict(plan or {})
    data = read_toml(Path(plan))[0]
    studies = data.get("studies", {})
    if not isinstance(studies, dict) or not all(isinstance(one, dict) and "log" in one for one in studies.values()):
        raise InputError(f'{plan}: give each study a table such as [studies.pilot], with log = "FILE".')
    for table in [data, *studies.values()]:
        name_files_from(Path(plan).parent, table, _FILES)
    return data


def _analysed(study: Any, shared: dict[str, Any], measure: str | Measure | None, groups: list[str] | None) -> Result:
    """Later studies take the first one's order of groups, so that their differences have the same direction."""
    if isinstance(study, Result):
        plan, reading, functions = study.plan, study.study.reading, dict(study.study.functions)
    else:
        own = shared | (dict(study) if isinstance(study, Mapping) else {"log": study})
        log, mapping, functions = own.pop("log", None), own.pop("mapping", None), {}
        plan = gather_plan(own.pop("plan", None), **own)[0]
        options = gather_options(mapping, missing=plan.missing, real=plan.real)
        reading = read_clean(log, options, plan.people, plan.needs_group)
    named, given = as_settings(primary=[measure or (plan.primary or ["moves"])[0]])
    changes = dict.fromkeys([*PARTS, "formula", "family", "between", "within", "contrasts", "method"])
    changes |= {"measures": named["primary"], "primary": named["primary"], "tests": [PRIMARY_TEST], "bounds": {}}
    changes |= {"groups": groups or plan.groups}
    if groups and plan.groups and set(map(str.casefold, plan.groups)) != set(map(str.casefold, groups)):
        raise InputError(
            f"its groups are {' and '.join(plan.groups)}, but the first study's are {' and '.join(groups)}. Give them "
            "the same labels, under [groups] in a mapping."
        )
    settings = plan.model_dump() | changes
    settings["define"] |= named["define"]
    result = Result.of(reading, Plan.checked(settings, "settings"), [], functions | given)
    if len(result.groups) != 2:
        raise InputError(f"there are {len(result.groups)} groups. Choose two with {option('--groups A B')}.")
    return result
