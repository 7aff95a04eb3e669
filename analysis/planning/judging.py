"""How each simulated study is analysed: by a registered plan, or by a plan that a sweep's arguments make."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

from analysis.comparing.study.exclusion_rules import Rule
from analysis.comparing.study.options import Exclusions
from analysis.comparing.study.own_measures import OfHands, primary_among
from analysis.comparing.study.plan import Plan, gather_plan
from analysis.games import get_game
from analysis.planning.claims import ClaimName
from analysis.planning.studies import two_groups
from analysis.stats.basics.level import ALPHA
from analysis.stats.registry import PRIMARY_TEST, first_with_role
from sim.study.design import Design
from sim.study.phases import phases_to_compare
from sim.support.errors import require_choice


@dataclass(frozen=True)
class Judging:
    """The plan that is run on each simulated study, and what counts as significant."""

    plan: Plan
    registered: Plan | None = None  # the user's plan as it was given, if there is one
    functions: Mapping[str, OfHands] = field(default_factory=dict)  # the measures that were given in Python
    alpha: float = ALPHA
    holm: bool = True  # whether the primary claims are judged by their Holm-adjusted p

    @classmethod
    def of_plan(cls, design: Design, registered: Plan, functions: Mapping[str, OfHands] | None = None) -> Self:
        return cls(_plan_to_simulate(registered, design), registered, functions or {})

    @classmethod
    def of_arguments(
        cls,
        design: Design,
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
        game = get_game(design.game)
        pair = two_groups(design, groups)
        if isinstance(measures, str):
            measures = [measures]
        names = list(dict.fromkeys(measures or game.planning_measures))
        for name in names:
            require_choice("measure", name, [*game.measures, *game.on_request, *(define or {})])
        phases_to_compare(design.phase_names, phase, "design")  # refuses a phase that the design lacks

        primary = primary_among(names, game.primary) if holm else names
        # No verdict rests on the other tests, so they are not run.
        plan, _ = gather_plan(
            None, measures=names, primary=primary, tests=[PRIMARY_TEST], groups=pair, phase=phase, define=define
        )
        return cls(plan, None, functions or {}, alpha, holm)

    def adjusts(self, claim: ClaimName) -> bool:
        """Whether a claim is judged by its adjusted p. Under a registered plan, every claim is."""
        return self.registered is not None or (self.holm and claim.is_primary)

    def for_the_truth(self) -> Self:
        """The same analysis with nobody excluded, and with the quickest test that has the same estimate."""
        tests = ["welch" if test == PRIMARY_TEST else test for test in self.plan.tests_to_run]
        return replace(self, plan=self.plan.model_copy(update={"exclude": Exclusions(), "tests": tests}))


def simulated_rules(plan: Plan, design: Design) -> list[str]:
    """The plan's rules of exclusion that are about play. Simulated people have no age and take no quiz."""
    game = get_game(design.game)
    rules = []
    for text in plan.exclude.rules:
        name = Rule.of(text).name
        if name in plan.define or game.has_measure(name):
            rules.append(text)
    return rules


def _plan_to_simulate(plan: Plan, design: Design) -> Plan:
    """Leave out what belongs to a real log alone, and the tests and measures on which no claim rests."""
    deciding = [first_with_role(role, plan.tests_to_run) for role in ("difference", "equivalence")]
    exclude = plan.exclude.model_copy(update={"participants": [], "file": None, "rules": simulated_rules(plan, design)})
    changes = {
        "people": None,
        "missing": None,
        "real": None,
        "share": None,
        "robustness": None,
        "only": None if plan.only == "robustness" else plan.only,
        "exclude": exclude,
        "tests": [test for test in deciding if test] or plan.tests_to_run,
        "covariates": [] if plan.people else plan.covariates,
    }
    if not plan.measures and (plan.compares_groups or plan.factors):
        changes["measures"] = plan.primary or get_game(design.game).primary
    return plan.model_copy(update=changes)
