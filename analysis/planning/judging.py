"""How each simulated study is analysed: by a registered plan, or by a plan that a sweep's arguments make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.own_measures import OfHands, primary_among
from analysis.comparing.study.plan import Plan, gather_plan
from analysis.games import get_game
from analysis.loading.reading import Reading
from analysis.planning.claims import ClaimName
from analysis.planning.studies import two_groups
from analysis.stats.basics.level import ALPHA
from analysis.stats.registry import PRIMARY_TEST, first_with_role
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.errors import InputError, require_choice


@dataclass(frozen=True)
class Judging:
    """The plan that is run on each simulated study, and what counts as significant."""

    plan: Plan
    registered: Plan | None = None  # the user's plan as it was given, if there is one
    functions: Mapping[str, OfHands] = field(default_factory=dict)  # the measures that were given in Python
    holm: bool = True  # whether the primary claims are judged by their Holm-adjusted p

    @classmethod
    def of_plan(
        cls, source: Design | Reading, registered: Plan, functions: Mapping[str, OfHands] | None = None
    ) -> Self:
        """A pilot is a real log, so for it the plan keeps its covariates and its exclusions."""
        if isinstance(source, Design):
            return cls(_plan_to_simulate(registered, source.game), registered, functions or {})
        real = {key: getattr(registered, key) for key in ("exclude", "covariates", "hypotheses")}
        return cls(
            _plan_to_simulate(registered, source.scorer.name).model_copy(update=real), registered, functions or {}
        )

    @classmethod
    def of_arguments(
        cls,
        design: Design | Reading,
        measures: Sequence[str] | None = None,
        groups: Sequence[str] | None = None,
        phase: str | None = None,
        *,
        alpha: float = ALPHA,
        holm: bool = False,
        define: Mapping[str, Any] | None = None,
        functions: Mapping[str, OfHands] | None = None,
    ) -> Self:
        """Compare two groups as `analysis.compare` does by default. Only with `holm` is any p adjusted.

        `define` and `functions` hold those of the `measures` that are the user's own.
        """
        pair = groups
        if isinstance(design, Reading):  # a pilot
            game = get_game(design.scorer.name)
        else:
            game, pair = get_game(design.game), two_groups(design, groups)
            phases_to_compare(design.phase_names, phase, "design")  # refuses a phase that the design lacks
        if isinstance(measures, str):
            measures = [measures]
        names = list(dict.fromkeys(measures or game.planning_measures))
        for name in names:
            require_choice("measure", name, [*game.measures, *game.on_request, *(define or {})])

        primary = primary_among(names, game.primary) if holm else names
        # No verdict rests on the other tests, so they are not run.
        plan, _ = gather_plan(
            None, measures=names, primary=primary, tests=[PRIMARY_TEST], groups=pair, phase=phase, define=define
        )
        return cls(plan.model_copy(update={"alpha": alpha}), None, functions or {}, holm)

    @property
    def alpha(self) -> float:
        return self.plan.alpha

    @property
    def looks_within_people(self) -> bool:
        """Groups that are treated alike cannot differ. Anything else may, as phases do through practice."""
        sources: list[Any] = [self.plan, *(self.plan.hypotheses or {}).values()]
        return any(one.by or one.within or one.formula for one in sources)

    @property
    def settings(self) -> dict[str, Any]:
        """For power.json."""
        plan = self.plan
        if self.registered:
            about_real_people: dict[str, Any] = {"people": True, "exclude": {"participants", "file"}}
            return {
                "alpha": plan.alpha,
                "plan": self.registered.model_dump(exclude_defaults=True, exclude=about_real_people),
            }
        define = plan.model_dump(exclude_defaults=True).get("define", {})
        return {"alpha": plan.alpha, "holm": self.holm, "groups": plan.groups, "define": define}

    def for_size(self, size: int, step: int = 1) -> Self:
        """The same analysis, with its looks at the same shares of another last `size`, in multiples of `step`."""
        if not self.plan.looks:
            return self
        *interim, last = self.plan.looks
        looks = [*(step * round(look * size / last / step) for look in interim), size]
        if looks[0] < 2 or len(set(looks)) < len(looks):
            raise InputError(f"{size} people in a group are too few for the plan's {len(looks)} looks. Try more.")
        return replace(self, plan=self.plan.model_copy(update={"looks": looks, "look": None}))

    def adjusts(self, claim: ClaimName) -> bool:
        """Whether a claim is judged by its adjusted p. Under a registered plan, every claim is."""
        return self.registered is not None or (self.holm and claim.is_primary)

    def for_the_truth(self) -> Self:
        """The same analysis without exclusions or looks, and with the quickest test that has the same estimate."""
        tests = ["welch" if test == PRIMARY_TEST else test for test in self.plan.tests_to_run]
        return replace(self, plan=self.plan.model_copy(update={"exclude": Exclusions(), "tests": tests, "looks": None}))


def simulated_rules(plan: Plan, game_name: str) -> list[str]:
    """The plan's rules of exclusion that are about play. Simulated people have no age and take no quiz."""
    game = get_game(game_name)
    rules = []
    for text in plan.exclude.rules:
        name = Rule.of(text).name
        if name in plan.define or game.has_measure(name):
            rules.append(text)
    return rules


def _plan_to_simulate(plan: Plan, game_name: str) -> Plan:
    """Leave out what belongs to a real log alone, and the tests and measures on which no claim rests."""
    deciding = [first_with_role(role, plan.tests_to_run) for role in ("difference", "equivalence")]
    exclude = plan.exclude.model_copy(
        update={"participants": [], "file": None, "rules": simulated_rules(plan, game_name)}
    )
    changes: dict[str, Any] = {
        "people": None,
        "missing": None,
        "real": None,
        "share": None,
        "exclude": exclude,
        "tests": [test for test in deciding if test] or plan.tests_to_run,
        "covariates": [] if plan.people else plan.covariates,
    }
    if not any(one.robustness for one in (plan.hypotheses or {}).values()):
        changes |= {"robustness": None, "only": None if plan.only == "robustness" else plan.only}
    if plan.hypotheses and plan.people:
        changes["hypotheses"] = {
            name: one.model_copy(update={"covariates": None}) for name, one in plan.hypotheses.items()
        }
    if not plan.measures and not plan.hypotheses and (plan.compares_groups or plan.factors):
        changes["measures"] = plan.primary or get_game(game_name).primary
    return plan.model_copy(update=changes)
