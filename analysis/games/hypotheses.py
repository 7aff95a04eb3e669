"""From a named hypothesis and its own analysis to the one claim that the judge hears."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from analysis.comparing.claims import Change, Claim, Prediction
from analysis.comparing.labels import ANOVA, COEFFICIENT, CONTRAST, HYPOTHESES, PRIMARY, TERM
from analysis.comparing.methods.factorial.design import Factorial
from analysis.comparing.methods.models.model import ModelData
from analysis.comparing.study.hypothesis import Hypothesis
from analysis.comparing.study.sizes_of_effects import Size
from analysis.comparing.study.study import Study
from analysis.stats.two_groups.means import within_bound
from sim.support.errors import InputError, match_label, quoted, require_choice


def with_effect_as_contrast(hypothesis: Hypothesis, study: Study) -> Study:
    """An F test has no sign or size. So an effect with a direction or a bound becomes a contrast of its two levels."""
    if hypothesis.method != "anova" or hypothesis.contrast or not (hypothesis.is_one_sided or hypothesis.bound):
        return study
    effect = _effect(hypothesis, study)
    levels = Factorial.of(study).grid.levels.get(effect, [])
    if len(levels) != 2:
        raise InputError(
            f"Only a factor with two levels has one direction and size, and {quoted(effect)} is none. Write what you "
            'predict as a contrast of cells, as in contrast = "a:x - a:y - b:x + b:y".'
        )
    first, second = levels
    contrasts = {f"{first} − {second}": {f"`{first}`": 1.0, f"`{second}`": -1.0}}
    return replace(study, plan=study.plan.model_copy(update={"contrasts": contrasts}))


def _effect(hypothesis: Hypothesis, study: Study) -> str:
    """Its name as the ANOVA has it, in whatever order the user wrote the factors."""
    asked = [name for name in study.plan.factors if name in (hypothesis.between or []) + (hypothesis.within or [])]
    if hypothesis.effect is None and len(asked) != 1:
        raise InputError(f'Say which effect it is about, as in effect = "{study.plan.factors[0]}", or give a contrast.')
    named = [name.strip() for name in hypothesis.effect.split(":")] if hypothesis.effect else asked
    for name in named:
        require_choice("factor", name, study.plan.factors)
    return ":".join(name for name in study.plan.factors if name in named)


def claim_of(
    name: str, hypothesis: Hypothesis, study: Study, claims: Sequence[Claim], models: Sequence[ModelData]
) -> Claim:
    """Pick the hypothesis's claim among all `claims` of its analysis, and add what is predicted of it."""
    if hypothesis.method == "model":
        claim = _of_a_term(hypothesis, claims, models[0])
        sign = _sign_of_a_term(hypothesis, claim, models[0])
    elif hypothesis.method == "anova":
        claim = _of_an_anova(hypothesis, claims, study)
        sign = _sign_of_a_contrast(hypothesis, study)
    else:
        if len(claims) != 1:
            raise InputError(
                f"It compares two groups, and the log has {len(study.groups)}: {', '.join(study.groups)}. Name two, "
                'as in groups = ["red", "blue"], or name another column with by.'
            )
        claim = claims[0]
        sign = sign_among(hypothesis.higher, study.groups)
    if hypothesis.direction:
        sign = 1 if hypothesis.direction == "positive" else -1
    if hypothesis.bound and hypothesis.method != "groups":
        claim = _with_equivalence(claim, _bound(hypothesis, claim, study, models), study)
    return _predicting(name, hypothesis, claim, sign)


def of_pooled_studies(name: str, hypothesis: Hypothesis, claim: Claim) -> Claim:
    """The claim about a pooled difference, with what is predicted of it. An SD is the mean of the studies' own."""
    if hypothesis.bound:
        sd = float(np.mean([study.sd_of(claim.measure) for study in claim.studies]))
        kind = claim.studies[0].game.measures[claim.measure].kind
        claim = _with_equivalence(claim, Size.of(hypothesis.bound).in_unit(sd, kind), claim.studies[0])
    return _predicting(name, hypothesis, claim, sign_among(hypothesis.higher, claim.groups))


def _predicting(name: str, hypothesis: Hypothesis, claim: Claim, sign: int) -> Claim:
    higher = claim.groups[0 if sign > 0 else 1] if sign and len(claim.groups) == 2 else hypothesis.higher
    prediction = Prediction.of(sign, bool(hypothesis.bound), higher)
    return replace(claim, question=PRIMARY, family=HYPOTHESES, hypothesis=name, prediction=prediction)


def sign_among(higher: str | None, pair: Sequence[str]) -> int:
    """The sign of the first minus the second, if `higher` is right."""
    if higher is None:
        return 0
    return 1 if match_label("group", higher, list(pair), "comparison") == pair[0] else -1


def _of_an_anova(hypothesis: Hypothesis, claims: Sequence[Claim], study: Study) -> Claim:
    if study.plan.contrasts:
        wanted = CONTRAST, next(iter(study.plan.contrasts))
    else:
        wanted = ANOVA, _effect(hypothesis, study)
    for claim in claims:
        if (claim.evidence.test, claim.effect) == wanted:
            return claim
    raise InputError("This log does not give its measure. Choose another, or give a fuller log.")


def _sign_of_a_contrast(hypothesis: Hypothesis, study: Study) -> int:
    if hypothesis.higher is None:
        return 0
    if hypothesis.contrast:
        raise InputError('A contrast has no higher group. Write direction = "positive" or "negative".')
    return sign_among(hypothesis.higher, Factorial.of(study).grid.levels[_effect(hypothesis, study)])


def _of_a_term(hypothesis: Hypothesis, claims: Sequence[Claim], model: ModelData) -> Claim:
    by_name = {claim.effect or "": claim for claim in claims if claim.evidence.test in (COEFFICIENT, TERM)}
    # A term with a single coefficient, such as group[red], can go by its factor's name.
    for column in model.columns:
        if column.name in by_name:
            by_name.setdefault(":".join(variable.name for variable in column.term), by_name[column.name])
    if not by_name:
        raise InputError("No term of its model compares anything. Keep the intercept: write no 0 or - 1.")
    if hypothesis.term is None:
        if len(claims) != 1:
            raise InputError(f"Say which term it is about, with term. The model has {', '.join(by_name)}.")
        claim = claims[0]
    else:
        require_choice("term", hypothesis.term, by_name)
        claim = by_name[hypothesis.term]
    if claim.evidence.test == TERM and (hypothesis.is_one_sided or hypothesis.bound):
        raise InputError(
            f"The term {quoted(claim.effect)} has several coefficients, and so no direction or size. Name one of them."
        )
    return claim


def _sign_of_a_term(hypothesis: Hypothesis, claim: Claim, model: ModelData) -> int:
    if hypothesis.higher is None:
        return 0
    for factor, reference in model.references.items():
        level = (claim.effect or "").removeprefix(f"{factor}[").removesuffix("]")
        if claim.effect == f"{factor}[{level}]" and "]:" not in level:
            return sign_among(hypothesis.higher, [level, reference])
    raise InputError(
        f'The term {quoted(claim.effect)} does not compare two groups. Write direction = "positive" or "negative".'
    )


def _bound(hypothesis: Hypothesis, claim: Claim, study: Study, models: Sequence[ModelData]) -> float:
    size = Size.of(hypothesis.bound)
    is_on_another_scale = any(model.family != "gaussian" or model.formula.outcome.function for model in models)
    is_on_another_scale |= any(model.of_actions or _is_a_slope(claim, model) for model in models)
    if is_on_another_scale or claim.measure not in study.game.measures:
        if size.in_sds:
            raise InputError(
                "A bound in SDs needs a difference between levels, in a linear model of a measure as it is. Give the "
                "bound as a number, on the scale of the coefficient."
            )
        return size.amount
    sd = study.sd_of(claim.measure) if size.in_sds else np.nan
    return size.in_unit(sd, study.game.measures[claim.measure].kind)


def _is_a_slope(claim: Claim, model: ModelData) -> bool:
    """Its size depends on the unit of a predictor."""
    return any(None in column.levels for column in model.columns if column.name == claim.effect)


def _with_equivalence(claim: Claim, bound: float, study: Study) -> Claim:
    """Add two one-sided t tests, with the error that the claim's own interval has. Further tests get them too."""
    evidence = claim.evidence
    df = np.nan_to_num(evidence.df, nan=np.inf)
    margin = np.maximum(evidence.ci_high - evidence.estimate, evidence.estimate - evidence.ci_low)
    error = margin / special.stdtrit(df, 1 - study.level.alpha / 2)
    if error > 0:
        evidence = replace(evidence, p_equivalence=within_bound(evidence.estimate, [(error, df)], bound)["p"])

    def again(change: Change) -> Claim:
        assert claim.again is not None
        return _with_equivalence(claim.again(change), bound, study)

    return replace(claim, evidence=evidence, bound=bound, again=again)
