"""Pool one difference over several studies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from analysis.api.arguments import with_options
from analysis.api.measures import Measure, as_settings
from analysis.api.result import Reported, Result
from analysis.comparing.study.hypothesis import Hypothesis
from analysis.comparing.study.hypothesis_plans import of_one_difference
from analysis.comparing.study.looks import Look
from analysis.comparing.study.plan import KEYS_OF, Plan, PlanSource, gather_plan, name_files_from
from analysis.games.pooling import PoolData
from analysis.loading.options import MappingSource, gather_options
from analysis.loading.provenance import read_clean
from analysis.loading.reading import Reading
from analysis.progress import counting, working
from analysis.report import console
from analysis.report.html import fragment
from analysis.report.pooling import save_pool
from analysis.report.saving import Wanted
from analysis.report.words import pooling as words
from analysis.report.words.phrases import with_mark
from analysis.stats.registry import PRIMARY_TEST
from sim.support.caller import option
from sim.support.errors import InputError, quoted
from sim.support.settings import read_toml

_FILES = ("log", "mapping", "plan", "people")
_OF_A_DIFFERENCE = {"phase", "groups", "by", "cluster", "levels", "covariates", "baseline"}  # keys of a hypothesis


class Pool(Reported, PoolData):
    """What `pool` returns.

    Attributes
    ----------
    studies : DataFrame
        Each study's difference, with its standard error, its interval and its weight in the verdict.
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
    groups : list of str
        Differences are the first minus the second.
    decision : str or None
        At a planned look, ``"stop"`` or ``"go on"``. The looks count the people of all studies together.
    synthetic : bool
        Whether any log comes from the simulator.

    Examples
    --------
    >>> logs = {"pilot": sim.simulate("null", 6, seed=1), "main": sim.simulate("null", 12, seed=2)}
    >>> analysis.pool(logs, "moves").pooled["model"].tolist()
    ['common', 'random']
    """

    results: Mapping[str, Result]
    _documented = (*Reported._documented, "studies", "pooled", "heterogeneity", "results", "groups", "decision")

    methods = property(words.methods)

    @property
    def answers(self) -> list[str]:
        return list(map(str, words.answers(self)))

    @property
    def apa(self) -> list[str]:
        return [with_mark(" ".join(self.answers), self.synthetic)]

    @property
    def warnings(self) -> list[str]:
        return words.warnings(self)

    def _sharing(self, columns: Sequence[str]) -> Self:
        return replace(self, results={study: result._sharing(columns) for study, result in self.results.items()})

    def _save(self, out: Path, wanted: Wanted) -> Path:
        return save_pool(self, out, wanted)

    def __repr__(self) -> str:
        return console.of_a_pool(self)

    def _repr_html_(self) -> str:
        return fragment("pool", pool=self, warnings=self.warnings)


@with_options("covariates", "baseline")
def pool(
    studies: Mapping[str, Any] | None = None,
    measure: str | Measure | None = None,
    *,
    mapping: MappingSource = None,
    **options: Any,
) -> Pool:
    """Pool the difference of two groups over several studies. Each is analysed by its own design.

    The arguments from `mapping` on hold for all studies, except where a study has a setting of its own.

    Parameters
    ----------
    studies : dict, optional
        By name, each study's log. For settings of its own, give a dictionary with ``log`` and any of ``mapping``,
        ``plan`` and the keys of a plan. Or give a result of `compare`, which keeps its settings unless you give others.
    measure : str or Measure, optional
        By default, the first study's first primary measure.
    plan : path or dict, optional
        A TOML file with ``measure``, the shared settings, and a table ``[studies.NAME]`` for each study.
    mapping : path or dict, optional
        How the logs are read, as for `load`.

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
    shared = _stored(options.pop("plan", None))
    for key, value in (options | {"mapping": mapping}).items():
        if value is not None:
            shared[key] = value
    planned_studies, planned_measure = shared.pop("studies", None), shared.pop("measure", None)
    studies, measure = studies or planned_studies, measure or planned_measure
    if not isinstance(studies, Mapping) or len(studies) < 2:
        raise InputError('Pooling needs two studies or more, each with a name: {"pilot": LOG, "main": LOG}.')
    exclude = shared.get("exclude") or {}
    if exclude.get("participants") or exclude.get("file"):
        raise InputError("A label means another person in each study. List excluded people in that study's settings.")
    registered, _ = gather_plan(
        None, **{key: shared.pop(key, None) for key in ("hypotheses", "alpha", "looks", "look")}
    )
    hypothesis = _the_hypothesis(registered)
    if hypothesis:
        stated = hypothesis[1]
        if stated.measure and measure and stated.measure != getattr(measure, "name", measure):
            raise InputError(f"The hypothesis is about {stated.measure}, but another measure is given. Leave one out.")
        measure = measure or stated.measure
        shared |= stated.model_dump(include=_OF_A_DIFFERENCE, exclude_none=True)
    results = _each_study(studies, shared, measure, registered.alpha)
    look = None
    if registered.looks:
        size = sum(result.study.size_of_a_group for result in results.values())
        look = Look.of(registered, registered.look) if registered.look else Look.nearest(registered, size)
        results = _each_study(results, {}, measure, look.level)
    return Pool(results, next(iter(results.values())).study.game.primary[0], registered, look)


def _the_hypothesis(plan: Plan) -> tuple[str, Hypothesis] | None:
    hypotheses = list((plan.hypotheses or {}).items())
    if len(hypotheses) > 1 or any(one.method != "groups" for _, one in hypotheses):
        raise InputError("Pooling tests one difference of two groups, so give it one hypothesis, about two groups.")
    return hypotheses[0] if hypotheses else None


def _each_study(
    studies: Mapping[str, Any], shared: dict[str, Any], measure: str | Measure | None, alpha: float
) -> dict[str, Result]:
    results: dict[str, Result] = {}
    groups = None
    with working("Analysing the studies"):
        for name in counting(studies, "Analysing study"):
            try:
                result = _analysed(studies[name], shared, measure, groups, alpha)
            except InputError as error:
                raise InputError(f"In the study {quoted(name)}: {error}") from None
            results[str(name)] = result
            groups = result.groups
            measure = measure or result.study.game.primary[0]
    return results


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


def _read(study: Any, shared: dict[str, Any]) -> tuple[Reading, Plan, dict[str, Any]]:
    """One study's log, its plan, and any of its measures that are Python functions."""
    if isinstance(study, Result):
        given = {key: value for key, value in shared.items() if key != "mapping"}
        plan, _ = gather_plan(study.plan.model_dump(), **given)
        return study.study.everyone.reading, plan, dict(study.study.functions)
    own = shared | (dict(study) if isinstance(study, Mapping) else {"log": study})
    log, mapping = own.pop("log", None), own.pop("mapping", None)
    plan, _ = gather_plan(own.pop("plan", None), **own)
    options = gather_options(mapping, missing=plan.missing, real=plan.real)
    return read_clean(log, options, plan.people, plan.needs_group), plan, {}


def _analysed(
    study: Any, shared: dict[str, Any], measure: str | Measure | None, groups: list[str] | None, alpha: float
) -> Result:
    """Later studies take the first one's order of groups, so that their differences have the same direction."""
    reading, plan, functions = _read(study, shared)
    plan = of_one_difference(plan, measure if isinstance(measure, str) else None)
    if groups and plan.groups and set(map(str.casefold, plan.groups)) != set(map(str.casefold, groups)):
        raise InputError(
            f"its groups are {' and '.join(plan.groups)}, but the first study's are {' and '.join(groups)}. Give them "
            "the same labels, under [groups] in a mapping."
        )
    named, given = as_settings(primary=[measure or (plan.primary or ["moves"])[0]])
    settings = plan.model_dump(exclude={"only", "bounds", "hypotheses", "looks", "look", "alpha"})
    for keys in KEYS_OF.values():  # of all that the plan may ask for, only the difference of two groups is pooled
        settings |= dict.fromkeys(keys)
    settings |= {"measures": named["primary"], "primary": named["primary"], "tests": [PRIMARY_TEST]}
    settings["groups"] = groups or plan.groups
    settings["define"] |= named["define"]
    result = Result.of(
        reading, Plan.checked(settings, "settings").model_copy(update={"alpha": alpha}), [], functions | given
    )
    if len(result.groups) != 2:
        raise InputError(f"there are {len(result.groups)} groups. Choose two with {option('--groups A B')}.")
    return result
